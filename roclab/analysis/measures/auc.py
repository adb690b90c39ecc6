"""The area under the ROC curve."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np

from roclab.analysis.parts import Measure, Statistic
from roclab.analysis.results import Concern, Curve, StudyResult
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Figure, Row
from roclab.document.wording import decimals, with_interval
from roclab.frozen import amended
from roclab.stats.curve.auc import Auc, estimate_auc
from roclab.stats.estimates import chi_square_p_value, finite
from roclab.stats.models.nested import overall_test
from roclab.stats.resampling.limits import BootstrapInterval, Replicated

METHOD_NAMES = {
    "delong": "DeLong",
    "jeffreys": "Jeffreys",
    "delong_logit": "DeLong, logit",
    "score": "Newcombe",
}
INTERVALS = {
    "jeffreys": "Where cases were few or the AUC near 0 or 1, its interval is Jeffreys’: the beta "
    "distribution with the AUC’s moments after half a case of each class is added at each end.",
    "delong_logit": "Where a symmetric interval would reach 0 or 1, the logit scale was used.",
    "score": "Where the AUC had no variance, its interval is Newcombe’s score interval.",
}
TESTS = {
    "mann_whitney": "The AUC was tested against 0.5 by Mann and Whitney’s test.",
    "model": "The p-value of a model on its own cases is that of all its terms together.",
}


@dataclass(frozen=True)
class Derivation:
    """The part on which cutoffs were chosen and the model was fitted."""

    positive: Annotated[int, "Its cases with the condition."]
    negative: Annotated[int, "Its cases without it."]
    auc: Auc


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    auc: Auc | None = None
    derivation: Derivation | None = None


class AucMeasure(Measure[Spec, Figures]):
    keys = (Figures,)
    section = "Discrimination"
    summary = {
        **cells.summary_columns("auc", "auc"),
        **{f"auc_{name}": f"auc/{name}" for name in ("se", "p_value", "method")},
        **cells.summary_limits("auc_bootstrap", "auc/bootstrap"),
    }

    def estimate(self, data: CurveData, spec: Spec) -> dict[str, Any]:
        of_cases = partial(estimate_auc, confidence=spec.confidence)
        auc, derivation = data.judged(of_cases), None
        if data.terms is not None and auc.p_value is not None:
            _, statistic, df = overall_test(data.terms, data.cases)
            auc = amended(auc, p_value=finite(chi_square_p_value(statistic, df)), test="model")
        if part := data.derivation:
            positive, own = part.count(part.positive), of_cases(part)
            # A model's own cases show how it did there, and nothing of how it will do.
            own = Auc(own.estimate, own.se, wald_ci=own.wald_ci) if data.model else own
            derivation = Derivation(positive, part.size - positive, own)
        if spec.bootstrap and not data.has_variance:
            auc = amended(auc, bootstrap=BootstrapInterval(None))
        return {"auc": auc, "derivation": derivation}

    def statistics(self, data: CurveData, spec: Spec) -> Sequence[Statistic]:
        return [Statistic(lambda curves: curves.area())]

    def with_bootstrap(
        self, curve: Figures, data: CurveData, spec: Spec, replicated: Sequence[Replicated]
    ) -> Figures:
        assert curve.auc
        (found,) = replicated[0].intervals(np.array([curve.auc.estimate]), spec.confidence)
        return amended(curve, auc=amended(curve.auc, bootstrap=found))

    def warnings(self, curve: Figures, data: CurveData, spec: Spec) -> Iterator[Concern]:
        assert curve.auc
        if curve.auc.estimate < 0.5:
            yield Concern(
                "auc_below_half",
                "The AUC is below 0.5: the values that should indicate the condition go with "
                "negative cases here. Check the direction and the positive label. Nothing was "
                "flipped.",
            )
        if curve.auc.se is None:
            yield Concern(
                "no_variance",
                "A class has one independent observation, so the AUC has no interval or p-value, "
                "and there is no bootstrap.",
            )
        elif curve.auc.se == 0:
            yield Concern(
                "zero_variance",
                "The classes are perfectly separated, or all results are equal, so the AUC's "
                "standard error of 0 understates its uncertainty. Use its interval.",
            )

    def findings(self, curve: Figures, spec: Spec) -> Iterator[str]:
        assert curve.auc
        auc, where = curve.auc, "In the validation part’s" if curve.derivation else "In"
        area = with_interval(auc.estimate, auc.ci, spec.confidence)
        yield f"{where} {curve.cases.in_words(spec)}, the AUC was {area}."
        if auc.estimate < 0.5:
            without = f"cases without {spec.condition_name}"
            yield f"That is below 0.5: here {curve.direction} results went with {without}."
        elif auc.ci and (auc.ci[0] or 0) <= 0.5:
            yield "The interval includes 0.5, so the test may be no better than chance."

    def overview(self, result: StudyResult[Figures], names: Mapping[str, str]) -> Iterator[str]:
        areas = [(curve.auc.estimate, names[curve.name]) for curve in result.curves if curve.auc]
        if areas:
            ends = (f"{decimals(area)} ({name})" for area, name in (min(areas), max(areas)))
            yield f"The AUC ranged from {' to '.join(ends)}."

    def main_rows(self, curve: Figures, spec: Spec) -> list[Row]:
        assert curve.auc
        return [{"AUC": cells.with_limits(curve.auc.estimate, curve.auc.ci)}]

    def main_notes(self, result: StudyResult[Figures]) -> Iterator[str]:
        if any(curve.auc for curve in result.curves):
            yield "AUC: area under the ROC curve, where 0.5 is chance and 1 is perfect."

    def main_content(self, result: StudyResult[Figures]) -> Content:
        if result.curves:
            yield Figure("roc", "Receiver operating characteristic (ROC) curves.")

    def tables(self, result: StudyResult[Figures]) -> Content:
        yield Draft(
            "AUC",
            "Standard error, test and other intervals of the AUC.",
            (_row(curve, curve.auc) for curve in result.curves if curve.auc),
            "The p-value is two-sided, against an AUC of 0.5.",
        )
        if len(result.curves) > 1 and not result.comparisons:
            yield Figure("forest", "AUCs with their confidence intervals.")
        yield Draft("Derivation AUC", "The AUC in the derivation part.", _derivations(result))

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        estimated = [(curve, curve.auc) for curve in result.curves if curve.auc]
        if estimated:
            yield "ROC curves are empirical, in the direction that was stated; ties count one half."
        for curve, auc in estimated:
            if auc.se is not None and not curve.is_weighted:  # else its design says how
                clustered = curve.cases.clusters is not None
                source = "Obuchowski’s for clustered data" if clustered else "DeLong’s"
                yield f"The AUC’s standard error is {source}."
        yield from (INTERVALS[auc.method] for _, auc in estimated if auc.method in INTERVALS)
        yield from (TESTS[auc.test] for _, auc in estimated if auc.test)


def _row(curve: Curve, auc: Auc) -> Row:
    in_sample, is_split = curve.model and curve.model.in_sample, curve.cases.derivation_count
    return {
        "Curve": curve.name,
        "Positive if": curve.direction,
        "SE": cells.number(auc.se),
        "p": cells.p_value(auc.p_value),
        "Main interval": METHOD_NAMES[auc.method] if auc.method else None,
        "DeLong’s interval": cells.interval(auc.wald_ci if auc.ci != auc.wald_ci else None),
        "Bootstrap interval": cells.resampled(auc.bootstrap),
        "Judged on": "in-sample" if in_sample else "validation part" if is_split else None,
    }


def _derivations(result: StudyResult[Figures]) -> Iterator[Row]:
    for curve in result.curves:
        if part := curve.derivation:
            yield {
                "Curve": curve.name,
                f"With {result.spec.condition_name}": cells.count(part.positive),
                "Without": cells.count(part.negative),
                "AUC": cells.with_limits(part.auc.estimate, part.auc.ci),
            }


PART = AucMeasure()
