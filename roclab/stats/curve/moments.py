"""All that the AUC's interval and test need of a tally, in one pass over it."""

from typing import Any, NamedTuple

import numpy as np

from roclab.arrays import WeightArray
from roclab.stats.compiled import kernel
from roclab.stats.curve.geometry import area


class AucMoments(NamedTuple):
    """Of one curve, or arrays with a value for each of many."""

    auc: Any
    variance: Any  # DeLong's, for independent cases; NaN if a class has only one
    jeffreys_mean: Any  # under Dirichlet weights, with half a case of each class at both ends
    jeffreys_variance: Any
    ties: Any  # the sum of t³ − t over the runs of t equal scores


@kernel
def auc_moments(tp: WeightArray, fp: WeightArray) -> AucMoments:
    positives, negatives, auc = float(tp[-1]), float(fp[-1]), area(tp, fp)
    # A case's placement is the weight of the other class that it is rightly ordered against.
    ahead_mean, behind_mean = auc * positives, (1 - auc) * negatives
    of_positives = of_negatives = tied_pairs = ties = 0.0
    tp_here, fp_here = float(tp[0]), float(fp[0])
    for k in range(1, len(tp)):
        tp_before, fp_before = tp_here, fp_here
        tp_here, fp_here = float(tp[np.uint64(k)]), float(fp[np.uint64(k)])
        true, false = tp_here - tp_before, fp_here - fp_before
        of_positives += true * ((fp_here + fp_before) / 2 - behind_mean) ** 2
        of_negatives += false * ((tp_here + tp_before) / 2 - ahead_mean) ** 2
        tied_pairs += true * false
        ties += (true + false) ** 3 - (true + false)
    variance = np.nan
    if min(positives, negatives) > 1:
        variance = of_positives / (negatives**2 * positives * (positives - 1))
        variance += of_negatives / (positives**2 * negatives * (negatives - 1))

    pairs = (positives + 1) * (negatives + 1)
    mean = (auc * positives * negatives + (positives + negatives + 1) / 2) / pairs
    spread = mean * (1 - mean) - (tied_pairs + 0.5) / pairs / 4  # a tied pair scores one half
    spread += _with_half_cases(of_positives, auc, mean, positives, negatives) / pairs
    spread += _with_half_cases(of_negatives, auc, mean, negatives, positives) / pairs
    return AucMoments(auc, variance, mean, spread / ((positives + 2) * (negatives + 2)), ties)


@kernel
def _with_half_cases(squares: float, auc: float, mean: float, own: float, other: float) -> float:
    """One class's sum of squared placements about the new mean, once the half cases are in."""
    centre = mean * (other + 1)
    ends = (other + 0.75 - centre) ** 2 + (0.25 - centre) ** 2
    return squares + own * (auc * other + 0.5 - centre) ** 2 + ends / 2
