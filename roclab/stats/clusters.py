"""Design effects: how much less clustered or weighted cases tell than independent, equal ones."""

import numpy as np

from roclab.arrays import BoolArray, FloatArray
from roclab.memo import remembered
from roclab.stats.curve.influence import (
    auc_influence,
    independent_units,
    squared_length,
    variance,
)
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import critical_value

NEAR_END = 5  # so many cases at one end of a class show what a case there weighs
FEW_SUBJECTS = 30


def subject_df(cases: Cases) -> int | None:
    """Degrees of freedom for Student's t, if a variance rests on few subjects with many rows."""
    if cases.subjects is None:
        return None
    subjects = independent_units(cases)[2]
    return subjects - 1 if 1 < subjects < FEW_SUBJECTS else None


def design_effect(
    cases: Cases, values: FloatArray, among: BoolArray | None = None, *, confidence: float
) -> float:
    """How much weight tells as much about a mean as one independent case would.

    Without weights that is the variance by cluster over the variance by case, and at least 1: Rao
    and Scott (1992), widened for few clusters by Korn and Graubard's (t/z)². Values that do not
    vary show no correlation, so the worst is assumed.

    Args:
        cases: The cases.
        values: One for each of their rows.
        among: The rows that the mean is taken over, if not all.
        confidence: The level of the interval that the effect is for.
    """
    among = np.ones(len(values), bool) if among is None else among
    if cases.is_simple or not among.any():
        return 1.0
    weights, first = cases.weights * among, values[among.argmax()]
    if cases.subjects is None:
        count = cases.count(among)
    else:
        count = int(np.count_nonzero(np.bincount(cases.subjects, among)))
    if count < 2 or not ((values != first) & among).any():
        squared, plain = _unseen(cases, values - first, among)
        return max(unit_weight(cases, among), squared / plain if plain else 0)
    residuals = values - values @ weights / weights.sum()
    pulls = residuals * weights
    by_unit, by_case = squared_length(cases.by_unit(pulls)), float(residuals @ pulls)
    widening = 1.0
    if cases.subjects is not None:
        by_unit = by_unit * count / (count - 1)
        widening = (critical_value(confidence, count - 1) / critical_value(confidence)) ** 2
    squared, plain = _unseen(cases, residuals, among)
    effects = by_unit / by_case, (by_unit + squared) / (by_case + plain)
    return max(*effects, _least_effect(cases, among)) * widening


def _unseen(cases: Cases, residuals: FloatArray, among: BoolArray) -> tuple[float, float]:
    """What half a case that looks like the other class adds to the two variances of a class's mean.

    Where few of the negative results were verified, one missed case weighs as much as many found
    ones, and a sample may well hold none.
    """
    if not (cases.nuisance and cases.nuisance.ignores_class) or among.all():
        return 0.0, 0.0
    others = ~among
    if (among != cases.positive).any() and (others != cases.positive).any():
        return 0.0, 0.0
    assert cases.case_weights is not None
    spreads = cases.weights[others] * residuals[others] ** 2 / (2 * cases.count(others))
    return float(spreads @ cases.case_weights[others]), float(spreads.sum())


def unit_weight(cases: Cases, among: BoolArray) -> float:
    """What the cluster or case weighs that the average share of these rows' weight lies in."""
    weights = cases.weights * among
    if cases.subjects is None:
        return squared_length(weights / np.sqrt(cases.frequencies)) / float(weights.sum())
    sizes = np.bincount(cases.subjects, weights)
    return squared_length(sizes) / float(sizes.sum())


def half_case_weights(cases: Cases) -> FloatArray:
    """Where it hurts and where it helps × class: what a case beyond all the others would weigh."""
    if cases.is_simple:
        return np.ones((2, 2))
    classes, counted = (cases.positive, ~cases.positive), cases.counted
    found = np.array([[unit_weight(cases, members) for members in classes]] * 2)
    if cases.case_weights is None:
        return found
    for k, (members, passed) in enumerate(zip(classes, (counted.tp, counted.fp), strict=True)):
        ends = passed[-1] - passed[cases.ranks + 1] < NEAR_END, passed[cases.ranks] < NEAR_END
        nearby = [unit_weight(cases, members & end) for end in (ends[::-1] if k else ends)]
        found[:, k] = np.maximum(found[:, k], nearby)
    if cases.nuisance and cases.nuisance.ignores_class:
        found[0] = np.maximum(found[0], found[1, ::-1])  # it looks like the other class
    return found


def _least_effect(cases: Cases, among: BoolArray) -> float:
    """Kish's effect of given weights. Estimated ones can win back what the other rows tell."""
    if cases.case_weights is None or cases.nuisance:
        return 1.0
    weights = cases.weights * among
    return float(cases.case_weights @ weights / weights.sum())


@remembered
def effective_sizes(cases: Cases, *, confidence: float) -> tuple[float, float]:
    """How many independent positive and negative cases would tell as much about the curve."""
    tally = cases.tally
    if cases.is_simple:
        return tally.positives, tally.negatives
    influence, effects, apart = auc_influence(tally), [], 0.0
    for values, members, weights in (
        (influence.of_positive, cases.positive, tally.positives_by_score),
        (influence.of_negative, ~cases.positive, tally.negatives_by_score),
    ):
        effects.append(design_effect(cases, values[cases.ranks], members, confidence=confidence))
        size = cases.count(members)
        apart += effects[-1] * float(values**2 @ weights) * size / max(size - 1, 1)
    # Subjects with cases of both classes can add a covariance to that.
    has_spread = apart and min(independent_units(cases)) > 1
    shared = variance(cases, influence) / apart if has_spread else 1.0
    if shared < 1 and cases.nuisance and cases.clusters is None and cases.case_weights is None:
        # A fit that moves the scores of both classes alike does little to the curve.
        return (
            tally.positives / max(effects[0] * shared, 1),
            tally.negatives / max(effects[1] * shared, 1),
        )
    shared = max(shared, 1.0)
    return tally.positives / effects[0] / shared, tally.negatives / effects[1] / shared


def effective_units(cases: Cases) -> tuple[float, float]:
    """The independent units of each class, less what unequal weights cost: degrees of freedom."""
    positives, negatives, _ = independent_units(cases)
    if cases.case_weights is None:
        return positives, negatives
    sizes = effective_sizes(cases, confidence=0.95)
    return min(max(sizes[0], 2), positives), min(max(sizes[1], 2), negatives)


def null_sizes(cases: Cases) -> tuple[float, float]:
    """Kish's effective size of each class, which holds if the marker tells nothing.

    A few heavy cases draw the AUC to themselves and then seem to vary little about it, so a test
    cannot rest on the sample's own variance alone.
    """
    weights = [unit_weight(cases, members) for members in (cases.positive, ~cases.positive)]
    if cases.nuisance and cases.nuisance.ignores_class:
        weights = [max(weights)] * 2
    return cases.tally.positives / weights[0], cases.tally.negatives / weights[1]


def covariance_effect(cases: Cases, hit: BoolArray) -> float:
    """How much units that bear on both classes add to a log likelihood ratio's variance."""
    sums = []
    for members in (cases.positive * cases.weights, ~cases.positive * cases.weights):
        hits = members @ hit
        if not hits:
            return 1.0
        sums.append(cases.by_unit(members * (hit / hits - 1 / members.sum())))
    apart = squared_length(sums[0]) + squared_length(sums[1])
    return max(squared_length(sums[0] - sums[1]) / apart, 1.0) if apart else 1.0
