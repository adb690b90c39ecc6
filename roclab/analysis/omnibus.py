"""The test that all AUCs of a family of curves are equal."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtrc

from roclab.analysis.comparison_results import Omnibus
from roclab.analysis.pairs import Pair, families
from roclab.analysis.study import CurveData, Study
from roclab.stats.comparisons.delong import chi_square_of_equality, covariance_matrix
from roclab.stats.curve.geometry import area
from roclab.stats.curve.influence import has_variance
from roclab.stats.curve.tally import Cases, shared_rows


def omnibus_tests(study: Study) -> list[Omnibus]:
    compare = study.spec.compare
    if not compare or compare.measure != "auc" or compare.method == "venkatraman":
        return []
    estimable = [curve for curve in study.curves if not curve.obstacle]
    return [_test(family) for family in families(estimable) if len(family) > 2]


def _test(family: Sequence[CurveData]) -> Omnibus:
    same_rows: dict[object, list[CurveData]] = defaultdict(list)
    for curve in family:
        same_rows[curve.sample, curve.group].append(curve)
    dependent: dict[object, list[Cases]] = defaultdict(list)
    n = 0
    for key, curves in same_rows.items():
        rows = shared_rows(*(curve.cases for curve in curves))
        complete = [curve.cases.within(rows) for curve in curves]
        n += complete[0].size
        dependent[key if complete[0].clusters is None else curves[0].sample] += complete

    names, cases = (
        tuple(curve.name for curve in family),
        [c for block in dependent.values() for c in block],
    )
    nested = any(Pair(*two).nesting for two in combinations(family, 2))
    if nested or not all(len(c.rows) and has_variance(c) for c in cases):
        return Omnibus(names, n)
    aucs = np.array([area(c.tally.tp, c.tally.fp) for c in cases])
    found = chi_square_of_equality(aucs, block_diag(*map(covariance_matrix, dependent.values())))
    if found is None:
        return Omnibus(names, n)
    statistic, df = found
    return Omnibus(names, n, statistic, df, float(chdtrc(df, statistic)) if df else 1.0)
