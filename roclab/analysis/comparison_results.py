"""What a result says of differences between curves."""

from dataclasses import dataclass
from typing import Annotated, Literal

from roclab.analysis.options import Measure
from roclab.stats.comparisons.mcnemar import McNemar
from roclab.stats.estimates import Alternative, Interval


@dataclass(frozen=True)
class Difference:
    """a minus b. The interval is two-sided, and not adjusted for the number of pairs."""

    estimate: Annotated[float | None, "Null if either has only one class."]
    se: Annotated[float | None, "DeLong's, or the replicates' standard deviation."] = None
    ci: Interval | None = None


@dataclass(frozen=True)
class NonInferiority:
    """The one-sided test that a is no more than the margin below b."""

    margin: Annotated[float, "As in the spec."]
    p_value: Annotated[float, "Not adjusted."]
    p_adjusted: Annotated[float | None, "Holm's, over all pairs."]
    non_inferior: Annotated[bool, "Whether the difference's lower limit is above −margin."]


@dataclass(frozen=True)
class CutoffComparison:
    """Two tests at cutoffs that were not chosen on these cases."""

    rule_a: Annotated[str, "The rule of a's cutoff."]
    rule_b: Annotated[str, "The rule of b's cutoff."]
    sensitivity: McNemar
    specificity: McNemar


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One pair of curves. Figures that the cases do not allow are null, with a warning."""

    a: Annotated[str, "A curve's name."]
    b: Annotated[str, "The other's: the reference, if there is one."]
    design: Annotated[Literal["paired", "unpaired"], "Paired when the curves share rows."]
    method: Annotated[
        Literal["delong", "bootstrap", "venkatraman", "likelihood_ratio", "robust_wald"],
        "The last two replace the method asked for where one model is nested in the other.",
    ]
    measure: Annotated[Measure, "What `difference` is of."]
    alternative: Annotated[Alternative, "Of a against b."]
    n: Annotated[int, "Cases complete for both if paired; else those of both samples."]
    auc_a: Annotated[float | None, "On the cases compared."] = None
    auc_b: Annotated[float | None, "On the cases compared."] = None
    value_a: Annotated[float | None, "The measure compared."] = None
    value_b: Annotated[float | None, "The measure compared."] = None
    difference: Difference = Difference(None)
    statistic: Annotated[float | None, "z, t, chi-square or Venkatraman's E."] = None
    df: Annotated[float | None, "Of t or chi-square."] = None
    p_value: Annotated[float | None, "Not adjusted."] = None
    p_adjusted: Annotated[float | None, "Holm's, over all pairs."] = None
    curves_cross: Annotated[bool, "Whether each curve clearly leads somewhere."] = False
    non_inferiority: NonInferiority | None = None
    mcnemar: tuple[CutoffComparison, ...] = ()


@dataclass(frozen=True)
class Omnibus:
    """DeLong's test that several AUCs are all equal."""

    curves: Annotated[tuple[str, ...], "Their names."]
    n: Annotated[int, "Cases, complete for all curves that share rows."]
    statistic: Annotated[float | None, "Chi-square."] = None
    df: Annotated[int | None, "One less than the number of distinct curves."] = None
    p_value: Annotated[float | None, "Null, with a warning, if there is no valid test."] = None
