"""The report's tables of cutoffs."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from roclab.analysis.measures.cutoffs import wording
from roclab.analysis.measures.cutoffs.results import Cutoff, Figures
from roclab.analysis.results import Curve, StudyResult
from roclab.document import cells
from roclab.document.blocks import Cell, Content, Draft, Figure, Row
from roclab.document.wording import (
    counted,
    label_text,
    measured,
    percent,
    prevalences_text,
    significant,
    stated_percent,
)
from roclab.stats.accuracy.ranges import Accuracy
from roclab.tables import Label

MOST_TIES, LONGEST_TIE = 3, 10
CHOICES = {
    "data": "A cutoff with a criterion below it was chosen on these cases, and is exploratory.",
    "derivation": "A cutoff with a criterion below it was chosen in the derivation part, and is "
    "judged here on the validation part.",
}


def accuracy_row(curve: Curve, cutoff: Cutoff) -> Row:
    """A cutoff's columns of the main table."""
    criterion, status = wording.criterion(cutoff), wording.STATUS[cutoff.origin]
    rule = cells.described(
        wording.printed_rule(curve, cutoff),
        criterion.partition(",")[0] if cutoff.data_driven else status,
        threshold=cutoff.threshold,
        criterion=criterion,
        status=status,
    )
    ppv, npv = (cells.estimate(value, percent) for value in (cutoff.ppv, cutoff.npv))
    return {
        "Cutoff": rule,
        **_measures(cutoff),
        "PPV": ppv,
        "NPV": npv and replace(npv, values={**npv.values, "at prevalence": cutoff.prevalence}),
    }


def overall_row(found: Accuracy) -> Row:
    return {
        "Accuracy": cells.estimate(found.accuracy, percent),
        "Diagnostic odds ratio": cells.estimate(found.diagnostic_odds_ratio, significant),
        "Kappa": cells.estimate(found.kappa),
        "F1": cells.estimate(found.f1),
    }


def accuracy_notes(result: StudyResult[Figures], *, in_grey_zone: bool) -> Iterator[str]:
    """What explains a table of `accuracy_row`s."""
    cutoffs = [
        (c, cut) for c in result.curves for cut in c.cutoffs if bool(cut.role) == in_grey_zone
    ]
    if not cutoffs:
        return
    origins = {cutoff.origin for _, cutoff in cutoffs}
    yield from (note for origin, note in CHOICES.items() if origin in origins)
    yield "LR+, LR−: likelihood ratios of a positive and a negative result."
    yield f"PPV, NPV: positive and negative predictive values, at {_prevalences(result)}."


def accuracy_at_cutoffs(result: StudyResult[Figures]) -> Content:
    def each(describe: Callable[[Cutoff], Iterator[Row]]) -> Iterator[Row]:
        for curve in result.curves:
            for cutoff in curve.cutoffs:
                rule = cells.described(
                    wording.printed_rule(curve, cutoff), "", threshold=cutoff.threshold
                )
                yield from (
                    {"Curve": curve.name, "Cutoff": rule, **row} for row in describe(cutoff)
                )

    yield Draft(
        "Cutoffs",
        "Each cutoff’s results against the reference standard.",
        each(_two_by_two),
        "TP, FP: true and false positives. FN, TN: false and true negatives.",
    )
    yield Draft(
        "Overall",
        "Measures of each cutoff’s whole 2×2 table.",
        each(lambda cutoff: iter([overall_row(cutoff)] if cutoff.accuracy else [])),
        "All but the odds ratio depend on the sample’s prevalence.",
    )
    yield Draft(
        "Rule-out and rule-in",
        "Accuracy of the rule-out and rule-in cutoffs.",
        (
            {"Curve": curve.name, **accuracy_row(curve, cutoff)}
            for curve in result.curves
            for cutoff in curve.cutoffs
            if cutoff.role
        ),
        " ".join(accuracy_notes(result, in_grey_zone=True)),
    )
    yield Draft(
        "Chosen cutoffs",
        "Cutoffs chosen on these cases: how uncertain they are, and what to expect in new cases.",
        each(_chosen),
        "Expected figures are corrected for optimism.",
    )
    yield Figure("threshold", "Sensitivity and specificity against the threshold.")
    yield Draft(
        "Bootstrap accuracy",
        "Bootstrap intervals of each cutoff’s accuracy.",
        each(_resampled),
        f"Predictive values are at {_prevalences(result)}.",
    )
    yield Figure("predictive-values", "Predictive values against prevalence.")
    caption = f"Probability of {result.spec.condition_name} after the test."
    yield Draft("Post-test", caption, each(_post_test))
    yield Draft("Derivation", "The same cutoffs in the derivation part.", each(_derivation))


