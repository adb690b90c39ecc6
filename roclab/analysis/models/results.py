"""What a result says of a fitted model."""

from dataclasses import dataclass
from typing import Annotated

from roclab.analysis.spec import Transform
from roclab.stats.estimates import Estimate, Interval
from roclab.tables import Label


@dataclass(frozen=True)
class Coefficient:
    """One term of the log odds."""

    term: Annotated[str, "`intercept`, a column, `log(column)` or `column=category`."]
    predictor: Annotated[str | None, "Its column; null for the intercept."]
    category: Annotated[Label | None, "The term is 1 for this category and 0 for others."]
    reference: Annotated[Label | None, "The predictor's category that has no term."]
    estimate: Annotated[float, "The change in log odds for one unit of the term."]
    se: Annotated[float | None, "Robust, with clusters."]
    ci: Interval | None
    p_value: Annotated[float | None, "Wald's."]
    odds_ratio: Estimate
    transform: Annotated[Transform | None, "The function of its column that the term is."] = None


@dataclass(frozen=True)
class CorrectedAuc:
    """The AUC to expect in new cases, by Harrell's bootstrap."""

    estimate: Annotated[float, "The in-sample AUC less the optimism."]
    optimism: Annotated[float, "What was taken off the in-sample AUC."]
    replicates: Annotated[int, "Those in which the model could be fitted."]


@dataclass(frozen=True)
class FittedModel:
    """The probability is 1 / (1 + exp(−sum of each coefficient times its term))."""

    coefficients: Annotated[tuple[Coefficient, ...], "The intercept first."]
    log_likelihood: Annotated[float, "On the rows that it was fitted on."]
    in_sample: Annotated[bool, "Whether the curve is drawn from the rows that it was fitted on."]
    optimism_corrected_auc: CorrectedAuc | None = None
    cross_fitted: Annotated[
        bool, "Whether the curve's intervals and comparisons use cross-fitted scores."
    ] = False
