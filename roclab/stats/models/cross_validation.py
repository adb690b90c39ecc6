"""Repeated, stratified K-fold cross-validation of a logistic model.

Folds are drawn from a fixed seed over rows that are sorted by their content, so neither the order
of the rows nor a table of counts changes them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.stats.curve.tally import Cases
from roclab.stats.models.logistic import content_key
from roclab.stats.models.refit import Refitter


class HeldOut(NamedTuple):
    """Each case once for each repeat, as scored by the fit that did not see it."""

    ranked: Cases  # by the share of all cases that this fit scores lower
    log_odds: FloatArray
    failed: int  # folds without which there was no fit. Their cases are missing.


def held_out(cases: Cases, terms: FloatArray, folds: int, repeats: int) -> HeldOut:
    """Scores of different fits are pooled by rank.

    A fit without a fold moves against that fold's outcomes. Pooled probabilities would therefore
    break every tie the wrong way, and make a model of a few categories look far worse than it is.
    """
    # The class takes the last bit, since rows of different classes must never be merged.
    keys = content_key(terms, cases.positive) << 1 | cases.positive
    if cases.subjects is None:
        _, firsts, merged = np.unique(keys, return_index=True, return_inverse=True)
        counts = np.bincount(merged, cases.frequencies).astype(np.int64)
        positive, splits = (
            cases.positive[firsts],
            _by_case(cases.positive[firsts], counts, folds, repeats),
        )
    else:
        firsts = np.lexsort([keys, cases.subjects])
        ordered = cases.take(firsts)
        counts, positive, splits = (
            ordered.frequencies,
            ordered.positive,
            _by_cluster(ordered, folds, repeats),
        )
    refitter, parts, failed = Refitter.of(terms[:, firsts], positive, counts), [], 0
    for held in splits:
        if not len(rows := np.flatnonzero(held)):
            continue
        (log_odds,) = refitter.log_odds((counts - held).astype(float)[None])
        if np.isnan(log_odds[0]):
            failed += 1
            continue
        order = np.argsort(log_odds)
        below, ascending = np.append(0, counts[order].cumsum()), log_odds[order]
        own = log_odds[rows]
        ranks = below[ascending.searchsorted(own)] + below[ascending.searchsorted(own, "right")]
        parts.append((ranks / (2 * below[-1]), own, rows, held[rows]))
    nothing = np.empty(0), np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64)
    shares, log_odds, rows, times = map(np.concatenate, zip(nothing, *parts, strict=True))
    return HeldOut(Cases(shares, positive[rows], np.arange(len(rows)), times), log_odds, failed)


def _by_case(positive: BoolArray, counts: IntArray, folds: int, repeats: int) -> Iterator[IntArray]:
    """How many of each row's cases each fold holds. A class is shared out as evenly as can be."""
    rng, classes = np.random.default_rng(0), (np.flatnonzero(positive), np.flatnonzero(~positive))
    for _ in range(repeats):
        left = counts.copy()
        for fold in range(folds):
            held = np.zeros_like(left)
            for rows in classes:
                size = int(left[rows].sum()) // (folds - fold)
                held[rows] = rng.multivariate_hypergeometric(left[rows], size)
            left -= held
            yield held


def _by_cluster(cases: Cases, folds: int, repeats: int) -> Iterator[IntArray]:
    """Whole clusters are dealt out in turn, those that hold the same classes one after another."""
    assert cases.subjects is not None
    rng, clusters = np.random.default_rng(0), np.unique(cases.subjects, return_inverse=True)[1]
    has_positive, has_negative = (
        np.bincount(clusters, s) > 0 for s in (cases.positive, ~cases.positive)
    )
    for _ in range(repeats):
        dealt = np.lexsort([rng.random(len(has_positive)), has_negative, has_positive])
        fold_of_rows = (np.argsort(dealt) % folds)[clusters]
        for fold in range(folds):
            yield cases.frequencies * (fold_of_rows == fold)
