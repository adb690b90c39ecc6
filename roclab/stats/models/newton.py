"""Newton's steps on the logistic likelihood, compiled. Every fit in roclab takes them.

The kernels are plain loops, since each expression of whole arrays adds much to the time to compile.
"""

import math

import numpy as np

from roclab.arrays import FloatArray
from roclab.stats.compiled import kernel

CONVERGED, DIVERGED, ILL_CONDITIONED = range(3)
MOST_STEPS = 120  # an outlier of 10^k takes about 5k steps to lose its hold on the fit
SAFE_MOVE = 1.0  # a step that moves no log odds further than this cannot lower the likelihood


@kernel
def newton(
    rows: FloatArray, signed: FloatArray, offset: FloatArray, solution: FloatArray, steps: int
) -> tuple[int, int, FloatArray]:
    """Move the solution towards the maximum. Gives the outcome, the steps left and the information.

    Args:
        rows: Terms × cases, the constant among them.
        signed: Each case's weight, which is negative for a negative case.
        offset: A part of the log odds that is known.
        solution: The coefficients to start from. They are changed in place.
        steps: The most to take.
    """
    count, size = rows.shape
    log_odds, move, scaled = np.empty(size), np.empty(size), np.empty((count + 1, size))
    system = np.empty((count + 1, count))  # the information, and below it the gradient
    combine(solution, rows, log_odds)
    for left in range(steps - 1, -1, -1):
        is_separated = True
        for case in range(size):
            sign = 1.0 if signed[case] > 0 else -1.0
            is_separated &= sign * log_odds[case] > 0
            miss = 1 / (1 + math.exp(sign * (log_odds[case] + offset[case])))
            scaled[count, case] = miss * signed[case]
            move[case] = miss * (1 - miss) * sign * signed[case]  # the curvature, for now
        for term in range(count):
            for case in range(size):
                scaled[term, case] = rows[term, case] * move[case]
        system = np.dot(scaled, rows.T)
        if is_separated or not system[0, 0] > 1e-200:
            break
        step = np.empty(count)
        if not _solve(system.copy(), step):
            return ILL_CONDITIONED, left, system
        combine(step, rows, move)
        is_settled, is_safe, length = True, True, 1.0
        for case in range(size):
            reach, scale = abs(move[case]), 1 + abs(log_odds[case])
            if not reach < 1e100 * scale:
                return DIVERGED, left, system
            is_settled &= reach < 1e-8 * scale
            is_safe &= reach <= SAFE_MOVE
        if not is_safe and not is_settled:
            least = log_likelihood(log_odds, move, 0.0, signed, offset) * (1 + 1e-12)
            while log_likelihood(log_odds, move, length, signed, offset) < least:
                length /= 2
        for term in range(count):
            solution[term] += length * step[term]
        if is_settled:
            return CONVERGED, left, system
        for case in range(size):
            log_odds[case] += length * move[case]
    return DIVERGED, 0, system


@kernel
def log_likelihood(
    log_odds: FloatArray, move: FloatArray, length: float, signed: FloatArray, offset: FloatArray
) -> float:
    """At the log odds plus so much of a move."""
    total = 0.0
    for case in range(len(signed)):
        sign = 1.0 if signed[case] > 0 else -1.0
        margin = sign * (log_odds[case] + length * move[case] + offset[case])
        loss = math.log1p(math.exp(-abs(margin))) - (margin if margin < 0 else 0.0)
        total -= loss * sign * signed[case]
    return total


@kernel
def combine(coefficients: FloatArray, rows: FloatArray, sums: FloatArray) -> None:
    """Fill in each case's sum. Term by term, since a matrix product may round equal cases apart."""
    for case in range(len(sums)):
        sums[case] = 0.0
    for term in range(len(coefficients)):
        coefficient = coefficients[term]
        for case in range(len(sums)):
            sums[case] += coefficient * rows[term, case]


@kernel
def _solve(system: FloatArray, step: FloatArray) -> bool:
    """Fill in Newton's step by elimination, unless the information is ill conditioned."""
    count, largest = len(step), 0.0
    for k in range(count):
        largest = system[k, k] if system[k, k] > largest else largest
    for k in range(count):
        if not system[k, k] > 1e-6 * largest:
            return False
        for row in range(k + 1, count + 1):
            factor = system[row, k] / system[k, k]
            for column in range(k + 1, count):
                system[row, column] -= factor * system[k, column]
    for k in range(count - 1, -1, -1):
        step[k] = system[count, k]
        for later in range(k + 1, count):
            step[k] -= system[k, later] * step[later]
        step[k] /= system[k, k]
    return True