def _prevalences(result: StudyResult[Figures]) -> str:
    return prevalences_text(
        result.spec.prevalence, (cut.prevalence for c in result.curves for cut in c.cutoffs)
    )


def _two_by_two(cutoff: Cutoff) -> Iterator[Row]:
    yield {
        "Criterion": wording.criterion(cutoff) if cutoff.data_driven else "prespecified",
        **{name: cells.count(getattr(cutoff, name.lower())) for name in ("TP", "FP", "FN", "TN")},
        "Youden’s index": cells.number(cutoff.youden),
        "Equally good": _ties(cutoff),
    }


def _ties(cutoff: Cutoff) -> str | None:
    """Rounded, a tied threshold would be another rule, so long ones are only counted."""
    ties = list(map(label_text, cutoff.ties[:MOST_TIES]))
    if any(len(text) > LONGEST_TIE for text in ties):
        return counted(cutoff.tie_count, "other")
    more = cutoff.tie_count - MOST_TIES
    return f"{', '.join(ties)} and {more:,} more" if more > 0 else ", ".join(ties) or None


def _measures(found: Accuracy) -> Row:
    return {
        "Sensitivity": cells.estimate(found.sensitivity, percent),
        "Specificity": cells.estimate(found.specificity, percent),
        "LR+": cells.estimate(found.lr_positive, significant),
        "LR−": cells.estimate(found.lr_negative, significant),
    }


def _post_test(cutoff: Cutoff) -> Iterator[Row]:
    for chances in cutoff.post_test:
        yield {
            "Before the test": cells.number(chances.pre_test, stated_percent),
            "After a positive": cells.estimate(chances.after_positive, percent),
            "After a negative": cells.estimate(chances.after_negative, percent),
        }


def _derivation(cutoff: Cutoff) -> Iterator[Row]:
    if cutoff.derivation:
        yield _measures(cutoff.derivation)


def _resampled(cutoff: Cutoff) -> Iterator[Row]:
    if found := cutoff.bootstrap:
        yield {
            "Sensitivity": cells.resampled(found.sensitivity, percent),
            "Specificity": cells.resampled(found.specificity, percent),
            "Youden’s index": cells.resampled(found.youden),
            "LR+": cells.resampled(found.lr_positive, significant),
            "LR−": cells.resampled(found.lr_negative, significant),
            "PPV": cells.resampled(found.ppv, percent),
            "NPV": cells.resampled(found.npv, percent),
        }


def _chosen(cutoff: Cutoff) -> Iterator[Row]:
    if cutoff.origin != "data" or not cutoff.bootstrap:
        return
    row = {"Threshold’s interval": _threshold_interval(*cutoff.bootstrap.threshold.ci)}
    if (found := cutoff.optimism_corrected) and found.method == "harrell":
        row["Expected sensitivity"] = cells.number(found.sensitivity, percent)
        row["Expected specificity"] = cells.number(found.specificity, percent)
        row["Expected Youden’s index"] = cells.number(found.youden)
    if any(row.values()):
        yield row


def _threshold_interval(low: Label | None, high: Label | None) -> Cell | None:
    if low is None and high is None:  # no interval, as when a class has one case
        return None
    lower, upper = (None if end is None else cells.label(end, measured).text for end in (low, high))
    text = f"{lower} to {upper}"
    if lower is None or upper is None:
        text = f"up to {upper}" if lower is None else f"from {lower}"
    return Cell(text, values={"lower": low, "upper": high})
