"""The test that all AUCs of a family of curves are equal."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated

import numpy as np
from scipy.linalg import block_diag

from roclab.analysis.comparisons.difference import Options, fitting_variance
from roclab.analysis.comparisons.pairs import Pair, families, on_shared_rows
from roclab.analysis.comparisons.results import PairResult
from roclab.analysis.parts import STEP_COST, Arrays, Comparison, Task, single_step
from roclab.analysis.results import Concern, StudyResult
from roclab.analysis.study import CurveData, Study
from roclab.document import cells
from roclab.document.blocks import Content, Draft
from roclab.document.wording import significant
from roclab.frozen import amended
from roclab.stats.clusters import subject_df
from roclab.stats.comparisons.delong import (
    auc_of,
    chi_square_of_equality,
    class_df,
    covariance_matrix,
    hotelling_p_value,
    is_lopsided,
)
from roclab.stats.curve.influence import has_variance
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import finite

MANY_CURVES = 5


@dataclass(frozen=True)
class Omnibus:
    """DeLong's test that several AUCs are all equal."""

    curves: Annotated[tuple[str, ...], "Their names."]
    n: Annotated[int, "Cases, complete for all curves that share rows."]
    statistic: Annotated[float | None, "Chi-square."] = None
    df: Annotated[int | None, "One less than the number of distinct curves."] = None
    p_value: Annotated[float | None, "Null, with a warning, if there is no valid test."] = None
    variance_df: Annotated[
        float | None,
        "Given where the covariances are too uncertain for the chi-square distribution. The "
        "p-value is then Hotelling's, on these degrees of freedom.",
    ] = None


@dataclass(frozen=True, kw_only=True)
class Figures(StudyResult):
    omnibus: Annotated[tuple[Omnibus, ...], "One for each family of three or more curves."] = ()


class OmnibusComparison(Comparison[PairResult]):
    keys = (Figures,)

    def study_tasks(self, study: Study) -> Iterator[Task]:
        assert isinstance(study.spec, Options)
        for family in _families(study):
            size = sum(curve.summary.analyzed for curve in family)
            cost = 20 * STEP_COST * len(family) + size * (10 + len(family) // 50)
            yield single_step(cost, _test, family, study.spec)

    def conclude(self, result: Figures, study: Study, outputs: Sequence[Arrays]) -> Figures:
        if not outputs:
            return result
        tests = []
        for family, [found] in zip(_families(study), outputs, strict=True):
            n, statistic, df, variance_df = found.tolist()
            test = Omnibus(tuple(curve.name for curve in family), int(n))
            if not math.isnan(statistic) and df <= variance_df:
                p = hotelling_p_value(statistic, df, variance_df) if df else 1.0
                uncertain = finite(variance_df)
                test = Omnibus(test.curves, test.n, statistic, int(df), p, uncertain)
            tests.append(test)
        return amended(result, omnibus=tuple(tests))

    def study_warnings(self, result: Figures) -> Iterator[Concern]:
        message = (
            "No omnibus test is given for curves that have too few complete cases, do not vary, "
            "or include nested models."
        )
        undefined = (test for test in result.omnibus if test.p_value is None)
        return (Concern("omnibus_undefined", message, curves=test.curves) for test in undefined)

    def tables(self, result: Figures) -> Content:
        rows = (
            {
                "Curves": "; ".join(test.curves),
                "Cases": cells.count(test.n),
                "χ²": cells.number(test.statistic, significant),
                "df": cells.count(test.df),
                "p": cells.p_value(test.p_value),
            }
            for test in result.omnibus
            if test.p_value is not None
        )
        yield Draft("Omnibus", "Tests that all AUCs are equal.", rows)

    def methods(self, result: Figures) -> Iterator[str]:
        if any(test.p_value is not None for test in result.omnibus):
            yield "Three or more AUCs were tested together by DeLong’s chi-square test."
        if any(test.variance_df for test in result.omnibus):
            yield "With many curves or few cases, its p-value is from Hotelling’s F."


def _families(study: Study) -> list[list[CurveData]]:
    compare = study.spec.compare
    if not compare or compare.measure != "auc" or compare.method == "venkatraman":
        return []
    return [family for family in families(study.estimable_curves) if len(family) > 2]


def _test(family: Sequence[CurveData], spec: Options) -> tuple[float, float, float, float]:
    same_rows: dict[object, list[CurveData]] = defaultdict(list)
    for curve in family:
        same_rows[curve.sample, curve.group].append(curve)
    dependent: dict[object, list[tuple[Cases, float]]] = defaultdict(list)
    n = 0
    for key, curves in same_rows.items():
        complete = on_shared_rows([curve.cross_fitted or curve.cases for curve in curves])
        n += complete[0].size
        fitting = [fitting_variance(curve, spec) for curve in curves]
        block = key if complete[0].clusters is None else curves[0].sample
        dependent[block] += zip(complete, fitting, strict=True)

    members = [member for block in dependent.values() for member in block]
    nested = any(Pair(*two).nesting for two in combinations(family, 2))
    if nested or not all(len(cases.rows) and has_variance(cases) for cases, _ in members):
        return n, math.nan, math.nan, math.nan
    aucs = np.array([auc_of(cases) for cases, _ in members])
    blocks = (covariance_matrix([cases for cases, _ in block]) for block in dependent.values())
    covariance = block_diag(*blocks) + np.diag([fitting for _, fitting in members])
    statistic, df = chi_square_of_equality(aucs, covariance) or (math.nan, math.nan)
    samples = [block[0][0] for block in dependent.values()]
    is_uncertain = df >= MANY_CURVES - 1 or any(map(is_lopsided, samples))
    by_subjects = sum(subject_df(cases) or math.inf for cases in samples)
    return n, statistic, df, min(class_df(samples) if is_uncertain else math.inf, by_subjects)


PART = OmnibusComparison()
