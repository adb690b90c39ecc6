"""The bootstrap test of a difference in the AUC, the partial AUC or a sensitivity."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from roclab.analysis.comparisons.difference import (
    Options,
    compared_measure,
    fitting_variance,
    tested,
)
from roclab.analysis.comparisons.pairs import Pair
from roclab.analysis.comparisons.results import PairResult
from roclab.analysis.parts import STEP_COST, Arrays, Comparison, Runner, Task
from roclab.analysis.results import StudyResult
from roclab.arrays import FloatArray
from roclab.stats.estimates import critical_value
from roclab.stats.resampling.bootstrap import Resampler
from roclab.stats.resampling.generator import stream_key
from roclab.stats.resampling.units import Units, draw_together

METHODS = {
    "bayesian": "Curves were compared by the Bayesian bootstrap with {:,} replicates: the "
    "difference over its bootstrap standard error was taken as normal.",
    "percentile": "Curves were compared by the bootstrap with {:,} replicates: the difference "
    "over its bootstrap standard error was taken as normal, with percentile limits.",
}


class BootstrapComparison(Comparison[PairResult]):
    def is_asked(self, spec: Options) -> bool:
        return bool(spec.compare and spec.compare.method == "bootstrap")

    def tasks(self, pair: Pair, spec: Options, seed: int) -> Iterator[Task]:
        if not pair.nesting:
            assert spec.resampling
            start = partial(_differences, pair, spec, seed)
            yield Task(spec.resampling.replicates, STEP_COST + pair.size, start, 2)

    def finish(
        self, found: PairResult, pair: Pair, spec: Options, outputs: Sequence[Arrays]
    ) -> PairResult:
        assert spec.resampling
        [[leads, unseen]] = outputs
        if (lead := found.difference.estimate) is None or not len(leads):
            return found
        variance = float(leads.var(ddof=1)) if np.ptp(leads) > 1e-12 else 0.0
        variance += float(unseen.mean())
        se = math.sqrt(variance + sum(fitting_variance(curve, spec) for curve in pair))
        if spec.resampling.method == "percentile" and not pair.cross_fitted:
            tail = (1 - spec.confidence) / 2
            return tested(found, se, *np.quantile(leads, [tail, 1 - tail]).tolist())
        reach = critical_value(spec.confidence) * se
        return tested(found, se, lead - reach, lead + reach)

    def methods(self, result: StudyResult) -> Iterator[str]:
        method, plan = result.provenance.bootstrap_method, result.spec.resampling
        if method and plan and any(found.method == "bootstrap" for found in result.comparisons):
            yield METHODS[method].format(plan.replicates)


def _differences(pair: Pair, spec: Options, seed: int) -> Runner:
    """Gives each replicate's a minus b, and the variance of where its half cases may lie.

    They may lie at either end of either scale, so two curves that agree in a small sample still
    differ by some chance.

    The curves are taken in the order of their names, so their order in the spec changes nothing.
    """
    assert spec.resampling
    if not pair.is_testable():
        return lambda _: [np.empty(0), np.empty(0)]
    sign = 1 if pair.a.name < pair.b.name else -1
    both, measure = pair.cases()[::sign], compared_measure(spec)
    units: Sequence[Units | None] = [None, None]
    if pair.dependent:
        units = draw_together(both, [cases.ranks for cases in both])
    method = spec.resampling.method
    resamplers = [Resampler.of(c, method, units=own) for c, own in zip(both, units, strict=True)]

    def bounds(side: int, replicates: range) -> FloatArray:
        resampler, key, found = (
            resamplers[side],
            stream_key(seed, 0 if pair.dependent else side),
            [],
        )
        for batch in resampler.batches(replicates):
            _, worst, best = resampler.draw(key, batch, side)
            least = measure(worst)
            found.append([least, least if worst is best else measure(best)])
        return np.concatenate(found, axis=1)

    def run(replicates: range) -> Arrays:
        (a_worst, a_best), (b_worst, b_best) = bounds(0, replicates), bounds(1, replicates)
        lead = (a_worst + a_best) / 2 - (b_worst + b_best) / 2
        return sign * lead, ((a_best - a_worst) ** 2 + (b_best - b_worst) ** 2) / 4

    return run


PART = BootstrapComparison()
