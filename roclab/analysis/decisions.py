"""The figures of a curve's cutoffs, grey zone and intervals."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from roclab.analysis.choices import OPPOSITES, Choice, condition, midpoint, rule_text
from roclab.analysis.cutoff_results import Cutoff, GreyZone, PostTest, ResultInterval
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.analysis.thresholds import operator
from roclab.stats.accuracy.ranges import accuracy, sides, stretch
from roclab.tables import Label

MOST_TIES = 1000


class Edge(NamedTuple):
    point: int
    threshold: Label | None


def prevalence_for(curve: CurveData, spec: Spec) -> float:
    return spec.prevalence or curve.summary.positive / curve.summary.analyzed


def describe_cutoff(curve: CurveData, choice: Choice, spec: Spec) -> Cutoff:
    rule, inference = choice.source.rule, spec.inference
    called, cleared = sides(curve.cases, choice.point, confidence=spec.confidence)
    derivation = None
    if curve.derivation:
        derivation = accuracy(
            *sides(curve.derivation, choice.chosen_point, confidence=spec.confidence), inference
        )
    return Cutoff(
        **vars(accuracy(called, cleared, inference)),
        method=rule.method,
        target=rule.target,
        cost_ratio=rule.cost_ratio,
        role=choice.source.role,
        data_driven=choice.origin != "prespecified",
        origin=choice.origin,
        rule=rule_text(curve, choice),
        threshold=choice.threshold,
        operator=choice.operator,
        midpoint=midpoint(curve, choice.chosen_point),
        ties=tuple(
            curve.display_all(curve.choosing.tally.scores[choice.tied_points[:MOST_TIES] - 1])
        ),
        tie_count=len(choice.tied_points),
        prevalence=prevalence_for(curve, spec),
        prevalence_source="stated" if spec.prevalence else "sample",
        post_test=tuple(
            PostTest(
                before, *(side.likelihood_ratio.post_test(before) for side in (called, cleared))
            )
            for before in spec.pre_test
        ),
        derivation=derivation,
    )


def grey_zone(curve: CurveData, choices: Sequence[Choice], spec: Spec) -> GreyZone | None:
    by_role = {choice.source.role: choice for choice in choices}
    if "rule_out" not in by_role:
        return None
    strict, lenient = by_role["rule_in"], by_role["rule_out"]
    apart = strict.chosen_point < lenient.chosen_point
    edges = [
        Edge(choice.point, choice.threshold)
        for choice in ([strict, lenient] if apart else [lenient])
    ]
    zones = _between(curve, edges, spec)
    return GreyZone(zones[0], zones[1] if apart else None, zones[-1])


def result_intervals(curve: CurveData, spec: Spec) -> tuple[ResultInterval, ...]:
    edges = [
        Edge(curve.cases.tally.point_of(bound.score[0]), bound.label) for bound in curve.bounds
    ]
    return _between(curve, edges, spec) if edges else ()


def _between(curve: CurveData, edges: Sequence[Edge], spec: Spec) -> tuple[ResultInterval, ...]:
    """The intervals that the edges make. A threshold belongs to its more suspicious side."""
    reaching, inference, intervals = operator(curve.direction), spec.inference, []
    for strict, lenient in pairwise([None, *edges, None]):
        start, stop = (
            strict.point if strict else 0,
            lenient.point if lenient else len(curve.cases.tally.scores),
        )
        conditions = [
            condition(curve, comparison, edge.threshold)
            for comparison, edge in ((reaching, lenient), (OPPOSITES[reaching], strict))
            if edge
        ][:: curve.sign]
        within = stretch(curve.cases, start, stop, confidence=spec.confidence)
        intervals.append(
            ResultInterval(
                label=" and ".join(text for text in conditions if text != "any result")
                or "any result",
                positive=within.of_positives.hits,
                negative=within.of_negatives.hits,
                share=inference.proportion(within.of_all),
                likelihood_ratio=within.likelihood_ratio.estimate(),
                probability=within.chance_of_positive(inference),
                post_test=tuple(map(within.likelihood_ratio.post_test, spec.pre_test)),
            )
        )
    return tuple(intervals)
