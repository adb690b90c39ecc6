"""Differences between curves, and their tests."""

from collections.abc import Iterator

from roclab.analysis.comparison_results import Comparison
from roclab.analysis.results import Result
from roclab.reports import wording
from roclab.reports.content import cells
from roclab.reports.content.document import Cell, Draft, Figure, Parts, Row

TESTS = {
    "delong": "DeLong",
    "bootstrap": "bootstrap",
    "venkatraman": "Venkatraman",
    "likelihood_ratio": "likelihood ratio",
    "robust_wald": "robust Wald",
}


def comparisons(result: Result) -> Parts:
    if not result.comparisons:
        return
    compare = result.provenance.spec.compare
    assert compare
    measure = wording.measure_text(compare)
    yield Figure("forest", "AUCs, and differences between curves.")
    yield Draft(
        "Differences",
        f"Differences in {measure}.",
        map(_difference, result.comparisons),
        "Paired figures use the cases that have both results. Intervals are two-sided and are not "
        "adjusted for the number of pairs.",
    )
    yield Draft(
        "Tests",
        "Tests of each pair.",
        map(_test, result.comparisons),
        "Adjusted by Holm’s method over all pairs.",
    )
    yield Draft("Omnibus", "Tests that all AUCs are equal.", _omnibus(result))
    yield Draft(
        "Non-inferiority",
        f"Non-inferiority of A to B in {measure}.",
        _margins(result),
        "A is non-inferior if the lower limit of A − B is above minus the margin, with no "
        "adjustment for the number of pairs. The p-values are one-sided.",
    )
    yield Draft(
        "McNemar",
        "McNemar’s test at cutoffs that were not chosen on these cases.",
        _at_cutoffs(result),
        "Only A, only B: cases that this test alone gets right. The p-values are not adjusted.",
    )


def _pair(pair: Comparison) -> Row:
    return {"A": pair.a, "B": pair.b}


def _lead(pair: Comparison) -> Cell:
    lead = pair.difference.estimate
    return cells.with_limits("not estimable" if lead is None else lead, pair.difference.ci)


def _difference(pair: Comparison) -> Row:
    return {
        **_pair(pair),
        "Design": pair.design,
        "Cases": cells.count(pair.n),
        "Value A": cells.number(pair.value_a),
        "Value B": cells.number(pair.value_b),
        "A − B": _lead(pair),
        "SE": cells.number(pair.difference.se),
    }


def _test(pair: Comparison) -> Row:
    symbol = {"venkatraman": "E", "likelihood_ratio": "χ²", "robust_wald": "χ²"}.get(
        pair.method, "z" if pair.df is None else "t"
    )
    side = wording.SIDES[pair.alternative]
    statistic = None
    if pair.statistic is not None:
        text = f"{symbol} = {wording.significant(pair.statistic)}"
        degrees = "" if pair.df is None else f"{round(pair.df, 1):g} df"
        statistic = Cell(text, degrees, {"": pair.statistic, "name": symbol, "df": pair.df})
    return {
        **_pair(pair),
        "Test": cells.described(TESTS[pair.method], side, alternative=side),
        "Statistic": statistic,
        "p": cells.p_value(pair.p_value),
        "Adjusted p": cells.p_value(pair.p_adjusted),
        "Curves cross": "yes" if pair.curves_cross else "no",
    }


def _omnibus(result: Result) -> Iterator[Row]:
    for test in result.omnibus:
        yield {
            "Curves": "; ".join(test.curves),
            "Cases": cells.count(test.n),
            "χ²": cells.number(test.statistic, wording.significant),
            "df": cells.count(test.df),
            "p": cells.p_value(test.p_value) or cells.label("not estimable"),
        }


def _margins(result: Result) -> Iterator[Row]:
    for pair in result.comparisons:
        if test := pair.non_inferiority:
            yield {
                **_pair(pair),
                "A − B": _lead(pair),
                "Margin": cells.label(test.margin),
                "p": cells.p_value(test.p_value),
                "Adjusted p": cells.p_value(test.p_adjusted),
                "Non-inferior": "yes" if test.non_inferior else "not shown",
            }


def _at_cutoffs(result: Result) -> Iterator[Row]:
    curves = {curve.name: curve for curve in result.curves}
    for pair in result.comparisons:
        for at in pair.mcnemar:
            first = wording.condition(curves[pair.a], at.rule_a)
            second = wording.condition(curves[pair.b], at.rule_b)
            for measure, test in (("sensitivity", at.sensitivity), ("specificity", at.specificity)):
                yield {
                    **_pair(pair),
                    "Positive if": f"A {first}, B {second}",
                    "Measure": cells.described(measure, f"{test.n:,} cases", cases=test.n),
                    "Only A": cells.count(test.only_a),
                    "Only B": cells.count(test.only_b),
                    "A − B": cells.estimate(test.difference, wording.percent),
                    "p": cells.p_value(test.p_value),
                }
