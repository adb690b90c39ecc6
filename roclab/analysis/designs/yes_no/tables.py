"""The report's tables of yes/no tests."""

from collections.abc import Iterator, Sequence

from roclab.analysis.designs.yes_no.results import Figures
from roclab.analysis.measures.cutoffs.results import Cutoff
from roclab.analysis.measures.cutoffs.tables import accuracy_row, overall_row
from roclab.analysis.spec import Spec
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Row
from roclab.document.wording import label_text, percent, stated_percent
from roclab.stats.accuracy.ranges import Accuracy


def main_row(curve: Figures, spec: Spec) -> Row:
    (found,) = curve.cutoffs
    if spec.is_agreement:
        overall = cells.estimate(found.accuracy, percent)
        return {**_shares(found, spec), "Overall": overall, "Kappa": cells.estimate(found.kappa)}
    return {key: cell for key, cell in accuracy_row(curve, found).items() if key != "Cutoff"}


def tables(curves: Sequence[Figures], spec: Spec) -> Content:
    tests = [({"Test": curve.name}, curve.cutoffs[0]) for curve in curves]
    yield Draft(
        "2×2 tables",
        f"Results against the {'comparator' if spec.is_agreement else 'reference standard'}.",
        (row for curve in curves for row in _two_by_two(curve, spec)),
    )
    yield Draft(
        "Yes-no overall",
        "Measures of each whole 2×2 table.",
        ({**name, **overall_row(found)} for name, found in tests if not spec.is_agreement),
        "All but the odds ratio depend on the sample’s prevalence.",
    )
    yield Draft(
        "Yes-no post-test",
        f"Probability of {spec.condition_name} after each result.",
        ({**name, **row} for name, found in tests for row in _post_test(found)),
    )
    yield Draft(
        "Yes-no derivation",
        "The same tests in the derivation part.",
        ({**name, **_shares(found.derivation, spec)} for name, found in tests if found.derivation),
    )
    first, second = _headings(spec)
    resampled = (
        {
            **name,
            first: cells.resampled(found.bootstrap.sensitivity, percent),
            second: cells.resampled(found.bootstrap.specificity, percent),
        }
        for name, found in tests
        if found.bootstrap
    )
    yield Draft("Yes-no bootstrap", "Bootstrap intervals of the yes/no tests.", resampled)


def _headings(spec: Spec) -> tuple[str, str]:
    return ("PPA", "NPA") if spec.is_agreement else ("Sensitivity", "Specificity")


def _shares(found: Accuracy, spec: Spec) -> Row:
    first, second = _headings(spec)
    return {
        first: cells.fraction(found.sensitivity, found.tp, found.tp + found.fn),
        second: cells.fraction(found.specificity, found.tn, found.tn + found.fp),
    }


def _two_by_two(curve: Figures, spec: Spec) -> Iterator[Row]:
    (found,), (negative, positive) = curve.cutoffs, map(label_text, curve.scale.levels or ())
    headings = f"With {spec.condition_name}", "Without"
    if spec.is_agreement:
        headings = "Comparator positive", "Comparator negative"
    for result, label, ill, well in (
        ("positive", positive, found.tp, found.fp),
        ("negative", negative, found.fn, found.tn),
    ):
        yield {
            "Test": curve.name,
            "Result": result if label.casefold() == result else f"{result} (“{label}”)",
            headings[0]: cells.count(ill),
            headings[1]: cells.count(well),
            "Total": cells.count(ill + well),
        }


def _post_test(found: Cutoff) -> Iterator[Row]:
    for chances in found.post_test:
        yield {
            "Before the test": cells.number(chances.pre_test, stated_percent),
            "After a positive": cells.estimate(chances.after_positive, percent),
            "After a negative": cells.estimate(chances.after_negative, percent),
        }
