"""The report's sentences and tables for two curves at settled cutoffs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from roclab.analysis.comparisons.difference import pair_columns
from roclab.analysis.comparisons.mcnemar.results import (
    CutoffComparison,
    Figures,
    MeasureRatio,
    UnpairedCutoffs,
)
from roclab.analysis.measures.cutoffs.wording import measure_names, printed_rule
from roclab.analysis.results import StudyResult
from roclab.analysis.spec import Spec
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Row
from roclab.document.wording import (
    amount,
    counted,
    p_clause,
    percent,
    points_text,
    series,
    significant,
    with_limits,
)
from roclab.stats.comparisons.mcnemar import McNemar

AtCutoffs: TypeAlias = CutoffComparison | UnpairedCutoffs
CurvesByName: TypeAlias = Mapping[str, Any]  # by name


def findings(found: Figures, result: StudyResult) -> Iterator[str]:
    spec, curves = result.spec, {curve.name: curve for curve in result.curves}
    names, is_yes_no = measure_names(spec), _is_yes_no(found, curves)
    if is_yes_no and not found.at_cutoffs:
        yield "These could not be compared, since they lack shared cases of both kinds."
    for at in found.at_cutoffs[:1]:
        tests = at.sensitivity, at.specificity
        sensitivity, specificity = (
            with_limits(t.difference.estimate or 0, t.difference.ci, spec.confidence, points_text)
            for t in tests
        )
        start = "The" if is_yes_no else f"At {' and '.join(_rules(found, at, curves))}, the"
        method = "McNemar’s test, " if found.mcnemar else ""
        p_values = " and ".join(p_clause(test.p_value or 1) for test in tests)
        yield (
            f"{start} first minus the second was {sensitivity} percentage points in "
            f"{names['sensitivity']} and {specificity} in {names['specificity']} "
            f"({method}{p_values}, not adjusted)."
        )
        if is_yes_no:
            yield from _summed_up(found, at, spec)


def _summed_up(found: Figures, at: AtCutoffs, spec: Spec) -> Iterator[str]:
    names = measure_names(spec)
    if isinstance(at, CutoffComparison) and at.ppv and at.npv and not spec.is_agreement:
        clauses = [
            f"{points_text(test.difference.estimate)} points in {name} ({p_clause(test.p_value)})"
            for name, test in (("PPV", at.ppv), ("NPV", at.npv))
            if test.difference.estimate is not None and test.p_value is not None
        ]
        if clauses:
            yield f"It was {series(clauses)}."
    if margin := found.non_inferiority:
        yield (
            f"That the first is within {points_text(margin.margin)} points of the second in both "
            f"{names['sensitivity']} and {names['specificity']} is "
            f"{'shown' if margin.non_inferior else 'not shown'}."
        )


def overview(
    pairs: Sequence[Figures], result: StudyResult, shown: Mapping[str, str]
) -> Iterator[str]:
    spec, pairs = result.spec, [found for found in pairs if found.at_cutoffs]
    compared = [at for found in pairs for at in found.at_cutoffs]
    if len(compared) == 1:
        text = " ".join(findings(pairs[0], result))
        yield f"For “{shown[pairs[0].a]}” and “{shown[pairs[0].b]}” {text[0].lower()}{text[1:]}"
    elif compared:
        level, names = 1 - spec.confidence, measure_names(spec)
        sensitivity = sum((at.sensitivity.p_value or 1) < level for at in compared)
        specificity = sum((at.specificity.p_value or 1) < level for at in compared)
        yield (
            f"Of {counted(len(compared), 'pair')} of 2×2 tables, {sensitivity:,} differed in "
            f"{names['sensitivity']} and {specificity:,} in {names['specificity']}, with no "
            "adjustment for their number."
        )


def tables(pairs: Sequence[Figures], result: StudyResult) -> Content:
    curves, names = {curve.name: curve for curve in result.curves}, measure_names(result.spec)

    def rows(*, of_mcnemar: bool) -> Iterator[Row]:
        for found, at in ((pair, each) for pair in pairs for each in pair.at_cutoffs):
            first, second = _rules(found, at, curves)
            cutoffs = None if _is_yes_no(found, curves) else f"A {first}, B {second}"
            for key, name in names.items():
                if (test := getattr(at, key, None)) and isinstance(test, McNemar) == of_mcnemar:
                    yield {**pair_columns(found), "Cutoffs": cutoffs, **_row(name, test)}

    unadjusted = "Neither intervals nor p-values are adjusted."
    yield Draft(
        "McNemar",
        "McNemar’s test of the two results in the same cases.",
        rows(of_mcnemar=True),
        "Only A, only B: cases in which this test alone matches the outcome. Differences are in "
        f"percentage points. {unadjusted}",
    )
    yield Draft(
        "Measures compared",
        "Measures of the two tests’ 2×2 tables, compared.",
        rows(of_mcnemar=False),
        f"Differences are in percentage points. {unadjusted}",
    )
    margins = (
        {
            **pair_columns(found),
            "Least lower limit": cells.number(test.lower, points_text),
            "Margin": cells.number(test.margin, points_text),
            "p": cells.p_value(test.p_value),
            "Adjusted p": cells.p_value(test.p_adjusted),
            "Non-inferior": "yes" if test.non_inferior else "not shown",
        }
        for found in pairs
        if (test := found.non_inferiority) and _is_yes_no(found, curves)
    )
    yield Draft(
        "Non-inferior tests",
        f"Non-inferiority of A to B in both {names['sensitivity']} and {names['specificity']}.",
        margins,
        "A is non-inferior if both differences’ lower limits are above minus the margin, with no "
        "adjustment for the number of pairs. The p-values are one-sided.",
    )


def methods(pairs: Sequence[Figures], result: StudyResult) -> Iterator[str]:
    adjusted = "the delta method, with half a case added to each cell"
    if any(found.mcnemar for found in pairs):
        yield (
            "Results in the same cases were compared by McNemar’s exact test, with Bonett and "
            "Price’s interval."
        )
    if any(at.ppv for found in pairs for at in found.mcnemar) and not result.spec.is_agreement:
        yield (
            "Their predictive values and likelihood ratios were compared by Leisenring’s "
            f"generalized score test, with intervals by {adjusted}."
        )
    if any(found.unpaired_cutoffs for found in pairs):
        yield (
            "In separate cases, proportions were compared by Agresti and Caffo’s method, and "
            f"likelihood ratios by {adjusted}."
        )
    if sided := {found.alternative for found in pairs if found.at_cutoffs} - {"two_sided"}:
        yield f"These tests were one-sided: A does {'better' if 'greater' in sided else 'worse'}."


def _is_yes_no(found: Figures, curves: CurvesByName) -> bool:
    return bool(curves[found.a].yes_no and curves[found.b].yes_no)


def _rules(found: Figures, at: AtCutoffs, curves: CurvesByName) -> Iterator[str]:
    for curve, rule in ((curves[found.a], at.rule_a), (curves[found.b], at.rule_b)):
        # Of cutoffs with one rule, the one that was compared is not chosen on these cases.
        settled = (cut for cut in curve.cutoffs if cut.rule == rule and cut.origin != "data")
        yield printed_rule(curve, next(settled))


def _row(name: str, test: Any) -> Row:
    if isinstance(test, McNemar):
        return {
            "Measure": cells.described(name, f"{amount(test.n)} cases", cases=test.n),
            "Only A": cells.count(test.only_a),
            "Only B": cells.count(test.only_b),
            "A − B": cells.estimate(test.difference, points_text),
            "p": cells.p_value(test.p_value),
        }
    is_ratio = isinstance(test, MeasureRatio)
    return {
        "Measure": name,
        "Value A": cells.number(test.a, significant if is_ratio else percent),
        "Value B": cells.number(test.b, significant if is_ratio else percent),
        "A − B": None if is_ratio else cells.estimate(test.difference, points_text),
        "A / B": cells.estimate(test.ratio, significant) if is_ratio else None,
        "p": cells.p_value(test.p_value),
    }
