"""The difference between two curves, and what all tests of it share."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from roclab.analysis.comparisons.pairs import Pair, require_comparable
from roclab.analysis.comparisons.results import Difference, PairResult
from roclab.analysis.measures import partial_auc
from roclab.analysis.options import Compare, refusal
from roclab.analysis.parts import STEP_COST, Arrays, Comparison, Task, single_step
from roclab.analysis.results import Concern, StudyResult
from roclab.analysis.study import CurveData, Study
from roclab.arrays import FloatArray
from roclab.document import cells, wording
from roclab.document.blocks import Cell, Content, Draft, Figure, Row
from roclab.frozen import amended
from roclab.limits import Limits
from roclab.stats.comparisons.delong import auc_of
from roclab.stats.comparisons.holm import holm
from roclab.stats.curve.geometry import Curves, as_fractions
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import finite, p_value

SIDES = {"two_sided": "two-sided", "greater": "one-sided, A > B", "less": "one-sided, A < B"}
CLAIMS = {
    "two_sided": "they differ in {}",
    "greater": "the first has the higher {}",
    "less": "the first has the lower {}",
}
LAYOUTS = {
    "paired": "In the {} with both results",
    "unpaired": "In separate groups of {} in all",
    "clustered": "In {}, allowing for subjects who are in both groups",
}
MOST_NAMED = 8  # pairs in the overview
# For each method: its name, the symbol of its statistic, and what a small p-value shows.
IMPROVES = "the added predictors improve the model"
TESTS = {
    "delong": ("DeLong", None, None),
    "bootstrap": ("bootstrap", None, None),
    "venkatraman": ("Venkatraman", "E", "the curves differ"),
    "likelihood_ratio": ("likelihood-ratio", "χ²", IMPROVES),
    "score": ("score", "χ²", IMPROVES),
    "robust_wald": ("robust Wald", "χ²", IMPROVES),
}


@dataclass(frozen=True, kw_only=True)
class Options(partial_auc.Options):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.compare and self.compare.measure == "partial_auc" and not self.partial_auc:
            raise refusal("/partial_auc", "Comparing partial AUCs needs their range.")


def compared_measure(spec: Options) -> Callable[[Curves], FloatArray]:
    assert spec.compare
    if spec.compare.specificity is not None:
        at = as_fractions([spec.compare.specificity])
        return lambda curves: curves.sensitivity_at(at)[0]
    span = spec.partial_auc.span if spec.partial_auc and spec.compare.measure != "auc" else ()
    return lambda curves: curves.area(*span)


def value_of(cases: Cases, spec: Options) -> float:
    """The measure that is compared."""
    if spec.compare and spec.compare.measure == "auc":
        return auc_of(cases)
    return float(compared_measure(spec)(Curves.of(cases.tally))[0])


def fitting_variance(curve: CurveData, spec: Options) -> float:
    """What the fit itself adds to the variance of a cross-fitted measure.

    Cross-fitted scores depend on each other through the fit. That adds a term which varies as a
    chi-square does on the model's degrees of freedom, and whose mean is the optimism.
    """
    if curve.terms is None or not curve.cross_fitted:
        return 0.0
    optimism = value_of(curve.cases, spec) - value_of(curve.cross_fitted, spec)
    return optimism**2 / len(curve.terms)


def tested(found: PairResult, se: float, low: float, high: float) -> PairResult:
    """With the test that a standard error gives, and an interval that stays within −1 to 1."""
    lead = found.difference.estimate
    assert lead is not None
    if lead and not se:
        return amended(found, difference=Difference(lead, se))
    statistic = lead / se if se else 0.0
    return amended(
        found,
        difference=Difference(lead, se, (max(low, -1.0), min(high, 1.0))),
        statistic=statistic,
        p_value=p_value(statistic, found.alternative, found.df),
    )


def measure_text(compare: Compare) -> str:
    if compare.specificity is not None:
        return f"sensitivity at {wording.stated_percent(compare.specificity)} specificity"
    return "AUC" if compare.measure == "auc" else "partial AUC"


def is_significant(found: PairResult, confidence: float) -> bool:
    return found.p_adjusted is not None and found.p_adjusted < 1 - confidence


def layouts(result: StudyResult) -> Callable[[PairResult], str]:
    """Gives a pair's key of `LAYOUTS`. Groups of one clustered sample may share subjects."""
    clustered = {c.name: c.sample for c in result.curves if c.cases.clusters is not None}

    def layout(found: PairResult) -> str:
        linked = {found.a, found.b} <= clustered.keys() and clustered[found.a] == clustered[found.b]
        return "clustered" if found.design == "unpaired" and linked else found.design

    return layout


