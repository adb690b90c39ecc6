"""Venkatraman's permutation test of whether two whole curves are the same."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from roclab.analysis.comparisons.difference import about_pair
from roclab.analysis.comparisons.pairs import Pair, pairs
from roclab.analysis.comparisons.results import PairResult
from roclab.analysis.options import refusal
from roclab.analysis.parts import STEP_COST, Arrays, Comparison, Runner, Task, single_step
from roclab.analysis.results import Concern, StudyResult
from roclab.analysis.spec import Spec
from roclab.analysis.study import Study
from roclab.frozen import amended
from roclab.limits import Limits
from roclab.stats.comparisons.venkatraman import PairedPermuter, UnpairedPermuter, distance
from roclab.stats.resampling.generator import stream_key


class VenkatramanComparison(Comparison[PairResult]):
    def check_study(self, study: Study, limits: Limits) -> None:
        for pair in pairs(study) if _is_asked(study.spec) else ():
            if any(c.cases.case_weights is not None or c.cases.nuisance for c in pair):
                message = (
                    "The whole-curve test exchanges ranks, which weighted or adjusted cases do not "
                    'allow. Use "delong" or "bootstrap".'
                )
                raise refusal("/compare/method", message)
            if not pair.paired and any(curve.summary.clusters for curve in pair):
                message = (
                    'The unpaired whole-curve test treats rows as independent. Use "bootstrap".'
                )
                raise refusal("/compare/method", message)

    def is_asked(self, spec: Spec) -> bool:
        return _is_asked(spec)

    def tasks(self, pair: Pair, spec: Spec, seed: int) -> Iterator[Task]:
        if not pair.nesting:
            assert spec.resampling
            cost = (STEP_COST + 12 * pair.size) * (2 if pair.cross_fitted else 1)
            yield single_step(cost, _distance, pair)
            yield Task(spec.resampling.replicates, cost, partial(_permutations, pair, seed))

    def finish(
        self, found: PairResult, pair: Pair, spec: Spec, outputs: Sequence[Arrays]
    ) -> PairResult:
        [[statistic], [as_far]] = outputs
        if not len(as_far):
            return found
        # The data count as one more permutation, so that the p-value is never 0.
        p = (int(as_far.sum(axis=1).max()) + 1) / (as_far.shape[1] + 1)
        return amended(found, statistic=statistic.item(), p_value=p)

    def study_warnings(self, result: StudyResult) -> Iterator[Concern]:
        spec = result.spec
        for found in result.comparisons if _is_asked(spec) and spec.resampling else ():
            assert spec.resampling
            at_floor = found.p_value == 1 / (spec.resampling.replicates + 1)
            if at_floor and (found.p_adjusted or 0) > 1 - spec.confidence:
                message = "There are too few replicates for an adjusted p-value to be small."
                yield about_pair("too_few_replicates", message, found)

    def methods(self, result: StudyResult) -> Iterator[str]:
        plan = result.spec.resampling
        if plan and any(found.method == "venkatraman" for found in result.comparisons):
            yield (
                "Whole curves were compared by Venkatraman’s test, with "
                f"{plan.replicates:,} permutations."
            )


def _is_asked(spec: Spec) -> bool:
    return bool(spec.compare and spec.compare.method == "venkatraman")


def _distance(pair: Pair) -> list[float]:
    if not pair.is_testable():
        return [math.nan]
    a, b = pair.cases()
    return [distance(a.tally, b.tally, paired=pair.paired)]


def _permutations(pair: Pair, seed: int) -> Runner:
    """Gives whether each permutation lies as far apart as the data.

    A model's own scores flatter it, and its cross-fitted ones vary more than the test assumes. So
    both are tested, and the greater p-value stands.
    """
    if not pair.is_testable():
        return lambda _: [np.empty(0)]
    versions = [pair.cases()]
    if pair.cross_fitted:
        versions.append(pair.shared(pair.a.cases, pair.b.cases))
    # In the order of their names, so that their order in the spec changes nothing.
    ordered = (both if pair.a.name < pair.b.name else both[::-1] for both in versions)
    permuters = [
        PairedPermuter.of(a, b) if pair.paired else UnpairedPermuter(a.tally, b.tally)
        for a, b in ordered
    ]
    key = stream_key(seed)
    return lambda replicates: [np.stack([permuter.run(key, replicates) for permuter in permuters])]


PART = VenkatramanComparison()
