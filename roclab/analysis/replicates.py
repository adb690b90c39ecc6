"""A curve's bootstrap: one set of replicates, from which every measure takes its statistics."""

from collections.abc import Iterator, Sequence

import numpy as np

from roclab.analysis.parts import STEP_COST, Arrays, Runner, Statistic, Task
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray, joined
from roclab.stats.curve.adjustment import CovariateFit
from roclab.stats.resampling.bootstrap import Replicates, Resampler
from roclab.stats.resampling.generator import stream_key
from roclab.stats.resampling.limits import Replicated, tail_size, tails
from roclab.stats.resampling.units import draw_together

MOST_BLOCKS = 1200  # about what pooling leaves of any curve


def bootstrap_task(data: CurveData, spec: Spec, seed: int, wanted: Sequence[Statistic]) -> Task:
    assert spec.bootstrap
    size, total = data.summary.analyzed, spec.bootstrap.replicates
    pools = spec.bootstrap.method == "bayesian" and data.cases.case_weights is None
    points = min(size // 3, MOST_BLOCKS) if pools else size // 2
    by_case = not pools or not data.cases.is_simple or data.in_sample
    cost = STEP_COST // 4 + points * (2 + len(wanted)) + (size if by_case else 0)
    if isinstance(fit := data.cases.nuisance, CovariateFit):
        cost += size * (40 + 2 * len(fit.terms))
    cost += 12 * sum(statistic.size for statistic in wanted)
    share = tail_size(total, spec.confidence) / total
    kept = sum(2 * s.size * (1 if s.whole else share) for s in wanted)
    return Task(total, cost, lambda: _runner(data, spec, seed, wanted), round(kept))


def replicated(spec: Spec, outputs: Arrays) -> list[Replicated]:
    """What the task's outputs hold for each statistic."""
    assert spec.bootstrap
    total, bayesian = spec.bootstrap.replicates, spec.bootstrap.method == "bayesian"
    return [
        Replicated(lesser, greater, undefined.sum(axis=1), total, hold_estimates=bayesian)
        for lesser, greater, undefined in zip(*[iter(outputs)] * 3, strict=True)
    ]


def _runner(data: CurveData, spec: Spec, seed: int, wanted: Sequence[Statistic]) -> Runner:
    assert spec.bootstrap
    method, key = spec.bootstrap.method, stream_key(seed)
    keep = tail_size(spec.bootstrap.replicates, spec.confidence)
    cuts = [cut for statistic in wanted for cut in statistic.cuts()]
    units = unflattered = None
    if data.cross_fitted and method == "bayesian":
        # A model does better on its own rows than it will do again.
        both = data.cases, data.cross_fitted
        units, other_units = draw_together(both, [cases.ranks for cases in both])
        unflattered = Resampler.of(data.cross_fitted, method, cuts, other_units)
    resampler = Resampler.of(data.cases, method, cuts, units)

    def batches(replicates: range) -> Iterator[Replicates]:
        for batch in resampler.batches(replicates):
            drawn = resampler.draw(key, batch)
            yield drawn._replace(worst=unflattered.draw(key, batch).worst) if unflattered else drawn

    def run(replicates: range) -> Arrays:
        found = ([_extremes(own, drawn) for own in wanted] for drawn in batches(replicates))
        outputs: list[np.ndarray] = []
        for statistic, by_batch in zip(wanted, zip(*found, strict=True), strict=True):
            worst, best = map(joined, zip(*by_batch, strict=True))
            outputs += tails(worst, best, len(replicates) if statistic.whole else keep)
        return outputs

    return run


def _extremes(statistic: Statistic, drawn: Replicates) -> tuple[FloatArray, FloatArray]:
    if drawn.worst is drawn.best or not statistic.half_cases:
        found = np.atleast_2d(statistic.of(drawn.drawn))
        return found, found.copy()
    return np.atleast_2d(statistic.of(drawn.worst)), np.atleast_2d(statistic.of(drawn.best))
