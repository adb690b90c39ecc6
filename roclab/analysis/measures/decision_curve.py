"""Decision curves: the net benefit of treating those whose risk reaches a threshold.

Vickers and Elkin, Medical Decision Making 2006;26:565.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le, MaxLen, MinLen

from roclab.analysis.measures.cutoffs.options import Options as CutoffOptions
from roclab.analysis.measures.cutoffs.part import range_costs
from roclab.analysis.options import refusal
from roclab.analysis.parts import Measure
from roclab.analysis.rates import Charge, CurveShape, Rate
from roclab.analysis.results import Curve, StudyResult
from roclab.analysis.spec import Model, Spec
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Figure, Row
from roclab.document.wording import stated_percent
from roclab.stats.accuracy.ranges import score_range
from roclab.stats.curve.tally import Cases, Cut
from roclab.stats.estimates import Level

MOST_ROWS = 10  # of one curve in a report's table


@dataclass(frozen=True, kw_only=True)
class DecisionThresholds:
    """Add the net benefit of each model, and of each marker that is a probability."""

    thresholds: Annotated[
        tuple[Annotated[float, Ge(0), Le(0.999)], ...],
        MinLen(1),
        MaxLen(200),
        "The risks at which one would treat; by default 0.01, 0.02, … 0.99.",
    ] = tuple(hundredths / 100 for hundredths in range(1, 100))


@dataclass(frozen=True, kw_only=True)
class Options(CutoffOptions):
    decision_curve: DecisionThresholds | None = None


@dataclass(frozen=True)
class DecisionCurve:
    """Parallel lists. A net benefit is in true positives for each patient."""

    threshold: Annotated[FloatArray, "A risk of at least this much is treated."]
    net_benefit: Annotated[FloatArray, "Of treating by the predicted risk."]
    lower: Annotated[FloatArray, "Its pointwise lower limit."]
    upper: Annotated[FloatArray, "Its pointwise upper limit."]
    treat_all: Annotated[FloatArray, "The net benefit of treating everybody."]
    prevalence: Annotated[float, "The stated one, or else the sample's."]


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    decision_curve: DecisionCurve | None = None


def _in_summary(curve: Mapping[str, Any]) -> str | None:
    """Such as "0.1: 0.29; 0.25: 0.22", since each study has thresholds of its own."""
    found = curve.get("decision_curve")
    return found and "; ".join(map("{}: {}".format, found["threshold"], found["net_benefit"]))


class DecisionCurveMeasure(Measure[Options, Figures]):
    keys = (Options, Figures)
    section = "Models and calibration"
    summary = {"net_benefit": _in_summary}

    def check_spec(self, spec: Options) -> None:
        tests = (test for _, sample in spec.sources() for test in sample.tests)
        if spec.decision_curve and not any(isinstance(t, Model) or t.probability for t in tests):
            message = 'A decision curve needs a model, or a marker with "probability": true.'
            raise refusal("/decision_curve", message)

    def cost(self, shape: CurveShape, spec: Options) -> Iterator[Charge]:
        if spec.decision_curve and shape.is_probability:
            count = len(spec.decision_curve.thresholds) * shape.passes
            yield Charge(shape.curves * count, Rate(0, 40, 100))
            yield from range_costs(shape, spec, count)

    def estimate(self, data: CurveData, spec: Options) -> dict[str, Any]:
        if not spec.decision_curve or not data.is_probability:
            return {}
        thresholds = np.array(spec.decision_curve.thresholds)
        versions = [data.risks(cases) for cases in (data.cases, data.cross_fitted) if cases]
        values, lower, upper = np.array(
            [[_net_benefit(cases, at, spec) for cases in versions] for at in thresholds.tolist()]
        ).T
        prevalence = spec.prevalence or data.prevalence
        treat_all = prevalence - (1 - prevalence) * thresholds / (1 - thresholds)
        limits = lower.min(axis=0), upper.max(axis=0)
        return {
            "decision_curve": DecisionCurve(thresholds, values[0], *limits, treat_all, prevalence)
        }

    def tables(self, result: StudyResult[Figures]) -> Content:
        yield Figure("decision-curve", "Net benefit against the threshold probability.")
        yield Draft(
            "Net benefit",
            "Net benefit of treating those whose predicted risk reaches a threshold.",
            (row for curve in result.curves for row in _rows(curve)),
            "Net benefit is in true positives for each patient. Treating nobody has none.",
        )

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        if any(curve.decision_curve for curve in result.curves):
            yield (
                "Net benefit is the share of true positives less that of false positives, weighted "
                "by the odds of the threshold. Its interval combines those shares’ own."
            )


def _net_benefit(cases: Cases, threshold: float, spec: Spec) -> tuple[float, float, float]:
    """With limits that recover each share's variance from its own interval, as Newcombe's do."""
    treated = score_range(cases, 0, cases.tally.point_of(Cut(threshold)), spec.inference)
    shares, odds = [treated.of_positives, treated.of_negatives], threshold / (1 - threshold)
    if spec.prevalence:
        weights, correlation = (spec.prevalence, odds * (1 - spec.prevalence)), 0.0
    else:  # shares of all cases, so that the prevalence varies too
        size = treated.of_all.total
        effect = max(share.design_effect for share in (*shares, treated.of_all))
        shares = [share._replace(total=size, design_effect=effect) for share in shares]
        weights, (true, false) = (1.0, odds), (share.hits for share in shares)
        correlation = -math.sqrt(true * false / ((size - true) * (size - false)))
    (gain, least_gain, most_gain), (harm, least_harm, most_harm) = (
        weight * np.array([share.hits / share.total, *share.limits(Level.of(spec.confidence))])
        for weight, share in zip(weights, shares, strict=True)
    )
    down, up = (
        math.sqrt(x * x + y * y - 2 * correlation * x * y)
        for x, y in ((gain - least_gain, most_harm - harm), (most_gain - gain, harm - least_harm))
    )
    return gain - harm, gain - harm - down, gain - harm + up


def _rows(curve: Figures) -> Iterator[Row]:
    if found := curve.decision_curve:
        step = math.ceil(len(found.threshold) / MOST_ROWS)
        for k in range(step - 1, len(found.threshold), step):
            limits = float(found.lower[k]), float(found.upper[k])
            yield {
                "Curve": curve.name,
                "Threshold": cells.number(float(found.threshold[k]), stated_percent),
                "Net benefit": cells.with_limits(float(found.net_benefit[k]), limits),
                "Treating all": cells.number(float(found.treat_all[k])),
            }


PART = DecisionCurveMeasure()
