"""Two tests' 2×2 tables compared, in the same cases or in separate ones.

Intervals come from the delta method, after half a case is added to each cell of the counts. Paired
predictive values are tested as by Leisenring, Alonzo and Pepe (Biometrics 2000;56:345).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri_exp

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.stats.accuracy.ranges import Inference
from roclab.stats.accuracy.table import TwoByTwo
from roclab.stats.clusters import design_effect
from roclab.stats.curve.influence import squared_length
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import critical_value

RATIOS = "lr_positive", "lr_negative"  # the other measures are compared by their difference
PAIRED = "ppv", "npv", *RATIOS
UNPAIRED = "sensitivity", "specificity", *RATIOS
NUDGE = 1e-5  # the share of a cell by which it is moved, to find a derivative

# Which of eight cells add up to each of the four of a's table, and to each of b's.
_APART = np.eye(8).reshape(2, 4, 8)
_TOGETHER = np.array([np.eye(4)[[0, 0, 1, 1, 2, 2, 3, 3]].T, np.eye(4)[[0, 3, 1, 2, 2, 1, 3, 0]].T])


class Contrast(NamedTuple):
    """One measure of two tests. What is undefined is NaN."""

    a: float
    b: float
    estimate: float  # a minus b, or a over b
    low: float
    high: float
    z: float  # above 0 where a does better


def paired_contrasts(
    called_a: BoolArray, called_b: BoolArray, cases: Cases, inference: Inference
) -> list[Contrast]:
    """Of the `PAIRED` measures.

    In the same cases, predictive values are equal just if likelihood ratios are, whatever the
    prevalence. So one test serves both.
    """
    cells = 2 * _cells(called_a, cases) + (called_a != called_b)
    found = _contrasts(PAIRED, [(cases, cells)], _TOGETHER, inference)
    of_positives = _leisenring(called_a, called_b, cases.positive, cases)
    of_negatives = _leisenring(~called_a, ~called_b, ~cases.positive, cases)
    return [
        one._replace(z=z) for one, z in zip(found, (of_positives, of_negatives) * 2, strict=True)
    ]


def unpaired_contrasts(
    called_a: BoolArray, called_b: BoolArray, a: Cases, b: Cases, inference: Inference
) -> list[Contrast]:
    """Of the `UNPAIRED` measures. Predictive values would mix the tests with the prevalences."""
    samples = [(a, _cells(called_a, a)), (b, _cells(called_b, b))]
    return _contrasts(UNPAIRED, samples, _APART, inference)


def _cells(called: BoolArray, cases: Cases) -> IntArray:
    """Each row's place in a `TwoByTwo`."""
    return np.asarray(2 * ~called + (called != cases.positive))


def _leisenring(called_a: BoolArray, called_b: BoolArray, right: BoolArray, cases: Cases) -> float:
    """The generalized score statistic for how often two tests' calls are right, as a z."""
    weights, calls = cases.weights, called_a.astype(float) + called_b
    if not called_a.any() or not called_b.any():
        return math.nan
    total = calls @ weights
    of_a, pooled = called_a @ weights / total, (calls * right) @ weights / total
    pulls = weights * (right - pooled) * (called_a - of_a * calls)
    spread = math.sqrt(squared_length(cases.by_unit(pulls)))
    if spread <= 1e-12 * weights.min():
        return 0.0
    # No test can show more than that every case on which the two differ favours one of them.
    most = -ndtri_exp(-math.log(2) * cases.count(called_a != called_b))
    return float(np.clip(pulls.sum() / spread, -most, most))


def _contrasts(
    names: Sequence[str],
    samples: Sequence[tuple[Cases, IntArray]],
    sums: FloatArray,
    inference: Inference,
) -> list[Contrast]:
    """`samples` share the eight cells between them, and `sums` makes the two tables of those."""
    size, confidence = 8 // len(samples), inference.confidence
    sizes = [np.bincount(cells, cases.weights, size) for cases, cells in samples]
    counts: FloatArray = np.concatenate(sizes, dtype=np.float64)

    def values(name: str, cells: FloatArray) -> FloatArray:
        return np.asarray(
            TwoByTwo(*(sums @ cells).swapaxes(0, 1)).measures(inference.prevalence)[name]
        )

    def lead_and_slopes(name: str, cells: FloatArray) -> tuple[float, FloatArray]:
        nudges = np.diag(cells * NUDGE)
        both = values(name, cells[:, None] + np.hstack([nudges, -nudges, np.zeros((8, 1))]))
        leads = np.log(both[0] / both[1]) if name in RATIOS else both[0] - both[1]
        return float(leads[-1]), (leads[:8] - leads[8:16]) / (2 * NUDGE * cells)

    def contrast(name: str) -> Contrast:
        effects = np.repeat([cases.weights.sum() / cases.size for cases, _ in samples], size)
        if not all(cases.is_simple for cases, _ in samples):
            slopes = lead_and_slopes(name, counts + effects / 2)[1].reshape(-1, size)
            each = (
                design_effect(cases, own[cells], confidence=confidence)
                for (cases, cells), own in zip(samples, slopes, strict=True)
            )
            effects = np.repeat(list(each), size)
        is_agresti_caffo = len(samples) == 2 and name not in RATIOS  # they add a whole case
        filled = counts + effects * (1 if is_agresti_caffo else 0.5)
        centre, slopes = lead_and_slopes(name, filled)
        se = math.sqrt((effects * filled) @ slopes**2)
        reach = critical_value(confidence) * se
        a, b = values(name, counts)
        with np.errstate(all="ignore"):
            if name in RATIOS:
                estimate, limits = a / b, np.exp([centre - reach, centre + reach])
            else:
                estimate, limits = a - b, np.clip([centre - reach, centre + reach], -1, 1)
        z = (-centre if name == "lr_negative" else centre) / se
        low, high = np.minimum(limits[0], estimate), np.maximum(limits[1], estimate)
        return Contrast(a, b, estimate, low, high, math.nan if math.isnan(estimate) else z)

    return list(map(contrast, names))
