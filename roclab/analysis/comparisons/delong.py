"""DeLong's test of the difference between two AUCs."""

import math
from collections.abc import Iterator, Sequence

from roclab.analysis.comparisons.difference import Options, fitting_variance, layouts, tested
from roclab.analysis.comparisons.pairs import Pair
from roclab.analysis.comparisons.results import PairResult
from roclab.analysis.parts import STEP_COST, Arrays, Comparison, Task, single_step
from roclab.analysis.results import StudyResult
from roclab.frozen import amended
from roclab.stats.clusters import subject_df
from roclab.stats.comparisons.delong import (
    auc_variance,
    class_df,
    difference_variance,
    is_lopsided,
    unseen_reach,
    welch_df,
)
from roclab.stats.estimates import critical_value, finite

METHODS = {
    "paired": "Curves from the same cases were compared by DeLong’s test.",
    "unpaired": "Curves from different cases were compared by DeLong’s test, with Student’s t on "
    "Welch’s degrees of freedom.",
    "clustered": "Groups were compared by DeLong’s test, allowing for the subjects that they "
    "share, with Student’s t on Welch’s degrees of freedom.",
}


class DeLongComparison(Comparison[PairResult]):
    def is_asked(self, spec: Options) -> bool:
        return bool(spec.compare and spec.compare.method == "delong")

    def tasks(self, pair: Pair, spec: Options, seed: int) -> Iterator[Task]:
        if not pair.nesting:
            yield single_step(20 * STEP_COST + 2 * pair.size, _variance, pair, spec)

    def finish(
        self, found: PairResult, pair: Pair, spec: Options, outputs: Sequence[Arrays]
    ) -> PairResult:
        variance, df, unseen = outputs[0][0].tolist()
        if (lead := found.difference.estimate) is None or math.isnan(variance):
            return found
        found, se = amended(found, df=finite(df)), math.sqrt(variance)
        reach = critical_value(spec.confidence, found.df) * se
        # A limit that excludes 0 stays, so that the interval agrees with the test.
        wider = math.hypot(reach, unseen)
        low, high = (
            lead - (reach if lead > reach else wider),
            lead + (reach if -lead > reach else wider),
        )
        return tested(found, se, low, high)

    def methods(self, result: StudyResult) -> Iterator[str]:
        layout = layouts(result)
        for found in result.comparisons:
            if found.method == "delong":
                yield METHODS[layout(found)]
                if found.design == "paired" and found.df:
                    yield "Where a few cases made up most of the variance, it used Student’s t."
                if _is_widened(found, result.spec.confidence):
                    yield (
                        "Where a curve was nearly perfect, the difference’s interval allows for "
                        "half a case of each class that the sample may have missed."
                    )


def _is_widened(found: PairResult, confidence: float) -> bool:
    (low, high), se = found.difference.ci or (0, 0), found.difference.se or 0
    return (high or 0) - (low or 0) > 2 * critical_value(confidence, found.df) * se + 1e-12


def _variance(pair: Pair, spec: Options) -> tuple[float, float, float]:
    """That of the difference, the degrees of freedom of a t test, and the `unseen_reach`."""
    if not pair.is_testable():
        return math.nan, math.nan, math.nan
    a, b = pair.cases()
    fitting = sum(fitting_variance(curve, spec) for curve in pair)
    if pair.paired:
        df = class_df([a]) if is_lopsided(a) else subject_df(a)
        return difference_variance(a, b) + fitting, df or math.nan, unseen_reach([a, b])
    apart = auc_variance(a), auc_variance(b)
    variance = difference_variance(a, b) if pair.dependent else sum(apart)
    df = class_df([a, b]) if is_lopsided(a) or is_lopsided(b) else welch_df(a, b, *apart)
    return variance + fitting, df or math.nan, unseen_reach([a, b])


PART = DeLongComparison()
