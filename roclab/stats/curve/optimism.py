"""How much better a cutoff does on the cases that chose it than it will do on new ones."""

import numpy as np

from roclab.arrays import FloatArray, IntArray
from roclab.stats.clusters import effective_units
from roclab.stats.curve.cutoffs import Criterion
from roclab.stats.curve.geometry import Curves
from roclab.stats.curve.tally import Cases, Tally

FEW_STEPS = 10


def optimism_at(
    curves: Curves, chosen: IntArray, own: IntArray | int
) -> tuple[FloatArray, FloatArray]:
    """Harrell's optimism of the sensitivity and specificity, in each replicate.

    That is what a replicate gains over the data at the edge that it has `chosen`. Its gain at the
    data's `own` edge has a mean of zero and much the same noise, so that is taken off.
    """
    tally = curves.blocks.tally

    def gains(edges: IntArray | int) -> tuple[FloatArray, FloatArray]:
        table, points = curves.table_at(edges), curves.blocks.points[edges]
        return (
            table.tp / curves.totals[0] - tally.tp[points] / tally.positives,
            tally.fp[points] / tally.negatives - table.fp / curves.totals[1],
        )

    (sensitivity, specificity), noise = gains(chosen), gains(own)
    return sensitivity - noise[0], specificity - noise[1]


def expected_accuracy(
    tally: Tally, point: int, of_sensitivity: float, of_specificity: float
) -> tuple[float, float]:
    """The sensitivity and specificity to expect of a chosen point, given their mean optimism."""
    if not point:  # a rule that calls nobody positive does the same in any cases
        return 0.0, 1.0
    sensitivity = tally.tp[point] / tally.positives
    specificity = 1 - tally.fp[point] / tally.negatives
    step = [passed[point] - passed[max(point - 1, 0)] for passed in (tally.tp, tally.fp)]
    if step == [1, 0]:
        # The threshold is one positive case's own value, which counts itself. No replicate shows
        # that: k of n such cases lie at or above it, where k in n + 1 new ones will.
        of_sensitivity = max(of_sensitivity, sensitivity / (tally.positives + 1))
    elif len(tally.scores) <= FEW_STEPS:
        # With so few cutoffs to choose from, the whole correction adds more noise than it takes
        # away bias.
        of_sensitivity, of_specificity = of_sensitivity / 2, of_specificity / 2
    return _share(sensitivity - of_sensitivity), _share(specificity - of_specificity)


def lead_over_no_test(cases: Cases, point: int, criterion: Criterion) -> float:
    """By how many standard errors a point costs less than calling everybody alike."""
    tally, sizes = cases.tally, np.array(effective_units(cases))
    rates = np.array([tally.tp[point] / tally.positives, tally.fp[point] / tally.negatives])
    miss, alarm = costs = np.array([criterion.first, criterion.second], float)
    saving = min(miss, alarm) - (miss * (1 - rates[0]) + alarm * rates[1])
    filled = (rates * sizes + 0.5) / (sizes + 1)
    return float(max(saving, 0) / np.sqrt(costs**2 @ (filled * (1 - filled) / sizes)))


def _share(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)
