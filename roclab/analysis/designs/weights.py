"""Sampling weights: each case stands for so many of a population, and is still one observation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np

from roclab.analysis.cohort.classes import SECOND
from roclab.analysis.cohort.cohort import Cohort
from roclab.analysis.cohort.source import CohortSource, Scored
from roclab.analysis.options import refusal
from roclab.analysis.parts import Arrays, Design
from roclab.analysis.results import Concern, Curve, StudyResult
from roclab.analysis.spec import Sample, Spec
from roclab.analysis.study import CurveData, Study
from roclab.analysis.warnings import FEW
from roclab.arrays import BoolArray, FloatArray
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Row
from roclab.errors import Fault, InputError
from roclab.frozen import amended
from roclab.stats.clusters import effective_sizes
from roclab.tables import Reading, Table

WeightSource = Literal["sampling", "verification"]

LEAST, MOST = 1e-30, 1e30  # the variances take their fourth power
WIDEST_RATIO = 1e10  # beyond it, sums of weights lose the smallest


@dataclass(frozen=True, kw_only=True)
class Options(Sample):
    weight: Annotated[
        str | None,
        "A column of sampling weights: how many of the population each case stands for. Unlike "
        "`count`, a weight adds no observations.",
    ] = None

    @property
    def has_simple_cases(self) -> bool:
        return super().has_simple_cases and self.weight is None

    def columns(self) -> list[str]:
        own = [] if self.weight is None else [self.weight]
        return list(dict.fromkeys([*super().columns(), *own]))


@dataclass(frozen=True)
class Weights:
    """What a curve's cases weigh. Its 2×2 tables hold these weights in place of counts."""

    positive: Annotated[float, "The weight of the cases with the condition."]
    negative: Annotated[float, "The weight of those without it."]
    effective_positive: Annotated[float, "How many unweighted positive cases would tell as much."]
    effective_negative: Annotated[float, "The same for the negative cases."]


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    weighted_for: Annotated[WeightSource | None, "Set by `weight` or `verification`."] = None
    weights: Weights | None = None


class WeightingDesign(Design):
    """What sampling weights and partial verification have in common."""

    source: WeightSource

    def rescore(self, source: CohortSource, scored: Scored) -> Scored:
        labels = scored.details.get("labels", {}) | {"weighted_for": self.source}
        return replace(scored, details=scored.details | {"labels": labels})

    def refuse_models(self, source: CohortSource) -> None:
        if source.sample.models:
            message = (
                "Models are not fitted to weighted cases. Fit the model elsewhere, and give its "
                'predictions as a marker with "probability": true.'
            )
            raise refusal(f"{source.pointer}/models", message)


class SamplingWeightsDesign(WeightingDesign):
    """It also reports what the cases weigh under partial verification."""

    keys = (Options, Figures)
    key = "/weight"
    source = "sampling"
    summary = {
        "weighted_for": "weighted_for",
        **{name: f"weights/{name}" for name in ("effective_positive", "effective_negative")},
    }

    def applies(self, sample: Options, spec: Spec) -> bool:
        return sample.weight is not None

    def weigh(self, source: CohortSource, cohort: Cohort) -> Cohort:
        assert isinstance(source.sample, Options)
        assert source.sample.weight is not None
        self.refuse_models(source)
        needed = cohort.in_study() & (cohort.outcomes.of_rows <= SECOND)
        weights = _read(source.table, source.sample.weight, needed, source.pointer + self.key)
        return replace(cohort, case_weights=weights)

    def conclude(
        self, result: StudyResult[Figures], study: Study, outputs: Sequence[Arrays]
    ) -> Any:
        curves = (
            replace(curve, weights=_weights(data, study.spec))
            if curve.weighted_for and curve.estimable
            else curve
            for curve, data in zip(result.curves, study.curves, strict=True)
        )
        return amended(result, curves=tuple(curves))

    def study_warnings(self, result: StudyResult[Figures]) -> Iterator[Concern]:
        for curve in result.curves:
            if weights := curve.weights:
                fewest = min(weights.effective_positive, weights.effective_negative)
                if round(fewest) < FEW <= min(curve.cases.positive, curve.cases.negative):
                    yield Concern(
                        "few_effective_cases",
                        f"The weighted cases of a class tell less than {FEW} unweighted ones "
                        "would, so estimates are unstable.",
                        f'One class of "{curve.name}" tells as much as {fewest:.0f}.',
                        (curve.name,),
                    )

    def findings(self, curve: Figures, spec: Spec) -> Iterator[str]:
        if curve.weighted_for == self.source:
            yield "The figures are weighted to the population that was sampled."

    def tables(self, result: StudyResult[Figures]) -> Content:
        yield Draft(
            "Weights",
            "What the cases weigh.",
            (_row(curve.name, curve.weights) for curve in result.curves if curve.weights),
            "An effective size is the number of unweighted cases that would tell as much about "
            "the curve. The 2×2 tables in this report hold weights, not numbers of cases.",
        )

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        for _, sample in result.spec.sources():
            if isinstance(sample, Options) and sample.weight is not None:
                yield f"Each case had the sampling weight in “{sample.weight}”, taken as fixed."
        if any(curve.weighted_for for curve in result.curves):
            yield (
                "Standard errors, the AUC’s too, come from the weighted cases’ squared influences. "
                "The intervals of proportions use the effective sample sizes that follow from them."
            )


def _read(table: Table, column: str, needed: BoolArray, pointer: str) -> FloatArray:
    """The weights of the rows that need one, and 0 for the others."""
    found = table.measurements(Reading(column=column), pointer=pointer)
    weights = np.where(needed, found.values, 0)

    def refuse(wrong: BoolArray, message: str) -> None:
        if (wrong := wrong & needed).any():
            rows = (table.row_number(int(row), column) for row in np.flatnonzero(wrong))
            raise InputError("invalid_weight", (Fault(message, pointer, column, r) for r in rows))

    is_exact = np.equal(0 if found.signs is None else found.signs, 0)
    refuse(
        ~((weights > 0) & np.isfinite(weights) & is_exact),
        'A weight is an exact number above 0. Give this row one, or leave it out with "where".',
    )
    refuse(
        (weights < LEAST) | (weights > MOST),
        f"A weight lies between {LEAST:g} and {MOST:g}. Correct it, or rescale all the weights.",
    )
    refuse(
        weights > WIDEST_RATIO * weights.min(initial=MOST, where=needed),
        f"This weight is over {WIDEST_RATIO:g} times the smallest. Correct one or the other.",
    )
    return weights


def _weights(data: CurveData, spec: Spec) -> Weights:
    tally, sizes = data.cases.tally, effective_sizes(data.cases, confidence=spec.confidence)
    return Weights(tally.positives, tally.negatives, *map(float, sizes))


def _row(name: str, weights: Weights) -> Row:
    return {
        "Curve": name,
        "Weight with the condition": cells.count(weights.positive),
        "Weight without": cells.count(weights.negative),
        "Effective size with": cells.count(weights.effective_positive),
        "Effective size without": cells.count(weights.effective_negative),
    }


PART = SamplingWeightsDesign()