def pair_columns(found: PairResult) -> Row:
    return {"A": found.a, "B": found.b}


def lead_cell(found: PairResult) -> Cell:
    lead = found.difference.estimate
    return cells.with_limits("not estimable" if lead is None else lead, found.difference.ci)


def about_pair(code: str, message: str, found: PairResult) -> Concern:
    return Concern(
        code, message, f'That is so for "{found.a}" and "{found.b}".', (found.a, found.b)
    )


class DifferenceComparison(Comparison[PairResult]):
    keys = (Options,)

    def check_study(self, study: Study, limits: Limits) -> None:
        require_comparable(study, limits)

    def tasks(self, pair: Pair, spec: Options, seed: int) -> Iterator[Task]:
        yield single_step(10 * STEP_COST + 3 * pair.size, _values, pair, spec)

    def finish(
        self, found: PairResult, pair: Pair, spec: Options, outputs: Sequence[Arrays]
    ) -> PairResult:
        n, auc_a, auc_b, value_a, value_b = outputs[0][0].tolist()
        return amended(
            found,
            n=int(n),
            cross_fitted=pair.cross_fitted,
            auc_a=finite(auc_a),
            auc_b=finite(auc_b),
            value_a=finite(value_a),
            value_b=finite(value_b),
            difference=Difference(finite(value_a - value_b)),
        )

    def conclude(self, result: StudyResult, study: Study, outputs: Sequence[Arrays]) -> Any:
        if not (pairs := result.comparisons):
            return result
        adjusted = zip(pairs, holm([found.p_value for found in pairs]), strict=True)
        return amended(result, comparisons=tuple(amended(f, p_adjusted=p) for f, p in adjusted))

    def study_warnings(self, result: StudyResult) -> Iterator[Concern]:
        for found in result.comparisons:
            if found.p_value is None:
                message = "A pair cannot be tested if its cases are too few, or do not vary."
                yield about_pair("comparison_undefined", message, found)
            elif found.difference.se == 0:
                message = (
                    "Where two curves do not differ at all, the interval of their difference "
                    "understates its uncertainty."
                )
                yield about_pair("zero_variance", message, found)

    def findings(self, found: PairResult, result: StudyResult) -> Iterator[str]:
        spec, lead, count = result.spec, found.difference.estimate, len(result.comparisons)
        if lead is None or found.p_adjusted is None or not spec.compare:
            yield "These could not be tested: the warnings say why."
            return
        measure = measure_text(spec.compare)
        values = " against ".join(wording.decimals(v or 0) for v in (found.value_a, found.value_b))
        difference = wording.with_interval(lead, found.difference.ci, spec.confidence)
        if count > 1 and found.difference.ci:
            difference = f"{difference[:-1]}, not adjusted)"
        basis = LAYOUTS[layouts(result)(found)].format(wording.counted(found.n, "case"))
        if found.cross_fitted:
            basis += ", with the model cross-fitted"
        yield f"{basis}, the {measure} was {values}, a difference of {difference}."
        name, _, claim = TESTS[found.method]
        claim = claim or CLAIMS[found.alternative].format(measure)
        test = f"{name} test, {wording.p_clause(found.p_adjusted)}"
        if count > 1:
            test += f", adjusted for {count} pairs"
        if is_significant(found, spec.confidence):
            yield f"There is evidence that {claim} ({test})."
        else:
            yield f"The data do not show that {claim} ({test}), which is no proof of the opposite."

    def overview(self, result: StudyResult, names: Mapping[str, str]) -> Iterator[str]:
        spec, pairs = result.spec, result.comparisons
        if not pairs or not spec.compare:
            return
        tested = [found for found in pairs if found.p_adjusted is not None]
        clear = [found for found in tested if is_significant(found, spec.confidence)]
        if not tested:
            yield "No pair of curves could be tested: the warnings say why."
            return
        tests = wording.series(list(dict.fromkeys(TESTS[found.method][0] for found in tested)))
        yield (
            f"In {tests} tests, {len(clear):,} of {wording.counted(len(tested), 'pair')} of curves "
            f"differed at the {wording.stated_percent(1 - spec.confidence)} level after Holm’s "
            "adjustment."
        )
        others: dict[tuple[str, str], list[str]] = defaultdict(list)
        for found in clear if len(clear) <= MOST_NAMED else ():
            first, relation, second = _verdict(found, result)
            others[names[first], relation].append(names[second])
        for (name, relation), rest in others.items():
            yield f"“{name}” {relation} {wording.series([f'“{other}”' for other in rest])}."

    def tables(self, result: StudyResult) -> Content:
        if not result.comparisons or not result.spec.compare:
            return
        layout = layouts(result)
        yield Draft(
            "Differences",
            f"Differences in {measure_text(result.spec.compare)}.",
            (_difference_row(found, layout(found)) for found in result.comparisons),
            "Paired figures use only the cases that have both results. Intervals are two-sided and "
            "are not adjusted for the number of pairs.",
        )
        yield Draft(
            "Tests",
            "Tests of each pair.",
            map(_test_row, result.comparisons),
            "Adjusted by Holm’s method over all pairs.",
        )
        yield Figure("forest", "AUCs, and differences between curves.")

    def methods(self, result: StudyResult) -> Iterator[str]:
        compare, pairs = result.spec.compare, result.comparisons
        if not compare or not pairs:
            return
        if compare.reference is not None:
            yield f"The reference was “{wording.label_text(compare.reference)}”."
        yield f"Tests were {' or '.join(dict.fromkeys(SIDES[f.alternative] for f in pairs))}."
        if len(pairs) > 1:
            yield f"P-values were adjusted by Holm’s method over the {len(pairs):,} pairs."
        if any(found.cross_fitted for found in pairs):
            yield (
                "A model fitted on the compared cases was compared by its cross-fitted scores, "
                "with an allowance for the variation of the fit."
            )


