"""The report's tables of cutoffs."""

from collections.abc import Callable, Iterator

from roclab.analysis.measures.cutoffs import wording
from roclab.analysis.measures.cutoffs.results import Cutoff, Figures
from roclab.analysis.results import Curve, Result
from roclab.document import cells
from roclab.document.blocks import Cell, Content, Draft, Figure, Row
from roclab.document.wording import label_text, percent, significant, six_digits, stated_percent
from roclab.stats.accuracy.ranges import Accuracy
from roclab.tables import Label

MOST_TIES = 3


def accuracy_at_cutoffs(result: Result[Figures]) -> Content:
    def each(describe: Callable[[Cutoff], Iterator[Row]]) -> Iterator[Row]:
        for curve in result.curves:
            for cutoff in curve.cutoffs:
                for row in describe(cutoff):
                    yield {"Curve": curve.name, "Positive if": _rule(curve, cutoff), **row}

    yield Draft(
        "Cutoffs",
        "Cutoffs, and their results against the reference standard.",
        each(_two_by_two),
        "TP, FP: true and false positives. FN, TN: false and true negatives. A prespecified cutoff "
        "was fixed in the request; an exploratory one was chosen from the data.",
    )
    yield Draft(
        "Accuracy",
        "Sensitivity, specificity and likelihood ratios.",
        each(_measures),
        "LR+ and LR−: the likelihood ratios of a positive and of a negative result.",
    )
    yield Figure("threshold", "Sensitivity and specificity against the threshold.")
    stated = result.spec.prevalence
    yield Draft(
        "Predictive values",
        "Positive and negative predictive values (PPV, NPV).",
        each(_predictive_values),
        "At the stated prevalence."
        if stated
        else "At the sample’s prevalence: they do not carry over to a population with another.",
    )
    yield Figure("predictive-values", "Predictive values against prevalence.")
    yield Draft("Post-test", "Probability of the condition after the test.", each(_post_test))
    yield Draft("Derivation", "The same cutoffs in the derivation part.", each(_derivation))
    yield Draft(
        "Bootstrap accuracy",
        "Bootstrap intervals of the threshold and its accuracy.",
        each(_resampled_accuracy),
    )
    yield Draft(
        "Bootstrap ratios",
        "Bootstrap intervals of the likelihood ratios and predictive values.",
        each(_resampled_ratios),
    )
    yield Draft(
        "Optimism",
        "Accuracy to expect in new cases, corrected for optimism.",
        each(_corrected),
    )


def accuracy_row(curve: Curve, cutoff: Cutoff) -> Row:
    return {
        "Positive if": _rule(curve, cutoff),
        "Sensitivity": cells.estimate(cutoff.sensitivity, percent),
        "Specificity": cells.estimate(cutoff.specificity, percent),
        "LR+": cells.estimate(cutoff.lr_positive, significant),
        "LR−": cells.estimate(cutoff.lr_negative, significant),
        "PPV": cells.estimate(cutoff.ppv, percent),
        "NPV": cells.estimate(cutoff.npv, percent),
    }


def _rule(curve: Curve, cutoff: Cutoff) -> Cell:
    criterion, status = wording.criterion(cutoff), wording.STATUS[cutoff.origin]
    return cells.described(
        wording.condition(curve, cutoff.rule),
        f"{criterion}; {status.partition(',')[0]}",
        threshold=cutoff.threshold,
        criterion=criterion,
        status=status,
    )


def _two_by_two(cutoff: Cutoff) -> Iterator[Row]:
    ties = ", ".join(map(label_text, cutoff.ties[:MOST_TIES]))
    more = cutoff.tie_count - MOST_TIES
    yield {
        **{name: cells.count(getattr(cutoff, name.lower())) for name in ("TP", "FP", "FN", "TN")},
        "Youden’s index": cells.number(cutoff.youden),
        "Equally good": f"{ties} and {more:,} more" if more > 0 else ties or None,
    }


def _measures(found: Accuracy) -> Iterator[Row]:
    yield {
        "Sensitivity": cells.fraction(found.sensitivity, found.tp, found.tp + found.fn),
        "Specificity": cells.fraction(found.specificity, found.tn, found.tn + found.fp),
        "LR+": cells.estimate(found.lr_positive, significant),
        "LR−": cells.estimate(found.lr_negative, significant),
    }


def _predictive_values(cutoff: Cutoff) -> Iterator[Row]:
    counted = cutoff.prevalence_source == "sample"  # else the values are no fractions of cases
    yield {
        "Prevalence": cells.number(cutoff.prevalence, percent),
        "PPV": cells.fraction(cutoff.ppv, cutoff.tp, counted * (cutoff.tp + cutoff.fp)),
        "NPV": cells.fraction(cutoff.npv, cutoff.tn, counted * (cutoff.tn + cutoff.fn)),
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
        yield from _measures(cutoff.derivation)


def _resampled_accuracy(cutoff: Cutoff) -> Iterator[Row]:
    if found := cutoff.bootstrap:
        yield {
            "Threshold": _threshold_interval(*found.threshold.ci)
            if cutoff.origin == "data"
            else None,
            "Sensitivity": cells.resampled(found.sensitivity, percent),
            "Specificity": cells.resampled(found.specificity, percent),
            "Youden’s index": cells.resampled(found.youden),
        }


def _threshold_interval(low: Label | None, high: Label | None) -> Cell | None:
    if low is None and high is None:  # no interval, as when a class has one case
        return None
    ends = (cells.label("no limit" if e is None else e, six_digits) for e in (low, high))
    return Cell(" to ".join(end.text for end in ends), values={"lower": low, "upper": high})


def _resampled_ratios(cutoff: Cutoff) -> Iterator[Row]:
    if found := cutoff.bootstrap:
        yield {
            "LR+": cells.resampled(found.lr_positive, significant),
            "LR−": cells.resampled(found.lr_negative, significant),
            "PPV": cells.resampled(found.ppv, percent),
            "NPV": cells.resampled(found.npv, percent),
        }


def _corrected(cutoff: Cutoff) -> Iterator[Row]:
    if (found := cutoff.optimism_corrected) and found.method == "harrell":
        yield {
            "Sensitivity": cells.number(found.sensitivity, percent),
            "Specificity": cells.number(found.specificity, percent),
            "Youden’s index": cells.number(found.youden),
        }
