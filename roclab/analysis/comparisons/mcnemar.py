"""McNemar's test of two curves' sensitivities and specificities at settled cutoffs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np

from roclab.analysis.comparisons.difference import pair_columns
from roclab.analysis.comparisons.pairs import Pair
from roclab.analysis.comparisons.results import PairResult
from roclab.analysis.measures.cutoffs import rules
from roclab.analysis.measures.cutoffs.options import Options
from roclab.analysis.measures.cutoffs.results import Figures as CurveFigures
from roclab.analysis.measures.cutoffs.rules import PlacedRule
from roclab.analysis.measures.cutoffs.wording import printed_rule
from roclab.analysis.parts import STEP_COST, Arrays, Comparison, Runner, Task
from roclab.analysis.rates import Charge, Rate
from roclab.analysis.results import Result
from roclab.analysis.study import CurveData
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Row
from roclab.document.wording import counted, p_clause, points_text, with_limits
from roclab.stats.comparisons.mcnemar import Discordance, McNemar, discordance, mcnemar


@dataclass(frozen=True)
class CutoffComparison:
    """Two tests at cutoffs that were not chosen on these cases."""

    rule_a: Annotated[str, "The rule of a's cutoff."]
    rule_b: Annotated[str, "The rule of b's cutoff."]
    sensitivity: McNemar
    specificity: McNemar


@dataclass(frozen=True, kw_only=True)
class Figures(PairResult):
    mcnemar: tuple[CutoffComparison, ...] = ()


class McNemarComparison(Comparison[Figures]):
    keys = (Figures,)

    def cost(self, spec: Options) -> Iterator[Charge]:
        is_split = any(sample.split for _, sample in spec.sources())
        settled = Counter(
            rule.marker for rule in spec.cutoffs if is_split or rule.method == "fixed"
        )
        yield Charge(settled.pop(None, 0) + max(settled.values(), default=0), Rate(0, 30, 700), 2)

    def tasks(self, pair: Pair, spec: Options, seed: int) -> Iterator[Task]:
        if pair.paired and not pair.a.not_estimable and not pair.b.not_estimable:
            steps = min(
                sum(bool(curve.derivation or own.fixed) for own in rules.of_curve(curve, spec))
                for curve in pair
            )
            cost = 20 * STEP_COST + pair.size * (20 if pair.a.summary.clusters else 3)
            yield Task(steps, cost, partial(_counts, pair, spec), 8)

    def finish(
        self, found: Figures, pair: Pair, spec: Options, outputs: Sequence[Arrays]
    ) -> Figures:
        test = partial(mcnemar, confidence=spec.confidence, alternative=found.alternative)
        settled = (_settled(curve, spec) for curve in pair)
        tests = (
            CutoffComparison(a.text, b.text, *(test(Discordance(*own)) for own in counts))
            for a, b, counts in zip(*settled, outputs[0][0].T.tolist(), strict=False)
        )
        return replace(found, mcnemar=tuple(tests))

    def findings(self, found: Figures, result: Result) -> Iterator[str]:
        for at in found.mcnemar[:1]:
            curves = {curve.name: curve for curve in result.curves}
            cutoffs = " and ".join(_printed_rules(found, at, curves))
            sensitivity, specificity = (
                with_limits(
                    test.difference.estimate or 0,
                    test.difference.ci,
                    result.spec.confidence,
                    points_text,
                )
                for test in (at.sensitivity, at.specificity)
            )
            yield (
                f"At {cutoffs}, the first minus the second was {sensitivity} percentage points in "
                f"sensitivity and {specificity} in specificity (McNemar’s test, "
                f"{p_clause(at.sensitivity.p_value)} and {p_clause(at.specificity.p_value)}, "
                "not adjusted)."
            )

    def overview(self, result: Result, names: Mapping[str, str]) -> Iterator[str]:
        pairs = [found for found in self.pairs_of(result) if found.mcnemar]
        compared = [at for found in pairs for at in found.mcnemar]
        if len(compared) == 1:
            (sentence,) = self.findings(pairs[0], result)
            first, second = names[pairs[0].a], names[pairs[0].b]
            yield f"For “{first}” and “{second}” at{sentence.removeprefix('At')}"
        elif compared:
            level = 1 - result.spec.confidence
            sensitivity = sum(at.sensitivity.p_value < level for at in compared)
            specificity = sum(at.specificity.p_value < level for at in compared)
            yield (
                f"Of {counted(len(compared), 'pair')} of cutoffs, {sensitivity:,} differed in "
                f"sensitivity and {specificity:,} in specificity (McNemar’s test, not adjusted)."
            )

    def tables(self, result: Result) -> Content:
        curves = {curve.name: curve for curve in result.curves}
        yield Draft(
            "McNemar",
            "McNemar’s test at cutoffs that were not chosen on these cases.",
            (row for found in self.pairs_of(result) for row in _rows(found, curves)),
            "Only A, only B: cases that this test alone gets right. Differences are in percentage "
            "points. Neither intervals nor p-values are adjusted.",
        )

    def methods(self, result: Result) -> Iterator[str]:
        if any(found.mcnemar for found in self.pairs_of(result)):
            yield "Cutoffs were compared by McNemar’s exact test, with Bonett and Price’s interval."


def _settled(curve: CurveData, spec: Options) -> list[PlacedRule]:
    """The first of these is compared with the other curve's first, and so on."""
    return [rule for rule in rules.placed(curve, spec) if rule.origin != "data"]


def _counts(pair: Pair, spec: Options) -> Runner:
    """Gives the fields of `Discordance` × the two classes × the pairs of cutoffs."""
    if not pair.is_estimable():
        return lambda _: [np.empty(0)]
    both = pair.cases()
    if pair.nesting:  # its cases are the model's own, at which a fixed cutoff looks too good
        both = pair.shared(*(curve.cross_fitted or curve.cases for curve in pair))
    settled = [_settled(curve, spec) for curve in pair]
    positive = both[0].positive
    classes = [(rows, both[0].take(rows)) for rows in map(np.flatnonzero, (positive, ~positive))]

    def count(step: int) -> list[Discordance]:
        right_a, right_b = (
            own[step].threshold.cut.calls_positive(cases.scores) == positive
            for own, cases in zip(settled, both, strict=True)
        )
        return [
            discordance(right_a[rows], right_b[rows], cases, confidence=spec.confidence)
            for rows, cases in classes
        ]

    return lambda steps: [np.array([count(step) for step in steps], float).T]


def _printed_rules(
    found: Figures, at: CutoffComparison, curves: Mapping[str, CurveFigures]
) -> Iterator[str]:
    for curve, rule in ((curves[found.a], at.rule_a), (curves[found.b], at.rule_b)):
        # Of cutoffs with one rule, the one that was compared is not chosen on these cases.
        settled = (cut for cut in curve.cutoffs if cut.rule == rule and cut.origin != "data")
        yield printed_rule(curve, next(settled))


def _rows(found: Figures, curves: Mapping[str, CurveFigures]) -> Iterator[Row]:
    for at in found.mcnemar:
        first, second = _printed_rules(found, at, curves)
        for measure, test in (("sensitivity", at.sensitivity), ("specificity", at.specificity)):
            yield {
                **pair_columns(found),
                "Cutoffs": f"A {first}, B {second}",
                "Measure": cells.described(measure, f"{test.n:,} cases", cases=test.n),
                "Only A": cells.count(test.only_a),
                "Only B": cells.count(test.only_b),
                "A − B": cells.estimate(test.difference, points_text),
                "p": cells.p_value(test.p_value),
            }


PART = McNemarComparison()
