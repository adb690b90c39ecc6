"""The measure that gives a curve's cutoffs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from roclab.analysis.measures.cutoffs import resampled, rules, tables, wording
from roclab.analysis.measures.cutoffs.options import Options
from roclab.analysis.measures.cutoffs.results import Cutoff, Figures, PostTest
from roclab.analysis.measures.cutoffs.rules import PlacedRule
from roclab.analysis.measures.cutoffs.thresholds import midpoint, rounded, rule_text
from roclab.analysis.parts import Measure, Statistic
from roclab.analysis.rates import Charge, CurveShape, Rate
from roclab.analysis.results import Concern, StudyResult
from roclab.analysis.study import CurveData
from roclab.document import cells
from roclab.document.blocks import Content, Row
from roclab.document.wording import MOST_LISTED, percent, six_digits, stated_percent
from roclab.frozen import amended
from roclab.stats.accuracy.proportions import PROPORTION_NAMES
from roclab.stats.accuracy.ranges import Accuracy, accuracy, sides
from roclab.stats.curve.tally import Cases
from roclab.stats.resampling.limits import Replicated

MOST_TIES = 1000
ORIGINS = {
    "prespecified": "a prespecified cutoff",
    "data": "chosen on these cases",
    "derivation": "chosen in the derivation part",
}
FAR = 5  # times as large, or as small, as every result: another unit is the likely cause
ESTIMATES = (
    *("sensitivity", "specificity", "lr_positive", "lr_negative", "ppv", "npv"),
    *("accuracy", "diagnostic_odds_ratio", "kappa", "f1"),
)


def range_costs(shape: CurveShape, spec: Options, count: int) -> Iterator[Charge]:
    """What so many ranges of each curve's scores cost, beyond their plain figures."""
    yield Charge(shape.curves * count * len(spec.pre_test), Rate(0, 12, 125))
    if not shape.sample.has_simple_cases:
        yield Charge(shape.curves * count, Rate(0, 150))
        yield Charge(shape.rows * (count + 2), Rate(0, 0.25))