def _values(pair: Pair, spec: Options) -> list[float]:
    a, b = pair.cases()
    n = a.size if pair.paired else a.size + b.size
    if not pair.is_estimable():
        return [n, *[math.nan] * 4]
    return [n, auc_of(a), auc_of(b), value_of(a, spec), value_of(b, spec)]


def _verdict(found: PairResult, result: StudyResult) -> tuple[str, str, str]:
    """What a significant test shows, as a curve, a relation and the other curve."""
    assert result.spec.compare
    if TESTS[found.method][2] == IMPROVES:
        terms = {c.name: len(c.model.coefficients) for c in result.curves if c.model}
        smaller, larger = sorted((found.a, found.b), key=lambda name: terms.get(name, 0))
        return larger, "fitted better than", smaller
    if found.method == "venkatraman":
        return found.a, "had a different curve from", found.b
    higher, lower = (found.a, found.b)[:: 1 if (found.difference.estimate or 0) > 0 else -1]
    return higher, f"had a higher {measure_text(result.spec.compare)} than", lower


def _difference_row(found: PairResult, layout: str) -> Row:
    design = "linked by subject" if layout == "clustered" else layout
    return {
        **pair_columns(found),
        "Design": f"{design}, cross-fitted" if found.cross_fitted else design,
        "Cases": cells.count(found.n),
        "Value A": cells.number(found.value_a),
        "Value B": cells.number(found.value_b),
        "A − B": lead_cell(found),
        "SE": cells.number(found.difference.se),
    }


def _test_row(found: PairResult) -> Row:
    name, symbol, _ = TESTS[found.method]
    symbol, side = symbol or ("z" if found.df is None else "t"), SIDES[found.alternative]
    statistic = None
    if found.statistic is not None:
        text = f"{symbol} = {wording.significant(found.statistic)}"
        degrees = "" if found.df is None else wording.degrees_text(found.df)
        statistic = Cell(text, degrees, {"": found.statistic, "name": symbol, "df": found.df})
    return {
        **pair_columns(found),
        "Test": name,
        "Alternative": side,
        "Statistic": statistic,
        "p": cells.p_value(found.p_value),
        "Adjusted p": cells.p_value(found.p_adjusted),
    }


PART = DifferenceComparison()
