"""Interval likelihood ratios, and the three zones that a rule-in and a rule-out cutoff make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Annotated, Any, Literal, TypeAlias

from annotated_types import MaxLen, MinLen

from roclab.analysis.measures.cutoffs import rules
from roclab.analysis.measures.cutoffs.options import Options
from roclab.analysis.measures.cutoffs.part import range_costs
from roclab.analysis.measures.cutoffs.thresholds import (
    OPPOSITES,
    Threshold,
    condition,
    operator,
    place,
    rounded,
)
from roclab.analysis.options import refusal
from roclab.analysis.parts import Measure
from roclab.analysis.rates import Charge, CurveShape, Rate
from roclab.analysis.results import Concern, Curve, StudyResult
from roclab.analysis.spec import Marker, Model, Spec
from roclab.analysis.study import CurveData
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Row
from roclab.document.wording import percent, prevalences_text, significant, stated_percent, typeset
from roclab.stats.accuracy.ranges import score_range
from roclab.stats.curve.tally import Cases, Cut
from roclab.stats.estimates import Estimate
from roclab.tables import Label

MOST_INTERVALS = 51

IntervalBounds: TypeAlias = Annotated[
    Literal["each"] | Annotated[tuple[Label, ...], MinLen(1), MaxLen(50)] | None,
    'Give likelihood ratios for the intervals between these thresholds, or for "each" value.',
]


@dataclass(frozen=True, kw_only=True)
class MarkerOptions(Marker):
    intervals: IntervalBounds = None


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Model):
    intervals: IntervalBounds = None


@dataclass(frozen=True)
class ResultInterval:
    """The cases whose results lie in one interval of the scale."""

    label: Annotated[str, 'Such as ">= 5 and < 10".']
    positive: Annotated[int | float, "Cases with the condition, or their weight."]
    negative: Annotated[int | float, "Cases without it, or their weight."]
    share: Annotated[Estimate, "Of all analysed cases."]
    likelihood_ratio: Estimate
    probability: Annotated[Estimate, "Of the condition, at the stated or the sample's prevalence."]
    post_test: Annotated[tuple[Estimate, ...], "Likewise, from each of the spec's `pre_test`."]
    rounded_label: Annotated[
        str | None, "The label with rounded thresholds. Null in results stored by version 0.1."
    ] = None


@dataclass(frozen=True)
class GreyZone:
    """The three zones that a rule-in and a rule-out cutoff make. Both are among the cutoffs."""

    ruled_in: ResultInterval
    grey: Annotated[
        ResultInterval | None,
        "Null if the cutoffs meet or overlap: the rule-out one then meets both targets alone.",
    ]
    ruled_out: ResultInterval


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    grey_zone: GreyZone | None = None
    intervals: Annotated[tuple[ResultInterval, ...], "The most suspicious first."] = ()


class RangesMeasure(Measure[Options, Figures]):
    keys = (MarkerOptions, ModelOptions, Figures)
    section = "Ranges of results"

    def cost(self, shape: CurveShape, spec: Options) -> Iterator[Charge]:
        assert isinstance(shape.test, MarkerOptions | ModelOptions)
        bounds = shape.test.intervals or ()
        count = MOST_INTERVALS if bounds == "each" else len(bounds) + bool(bounds)
        count = (count + 3 * bool(spec.grey_zone)) * shape.passes
        yield Charge(shape.curves * count, Rate(40, 50, 450), 2 * shape.label_bytes)
        yield from range_costs(shape, spec, count)

    def check(self, data: CurveData, spec: Options) -> None:
        _bounds(data)

    def estimate(self, data: CurveData, spec: Options) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if bounds := _bounds(data):
            each = (
                isinstance(data.test, MarkerOptions | ModelOptions)
                and data.test.intervals == "each"
            )
            found["intervals"] = data.judged(partial(_between, data, spec, bounds, observed=each))
        if spec.grey_zone:
            by_role = {rule.role: rule for rule in rules.placed(data, spec)}
            strict, lenient = by_role["rule_in"], by_role["rule_out"]
            apart = strict.chosen_point < lenient.chosen_point
            edges = [strict.threshold, lenient.threshold] if apart else [lenient.threshold]
            chosen = lenient.origin == "data"
            zones = data.judged(partial(_between, data, spec, edges, observed=True, chosen=chosen))
            found["grey_zone"] = GreyZone(zones[0], zones[1] if apart else None, zones[-1])
        return found

    def warnings(self, curve: Figures, data: CurveData, spec: Options) -> Iterator[Concern]:
        if curve.grey_zone and not curve.grey_zone.grey:
            yield Concern(
                "no_grey_zone", "One cutoff meets both targets, so there is no grey zone."
            )
        if any(not part.positive + part.negative for part in curve.intervals):
            message = "An interval holds no case, so its likelihood ratio is undefined."
            yield Concern("empty_interval", message)

    def findings(self, curve: Figures, spec: Options) -> Iterator[str]:
        if curve.grey_zone and (grey := curve.grey_zone.grey):
            share = percent(grey.share.estimate or 0)
            yield f"The grey zone held {share} of the cases."

    def tables(self, result: StudyResult[Figures]) -> Content:
        spec, cases = result.spec, [curve.cases for curve in result.curves if curve.estimable]
        at = prevalences_text(
            spec.prevalence, (c.own_prevalence for c in result.curves if c.estimable)
        )
        note = f"The probability is that of {spec.condition_name}, at {at}."
        origin = (
            "from the derivation part" if any(c.derivation_count for c in cases) else "exploratory"
        )
        yield Draft(
            "Grey zone",
            "Results that rule in, results that rule out, and the grey zone between.",
            (_row(c, zone, part, spec) for c in result.curves for zone, part in _zones(c)),
            f"{note} The zones are {origin}.",
        )
        yield Draft(
            "Intervals",
            "Likelihood ratios for intervals of the result.",
            (_row(curve, "", part, spec) for curve in result.curves for part in curve.intervals),
            note,
        )
        yield Draft(
            "Post-test by interval",
            f"Probability of {spec.condition_name} after a result in each interval.",
            _post_test(result),
        )

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        if any(curve.intervals or curve.grey_zone for curve in result.curves):
            yield "The likelihood ratio of a range of results has Koopman’s score interval."


def _bounds(data: CurveData) -> list[Threshold]:
    """Those of the test's `intervals`, the most suspicious first."""
    assert isinstance(data.test, MarkerOptions | ModelOptions)
    wanted, pointer = data.test.intervals, f"{data.pointer}/intervals"
    if wanted != "each":
        placed = (place(data, label, f"{pointer}/{i}") for i, label in enumerate(wanted or ()))
        distinct = {bound.cut: bound for bound in placed}
        return [distinct[cut] for cut in sorted(distinct, reverse=True)]
    scores = data.cases.tally.scores
    if len(scores) > MOST_INTERVALS:
        message = f"There are more than {MOST_INTERVALS} distinct values. List the bounds instead."
        raise refusal(pointer, message)
    return [Threshold(data.display(score), Cut(score)) for score in scores[:-1].tolist()]