class CutoffsMeasure(Measure[Options, Figures]):
    keys = (Options, Figures)
    section = "Cutoffs"
    summary = {  # the batch summary has a row for each cutoff, which it calls `cutoff`
        "cutoff": "cutoff/method",
        **{name: f"cutoff/{name}" for name in ("target", "operator", "threshold")},
        **cells.summary_limits("threshold_bootstrap", "cutoff/bootstrap/threshold"),
        **{name: f"cutoff/{name}" for name in ("tp", "fp", "tn", "fn", "youden")},
        **{k: v for n in ESTIMATES for k, v in cells.summary_columns(n, f"cutoff/{n}").items()},
    }

    def check_spec(self, spec: Options) -> None:
        rules.require_known_markers(spec)

    def cost(self, shape: CurveShape, spec: Options) -> Iterator[Charge]:
        own = [rule for rule in spec.cutoffs if rules.applies(rule, shape.test)]
        count = (len(own) + 2 * bool(spec.grey_zone)) * shape.passes
        text_bytes = shape.name_bytes + 2 * shape.label_bytes
        yield Charge(shape.curves * count, Rate(40, 130, 1550), text_bytes)
        yield Charge(shape.rows * count, Rate(0, 0.0015))
        yield from range_costs(shape, spec, 3 * count)
        ties = min(shape.rows / 2, shape.curves * MOST_TIES)
        may_tie = sum(rule.method in ("youden", "cost") for rule in own)
        yield Charge(may_tie * ties, Rate(kind="listed"), shape.label_bytes or 20)
        if spec.bootstrap:
            yield Charge(shape.curves * count, Rate(0, 300, 900))
            yield Charge(shape.rows * count, Rate(0, 0.03))

    def check(self, data: CurveData, spec: Options) -> None:
        rules.of_curve(data, spec)

    def estimate(self, data: CurveData, spec: Options) -> dict[str, Any]:
        return {"cutoffs": tuple(_cutoff(data, rule, spec) for rule in rules.placed(data, spec))}

    def statistics(self, data: CurveData, spec: Options) -> Iterator[Statistic]:
        return resampled.statistics(data, spec)

    def with_bootstrap(
        self, curve: Figures, data: CurveData, spec: Options, replicated: Sequence[Replicated]
    ) -> Figures:
        cutoffs = resampled.with_bootstrap(curve.cutoffs, data, spec, replicated)
        return amended(curve, cutoffs=cutoffs)

    def warnings(self, curve: Figures, data: CurveData, spec: Options) -> Iterator[Concern]:
        for cutoff in curve.cutoffs:
            if cutoff.origin == "data":
                yield Concern(
                    "optimistic_cutoff",
                    "A cutoff was judged on the cases that chose it, so it is likely to do worse "
                    "in new ones. Its intervals allow for that. For estimates to expect, use the "
                    "bootstrap's optimism-corrected figures or a validation part.",
                )
            if cutoff.threshold is None:
                yield Concern(
                    "no_cutoff",
                    "A threshold is null where no observed value meets its rule better than "
                    "calling nobody positive.",
                    f'That is so for the "{cutoff.method}" rule.',
                )
            if cutoff.tp + cutoff.fp and cutoff.tn + cutoff.fn:
                continue
            if span := _far_from(data, cutoff):
                yield Concern(
                    "cutoff_outside_data",
                    "A fixed cutoff lies far outside all the results. Check its unit and scale.",
                    f'The results for "{cutoff.rule}" run from {span}.',
                )
            yield Concern(
                "undefined_measure",
                "Where a cutoff puts every case on one side, the likelihood ratio and predictive "
                "value of the other side are undefined.",
                f'"{cutoff.rule}" does.',
            )

    def findings(self, curve: Figures, spec: Options) -> Iterator[str]:
        """Of the first prespecified cutoff, or else the first. The main table has them all."""
        plain = (cutoff for cutoff in curve.cutoffs if not cutoff.role)
        if not (cutoff := min(plain, key=lambda each: each.data_driven, default=None)):
            return
        if not (cutoff.tp + cutoff.fp and cutoff.tn + cutoff.fn):
            side = "positive" if cutoff.tp + cutoff.fp else "negative"
            kind = "chosen" if cutoff.data_driven else "prespecified"
            yield f"The {kind} cutoff calls every case {side}."
            return
        sensitivity, specificity = cutoff.sensitivity.estimate, cutoff.specificity.estimate
        expected = ""
        if (found := cutoff.optimism_corrected) and found.method == "harrell":
            shares = f"{percent(found.sensitivity)} and {percent(found.specificity)}"
            expected = f"; expect about {shares} in new cases"
        elif cutoff.origin == "data":
            expected = "; expect less in new cases"
        yield (
            f"At {wording.printed_rule(curve, cutoff)}, {ORIGINS[cutoff.origin]}, sensitivity was "
            f"{percent(sensitivity or 0)} and specificity {percent(specificity or 0)}{expected}."
        )

    def main_rows(self, curve: Figures, spec: Options) -> list[Row]:
        return [tables.accuracy_row(curve, cutoff) for cutoff in curve.cutoffs if not cutoff.role]

    def main_notes(self, result: StudyResult[Figures]) -> Iterator[str]:
        return tables.accuracy_notes(result, in_grey_zone=False)

    def tables(self, result: StudyResult[Figures]) -> Content:
        return tables.accuracy_at_cutoffs(result)

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        spec, cutoffs = result.spec, [c for curve in result.curves for c in curve.cutoffs]
        if not cutoffs:
            return
        if any(cutoff.origin == "prespecified" for cutoff in cutoffs):
            yield "Fixed cutoffs were applied as given, and are called prespecified."
        if criteria := list(dict.fromkeys(wording.criterion(c) for c in cutoffs if c.data_driven)):
            if len(criteria) > MOST_LISTED:
                criteria[MOST_LISTED:] = ["others"]
            yield (
                "Data-driven cutoffs were chosen among the observed values by these criteria: "
                f"{'; '.join(criteria)}. Of equally good ones, the most sensitive was taken."
            )
        if any(cutoff.rounded_threshold not in (None, cutoff.threshold) for cutoff in cutoffs):
            yield "A chosen threshold is shown with the fewest digits that give the same table."
        name = PROPORTION_NAMES[spec.proportion_interval]
        yield f"Proportions have {name} intervals, and likelihood ratios Koopman’s score intervals."
        if any(curve.cases.clusters is not None for curve in result.curves):
            yield "Both allow for clustering by the design effect."
        if spec.proportion_interval == "modified_wilson":
            yield wording.SMALL_COUNTS
        if any(cutoff.kappa for cutoff in cutoffs):
            yield wording.OVERALL_METHODS
        if spec.prevalence:
            prevalence = stated_percent(spec.prevalence)
            yield f"Predictive values follow by Bayes’ rule from a prevalence of {prevalence}."
        else:
            yield "Predictive values are at the prevalence among each curve’s cases."
        for cutoff in cutoffs:
            if cutoff.origin == "data":
                yield from _about_choice(cutoff, result.provenance.bootstrap_method)


