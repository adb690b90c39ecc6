"""The definitions, in exact fractions and with no regard for speed."""

from fractions import Fraction

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from roclab.stats.curve.tally import Cases

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
values = st.lists(st.integers(-4, 9).map(float), min_size=2, max_size=14)


def cases_of(positives, negatives, **more):
    size = len(positives) + len(negatives)
    return Cases(
        np.array([*positives, *negatives], float),
        np.arange(size) < len(positives),
        np.arange(size),
        **more,
    )


def win(positive, negative):
    return Fraction(1, 2) if positive == negative else Fraction(int(positive > negative))


def auc(positives, negatives):
    return sum(win(p, n) for p in positives for n in negatives) / (len(positives) * len(negatives))


def placements(positives, negatives):
    return [float(auc([p], negatives)) for p in positives], [
        float(auc(positives, [n])) for n in negatives
    ]


def points(positives, negatives):
    """Threshold, sensitivity and specificity, from "nobody is positive" on."""
    return [(None, Fraction(0), Fraction(1))] + [
        (
            threshold,
            Fraction(sum(int(p >= threshold) for p in positives), len(positives)),
            Fraction(sum(int(n < threshold) for n in negatives), len(negatives)),
        )
        for threshold in sorted({*positives, *negatives}, reverse=True)
    ]


def best(positives, negatives, method, target=None):
    nobody, *real = points(positives, negatives)
    if method == "min_sensitivity":
        return max((p for p in real if p[1] >= target), key=lambda p: (p[2], p[1]))
    if method == "min_specificity":
        return max((p for p in real if p[2] >= target), key=lambda p: (p[1], p[2]), default=nobody)
    loss = {
        "youden": lambda p: 2 - p[1] - p[2],
        "closest": lambda p: (1 - p[1]) ** 2 + (1 - p[2]) ** 2,
        "cost": lambda p: target * (1 - p[1]) + (1 - target) * (1 - p[2]),
    }[method]
    return min([nobody, *real], key=lambda p: (loss(p), -p[1]))


def sensitivity_at(positives, negatives, specificity):
    curve = points(positives, negatives)
    if exact := [p[1] for p in curve if p[2] == specificity]:
        return max(exact)
    before, after = (
        [p for p in curve if p[2] > specificity][-1],
        next(p for p in curve if p[2] < specificity),
    )
    return before[1] + (after[1] - before[1]) * (before[2] - specificity) / (before[2] - after[2])
