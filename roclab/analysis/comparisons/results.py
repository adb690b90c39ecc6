"""What a result says of a pair of curves. The comparisons add their own keys to this."""

from dataclasses import dataclass
from typing import Annotated, Literal

from roclab.analysis.options import ComparedMeasure
from roclab.stats.estimates import Alternative, Interval


@dataclass(frozen=True)
class Difference:
    """a minus b. The interval is two-sided, and not adjusted for the number of pairs."""

    estimate: Annotated[float | None, "Null if either has only one class."]
    se: Annotated[float | None, "DeLong's, or the replicates' standard deviation."] = None
    ci: Interval | None = None


@dataclass(frozen=True, kw_only=True)
class PairResult:
    """One pair of curves. Figures that the cases do not allow are null, with a warning."""

    a: Annotated[str, "A curve's name."]
    b: Annotated[str, "The other's: the reference, if there is one."]
    design: Annotated[Literal["paired", "unpaired"], "Paired when the curves share rows."]
    method: Annotated[
        Literal["delong", "bootstrap", "venkatraman", "likelihood_ratio", "score", "robust_wald"],
        "`likelihood_ratio` or `score` replaces the method asked for where one model is nested in "
        "the other. `robust_wald` occurs only in results stored by version 0.1.",
    ]
    measure: Annotated[ComparedMeasure, "What `difference` is of."]
    alternative: Annotated[Alternative, "Of a against b."]
    n: Annotated[int, "Cases complete for both if paired; else those of both samples."]
    cross_fitted: Annotated[
        bool, "Whether a model on its own rows is compared by its cross-fitted scores."
    ] = False
    auc_a: Annotated[float | None, "On the cases compared."] = None
    auc_b: Annotated[float | None, "On the cases compared."] = None
    value_a: Annotated[float | None, "The measure compared."] = None
    value_b: Annotated[float | None, "The measure compared."] = None
    difference: Difference = Difference(None)
    statistic: Annotated[float | None, "z, t, chi-square or Venkatraman's E."] = None
    df: Annotated[float | None, "Of t or chi-square."] = None
    p_value: Annotated[float | None, "Not adjusted."] = None
    p_adjusted: Annotated[float | None, "Holm's, over all pairs."] = None