def _about_choice(cutoff: Cutoff, bootstrap_method: str | None) -> Iterator[str]:
    if cutoff.allows_for_choice:
        yield (
            "Where the same cases chose a cutoff, the limit on the unfavourable side was moved "
            "out, so that the intervals hold for that cutoff in new cases."
        )
    else:
        yield "These intervals do not allow for the choice of a cutoff on the same cases."
    if cutoff.bootstrap and bootstrap_method == "percentile":
        yield "Each bootstrap replicate chose its cutoff again."
    elif cutoff.bootstrap:
        yield "A threshold’s interval holds every cutoff that a test could not tell from the best."
    if (found := cutoff.optimism_corrected) and found.method == "harrell":
        yield "Cutoffs were corrected for optimism by Harrell’s method."


@dataclass(frozen=True)
class _Judged:
    accuracy: Accuracy
    post_test: tuple[PostTest, ...]


def _cutoff(data: CurveData, placed: PlacedRule, spec: Options) -> Cutoff:
    def judge(cases: Cases, chosen: bool = placed.origin == "data") -> _Judged:
        point = cases.tally.point_of(placed.threshold.cut)
        called, cleared = sides(cases, point, spec.inference, chosen=chosen, lead=placed.lead)
        post_test = (
            PostTest(p, called.probability(p), cleared.probability(p)) for p in spec.pre_test
        )
        return _Judged(accuracy(cases, point, called, cleared), tuple(post_test))

    rule, judged, derivation = placed.rule, data.judged(judge), None
    if data.derivation:
        derivation = judge(data.derivation, placed.origin == "derivation").accuracy
    ties = data.choosing.tally.scores[placed.tied_points[:MOST_TIES] - 1]
    shown = placed.threshold if placed.origin == "prespecified" else rounded(data, placed.threshold)
    return Cutoff(
        **vars(judged.accuracy),
        method=rule.method,
        target=rule.target,
        cost_ratio=rule.cost_ratio,
        role=placed.role,
        data_driven=placed.origin != "prespecified",
        origin=placed.origin,
        rule=placed.text,
        threshold=placed.threshold.label,
        rounded_threshold=shown.label,
        rounded_rule=rule_text(data, placed.operator, shown),
        operator=placed.operator,
        midpoint=midpoint(data, placed.chosen_point),
        ties=tuple(data.display_all(ties)),
        tie_count=len(placed.tied_points),
        prevalence=spec.prevalence or data.prevalence,
        prevalence_source="stated" if spec.prevalence else "sample",
        post_test=judged.post_test,
        derivation=derivation,
        allows_for_choice=placed.origin == "data",
    )


def _far_from(data: CurveData, cutoff: Cutoff) -> str | None:
    """The results' range, if a fixed cutoff that lies outside it is far from it."""
    values = data.values(data.cases.tally.scores)
    values = values[np.isfinite(values)]
    if cutoff.data_driven or data.scale.levels or isinstance(cutoff.threshold, str | None):
        return None
    if not len(values):
        return None
    low, high, threshold = values.min(), values.max(), float(cutoff.threshold)
    far = max(low - threshold, threshold - high) > high - low or 0 < threshold < low / FAR
    return f"{six_digits(low)} to {six_digits(high)}" if far else None


PART = CutoffsMeasure()
