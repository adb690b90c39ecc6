"""A logistic model's coefficients, and how much its own cases flatter it."""

from collections.abc import Iterator, Sequence

import numpy as np

from roclab.analysis.measures import auc
from roclab.analysis.measures.cutoffs import resampled, rules
from roclab.analysis.measures.cutoffs.options import Options
from roclab.analysis.measures.cutoffs.results import Figures
from roclab.analysis.models.results import CorrectedAuc
from roclab.analysis.parts import STEP_COST, Arrays, Measure, Runner, Task
from roclab.analysis.results import Concern, Curve, StudyResult
from roclab.analysis.study import CurveData
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Row
from roclab.document.wording import (
    decimals,
    label_text,
    ratio_writer,
    series,
    significant,
)
from roclab.frozen import amended
from roclab.stats.curve.geometry import area
from roclab.stats.models.refit import Optimism
from roclab.stats.resampling.generator import stream_key

CASES_PER_TERM = 10


class ModelMeasure(Measure[Options, Figures]):
    section = "Models and calibration"

    def tasks(self, data: CurveData, spec: Options, seed: int) -> Iterator[Task]:
        if not spec.bootstrap or (terms := data.terms) is None or not data.has_variance:
            return

        def start() -> Runner:
            criteria = [rule.criterion for rule in rules.placed(data, spec) if rule.criterion]
            optimism, key = Optimism.of(data.cases, terms, criteria), stream_key(seed)
            return lambda replicates: [optimism.run(key, replicates)]

        count = len(terms)
        cost = 5 * STEP_COST + data.summary.analyzed * (70 + 5 * count + count**2 // 5)
        yield Task(spec.bootstrap.replicates, cost, start, 1 + 2 * len(rules.of_curve(data, spec)))

    def finish(
        self, curve: Figures, data: CurveData, spec: Options, outputs: Sequence[Arrays]
    ) -> Figures:
        assert curve.model
        [[optimism]] = outputs
        optimism = optimism[:, ~np.isnan(optimism[0])]
        if not (fitted := optimism.shape[1]):
            return curve
        of_auc, tally = float(optimism[0].mean()), data.cases.tally
        corrected = CorrectedAuc(area(tally.tp, tally.fp) - of_auc, of_auc, fitted)
        return amended(
            curve,
            model=amended(curve.model, optimism_corrected_auc=corrected),
            cutoffs=resampled.corrected(curve.cutoffs, data, spec, optimism[1:]),
        )

    def warnings(self, curve: Figures, data: CurveData, spec: Options) -> Iterator[Concern]:
        if not (model := curve.model):
            return
        if model.in_sample:
            yield Concern(
                "in_sample_model",
                "The model was judged on the cases that it was fitted on, so its estimates are "
                "optimistic. Its intervals allow for that. For an estimate to expect in new "
                "cases, use the bootstrap's optimism-corrected figures or a validation part.",
            )
        fitted = data.choosing
        positives = fitted.count(fitted.positive)
        if min(positives, fitted.size - positives) < CASES_PER_TERM * (len(model.coefficients) - 1):
            yield Concern(
                "few_cases_per_term",
                f"The smaller class has under {CASES_PER_TERM} cases for each term, "
                "so the model is likely to be overfitted.",
            )
        was_resampled = isinstance(curve, auc.Figures) and curve.auc and curve.auc.bootstrap
        corrected = model.optimism_corrected_auc
        drawn = spec.bootstrap.replicates if spec.bootstrap and was_resampled else 0
        if model.in_sample and (failed := drawn - (corrected.replicates if corrected else 0)):
            yield Concern(
                "replicates_separated",
                "The optimism correction leaves out replicates in which the model could not be "
                "fitted, and may then be too small.",
                f'"{curve.name}" lost {failed:,}.',
            )

    def findings(self, curve: Figures, spec: Options) -> Iterator[str]:
        if curve.model and curve.model.in_sample:
            found = curve.model.optimism_corrected_auc
            expected = (
                f"; expect an AUC near {decimals(found.estimate)} in new ones" if found else ""
            )
            yield f"The model was fitted on these cases, which flatters it{expected}."

    def main_notes(self, result: StudyResult[Figures]) -> Iterator[str]:
        if any(curve.model and curve.model.in_sample for curve in result.curves):
            yield "A model’s figures are those of the cases that it was fitted on."

    def tables(self, result: StudyResult[Figures]) -> Content:
        yield Draft(
            "Coefficients",
            "Logistic regression.",
            (row for curve in result.curves for row in _coefficients(curve)),
            "The probability is 1 / (1 + exp(−s)), where s is the sum of each coefficient times "
            "its term. To apply a model, take full coefficients from the XLSX file or the JSON.",
        )
        corrected = (
            {
                "Curve": curve.name,
                "AUC": cells.number(found.estimate),
                "Optimism": cells.number(found.optimism),
                "Replicates": cells.count(found.replicates),
            }
            for curve in result.curves
            if curve.model and (found := curve.model.optimism_corrected_auc)
        )
        caption = "The AUC to expect in new cases, corrected for optimism."
        yield Draft("Corrected AUC", caption, corrected)

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        models = [(curve.marker, curve.model) for curve in result.curves if curve.model]
        for name, model in models:
            predictors = dict.fromkeys(
                f"“{term.term if term.transform else term.predictor}”"
                for term in model.coefficients[1:]
            )
            yield f"“{name}” is a logistic regression on {series(list(predictors))}."
        if models:
            yield "Models were fitted by maximum likelihood without a penalty, with Wald intervals."
        if any(model.cross_fitted for _, model in models):
            yield (
                "The intervals of a model on its own cases were widened to hold those of its "
                "cross-fitted scores, for which each case was left out of the fit in turn."
            )
        if any(model.optimism_corrected_auc for _, model in models):
            yield "Models’ AUCs were corrected by Harrell’s method, refitting in each replicate."


def _coefficients(curve: Curve) -> Iterator[Row]:
    for term in curve.model.coefficients if curve.model else ():
        odds = term.odds_ratio
        against = "" if term.reference is None else f"against {label_text(term.reference)}"
        yield {
            "Curve": curve.name,
            "Term": cells.described(term.term, against, reference=term.reference),
            "Coefficient": cells.with_limits(term.estimate, term.ci, significant),
            "SE": cells.number(term.se, significant),
            "Odds ratio": cells.estimate(odds, ratio_writer(odds.ci)) if term.predictor else None,
            "p": cells.p_value(term.p_value),
        }


PART = ModelMeasure()
