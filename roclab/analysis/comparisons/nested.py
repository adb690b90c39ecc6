"""The test of a model against one that it contains, fitted on the same rows."""

import math
from collections.abc import Iterator, Sequence

from roclab.analysis.comparisons.difference import about_pair
from roclab.analysis.comparisons.pairs import Pair
from roclab.analysis.comparisons.results import PairResult
from roclab.analysis.parts import STEP_COST, Arrays, Comparison, Task, single_step
from roclab.analysis.results import Concern, StudyResult
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray
from roclab.frozen import amended
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import chi_square_p_value, finite
from roclab.stats.models.nested import nested_test
from roclab.tables.spelling import name_key

METHODS = {
    "likelihood_ratio": "Nested models were compared by the likelihood-ratio test.",
    "score": "Nested models with few or clustered cases were compared by the score test.",
    "robust_wald": "Nested models were compared by a cluster-robust Wald test.",
}


class NestedComparison(Comparison[PairResult]):
    def is_asked(self, spec: Spec) -> bool:
        return any(sample.models for _, sample in spec.sources())

    def tasks(self, pair: Pair, spec: Spec, seed: int) -> Iterator[Task]:
        if nesting := pair.nesting:
            terms = len(nesting.b.terms) if nesting.b.terms is not None else 0
            cost = 500 * STEP_COST + pair.size * (200 + 20 * terms + terms**2)
            yield single_step(cost, _test, pair, nesting)

    def finish(
        self, found: PairResult, pair: Pair, spec: Spec, outputs: Sequence[Arrays]
    ) -> PairResult:
        by_score, statistic, df = outputs[0][0].tolist()
        return amended(
            found,
            method="score" if by_score else "likelihood_ratio",
            alternative="two_sided",
            statistic=finite(statistic),
            df=finite(df),
            p_value=finite(chi_square_p_value(statistic, df)),
        )

    def study_warnings(self, result: StudyResult) -> Iterator[Concern]:
        message = (
            "Where models are nested and fitted on the same rows, tests of their curves are "
            "invalid. The p-value tests whether the added predictors improve the model, and no "
            "interval, one-sided test, margin or omnibus test applies."
        )
        nested = (found for found in result.comparisons if found.method in METHODS)
        return (about_pair("nested_models", message, found) for found in nested)

    def methods(self, result: StudyResult) -> Iterator[str]:
        return (METHODS[found.method] for found in result.comparisons if found.method in METHODS)


def _test(pair: Pair, nesting: Pair) -> tuple[float, float, float]:
    if not pair.is_testable():
        return True, math.nan, math.nan
    shared = pair.cases()[0]
    smaller, larger = _terms(nesting.a, shared), _terms(nesting.b, shared)
    if not nesting.a.model and nesting.b.model:  # a marker is taken on the model's own scale
        for term, values in zip(nesting.b.model.coefficients[1:], larger, strict=True):
            if term.transform and name_key(term.predictor or "") == name_key(
                nesting.a.test.columns[0]
            ):
                smaller = values[None]
    method, statistic, df = nested_test(smaller, larger, shared)
    return method == "score", statistic, df


def _terms(curve: CurveData, shared: Cases) -> FloatArray:
    """A model's terms at the shared rows. A marker is the model with itself as the one term."""
    cases, terms = curve.cases, curve.terms
    if terms is None:
        is_finite = math.isfinite(cases.tally.scores[0]) and math.isfinite(cases.tally.scores[-1])
        terms = (cases.scores if is_finite else cases.ranks.astype(float))[None]
    return terms[:, cases.places_of(shared.rows)]


PART = NestedComparison()
