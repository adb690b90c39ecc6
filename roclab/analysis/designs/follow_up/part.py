"""The design of a study with follow-up time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from roclab.analysis.cohort.classes import Sides
from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.cohort.source import CohortSource
from roclab.analysis.comparisons.pairs import curves_by_test
from roclab.analysis.designs.follow_up import concordance
from roclab.analysis.designs.follow_up.endings import read_endings
from roclab.analysis.designs.follow_up.horizons import horizon_curves
from roclab.analysis.designs.follow_up.keys import Figures, HorizonCurve, Options, TimedOutcome
from roclab.analysis.designs.follow_up.presentation import FollowUpPresentation
from roclab.analysis.options import refusal
from roclab.analysis.parts import STEP_COST, Arrays, Task, single_step
from roclab.analysis.rates import Charge, Rate
from roclab.analysis.results import Concern
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData, Study
from roclab.tables import Table

FEW_AT_RISK = 10


class FollowUpDesign(FollowUpPresentation):
    keys = (TimedOutcome, Options, HorizonCurve, Figures)
    key = "/outcome/time"

    def applies(self, sample: Options, spec: Spec) -> bool:
        return sample.time_column is not None

    def check_spec(self, spec: Spec) -> None:
        for pointer, sample in spec.sources():
            assert isinstance(sample, Options)
            if self.applies(sample, spec):
                _check(sample, spec, pointer)
            elif sample.horizons:
                raise refusal(pointer + self.key, "Horizons need the column of follow-up time.")

    def copies(self, sample: Options, spec: Spec, table: Table) -> tuple[int, int]:
        horizons = max(len(sample.horizons), 1)
        return horizons, horizons

    def cost(self, sample: Options, spec: Spec, table: Table) -> Iterator[Charge]:
        cases = table.row_count * len(sample.tests)
        yield Charge(cases, Rate(0.2, 0.4))
        yield Charge(cases * len(sample.horizons), Rate(0.15, 0.4))

    def classify(self, source: CohortSource) -> Sides:
        assert isinstance(source.sample.outcome, TimedOutcome)
        return read_endings(source.table, source.sample.outcome, f"{source.pointer}/outcome")

    def curves(
        self, source: CohortSource, groups: Sequence[Selection]
    ) -> Iterator[tuple[CurveData, Selection]]:
        return horizon_curves(source, groups)

    def study_tasks(self, study: Study) -> Iterator[Task]:
        for pair in concordance.compared_pairs(study):
            rows = sum(len(concordance.follow_up_of(curve).rows) for curve in pair)
            yield single_step(100 * STEP_COST + 200 * rows, concordance.difference, pair)

    def conclude(self, result: Figures, study: Study, outputs: Sequence[Arrays]) -> Figures:
        own = curves_by_test(curve for curve in study.curves if "horizon" in curve.labels)
        if not own:
            return result
        found = tuple(concordance.concordance(curves, study.spec.confidence) for curves in own)
        compared = concordance.comparisons(study, outputs) if outputs else ()
        return replace(result, concordance=found, concordance_comparisons=compared)

    def study_warnings(self, result: Figures) -> Iterator[Concern]:
        for curve in result.curves:
            if curve.estimable and curve.at_risk is not None and curve.at_risk < FEW_AT_RISK:
                yield Concern(
                    "few_at_risk",
                    f"Under {FEW_AT_RISK} cases were followed to the horizon, so its figures are "
                    "unstable. Choose an earlier one.",
                    curves=(curve.name,),
                )
        for found in result.concordance:
            if found.ci is None:
                message = "Harrell's C needs an event that somebody outlived, and its interval two."
                yield Concern("concordance_undefined", message, curves=found.curves)
        for pair in result.concordance_comparisons:
            if pair.p_value is None:
                yield Concern(
                    "concordance_comparison_undefined",
                    "Harrell's C cannot be compared if events are too few, or nothing varies.",
                    f'That is so for "{pair.a}" and "{pair.b}".',
                )


def _check(sample: Options, spec: Spec, pointer: str) -> None:
    if not sample.horizons:
        message = 'Give the times by which the event is to be predicted, in the unit of "time".'
        raise refusal(f"{pointer}/horizons", message)
    if len(set(sample.horizons)) < len(sample.horizons):
        raise refusal(f"{pointer}/horizons", "A horizon is listed twice.")
    if sample.models:
        message = (
            "A logistic model does not allow for censoring. Fit a survival model elsewhere, and "
            "give its score for these cases as a marker."
        )
        raise refusal(f"{pointer}/models", message)
    for place, marker in enumerate(sample.markers):
        if marker.probability and len(sample.horizons) > 1:
            message = 'A predicted risk is for one horizon. Give only that, or no "probability".'
            raise refusal(f"{pointer}/markers/{place}/probability", message)
    if spec.compare and spec.compare.method == "venkatraman":
        message = 'Venkatraman\'s test does not allow for censoring. Use the method "delong".'
        raise refusal("/compare/method", message)


PART = FollowUpDesign()