def _between(
    data: CurveData,
    spec: Options,
    edges: Sequence[Threshold],
    cases: Cases,
    *,
    observed: bool,
    chosen: bool = False,
) -> tuple[ResultInterval, ...]:
    """The intervals that the edges make. A threshold belongs to its more suspicious side.

    Edges that were `observed`, and not given, may be rounded. These cases may have `chosen` them.
    """
    tally, intervals = cases.tally, []
    shown: dict[Threshold | None, Threshold] = {
        edge: rounded(data, edge) if observed else edge for edge in edges
    }
    for strict, lenient in pairwise([None, *edges, None]):
        start = tally.point_of(strict.cut) if strict else 0
        stop = tally.point_of(lenient.cut) if lenient else len(tally.scores)
        within = score_range(cases, start, stop, spec.inference, chosen=chosen)
        intervals.append(
            ResultInterval(
                label=_label(data, strict, lenient),
                rounded_label=_label(data, shown.get(strict), shown.get(lenient)),
                positive=within.table.tp,
                negative=within.table.fp,
                share=within.share(),
                likelihood_ratio=within.likelihood_ratio(),
                probability=within.probability(spec.prevalence),
                post_test=tuple(map(within.probability, spec.pre_test)),
            )
        )
    return tuple(intervals)


def _label(data: CurveData, strict: Threshold | None, lenient: Threshold | None) -> str:
    reaching = operator(data.direction)
    sides = ((reaching, lenient), (OPPOSITES[reaching], strict))[:: data.sign]
    conditions = (condition(data, comparison, edge) for comparison, edge in sides if edge)
    return " and ".join(text for text in conditions if text != "any result") or "any result"


def _zones(curve: Figures) -> list[tuple[str, ResultInterval]]:
    if not (zone := curve.grey_zone):
        return []
    parts = {"ruled in": zone.ruled_in, "grey zone": zone.grey, "ruled out": zone.ruled_out}
    return [(name, part) for name, part in parts.items() if part]


def _heading(curve: Curve, zone: str, part: ResultInterval) -> Row:
    result = cells.described(typeset(part.rounded_label or part.label), zone, zone=zone or None)
    return {"Curve": curve.name, "Result": result}


def _row(curve: Curve, zone: str, part: ResultInterval, spec: Spec) -> Row:
    return {
        **_heading(curve, zone, part),
        f"With {spec.condition_name}": cells.count(part.positive),
        "Without": cells.count(part.negative),
        "Share of cases": cells.estimate(part.share, percent),
        "Likelihood ratio": cells.estimate(part.likelihood_ratio, significant),
        "Probability": cells.estimate(part.probability, percent),
    }


def _post_test(result: StudyResult[Figures]) -> Iterator[Row]:
    for curve in result.curves:
        for zone, part in (*_zones(curve), *(("", part) for part in curve.intervals)):
            for before, after in zip(result.spec.pre_test, part.post_test, strict=True):
                yield {
                    **_heading(curve, zone, part),
                    "Before the test": cells.number(before, stated_percent),
                    "After": cells.estimate(after, percent),
                }


PART = RangesMeasure()
