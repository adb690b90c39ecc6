"""What a result says of one curve."""

from dataclasses import dataclass
from typing import Annotated, Literal

from roclab.analysis.cutoff_results import Cutoff, GreyZone, ResultInterval
from roclab.analysis.spec import Direction
from roclab.arrays import FloatArray
from roclab.stats.curve.auc import Auc
from roclab.stats.curve.binormal import Binormal
from roclab.stats.estimates import Estimate, Interval
from roclab.stats.models.calibration import Calibration
from roclab.stats.resampling.limits import BootstrapInterval
from roclab.tables import Label, Scale


@dataclass(frozen=True)
class Exclusion:
    """Cases left out for one reason. Those of neither class have no usable outcome."""

    reason: Annotated[
        str,
        "`missing_outcome`, `other_outcome`, `missing_cluster`, `outside_split`, `derivation`, "
        "`unseen_category`, or why there is no result: `missing`, `qns`, `hemolyzed` and the like.",
    ]
    count: Annotated[int, "How many in all."]
    positive: Annotated[int, "Of those, with the condition."]
    negative: Annotated[int, "Of those, without it."]


@dataclass(frozen=True)
class CaseSummary:
    """What was analysed, and what was not. Each case is counted once."""

    total: Annotated[int, "Cases of this group or sample."]
    analyzed: Annotated[int, "Those that the curve uses."]
    positive: Annotated[int, "Of those, with the condition."]
    negative: Annotated[int, "Of those, without it."]
    excluded: Annotated[int, "All the others."]
    exclusions: tuple[Exclusion, ...]
    censored: Annotated[int, "Analysed cases that are ranked as beyond a limit."]
    clusters: Annotated[int | None, "Subjects, where a subject has several rows."]


@dataclass(frozen=True)
class Points:
    """Parallel lists, from "nobody is positive" (threshold null) to "everybody is"."""

    threshold: Annotated[tuple[Label | None, ...], "Observed values, the most suspicious first."]
    sensitivity: Annotated[FloatArray, "At each threshold."]
    specificity: Annotated[FloatArray, "At each threshold."]
    total: Annotated[int, "How many points the whole curve has."]
    thinned: Annotated[bool, "Whether these are only some of them. No statistic uses the subset."]


@dataclass(frozen=True)
class Distribution:
    """Each class's observed values at some percentiles."""

    percentiles: Annotated[tuple[int, ...], "From 0, the least, to 100."]
    positive: Annotated[tuple[Label, ...], "Of cases with the condition."]
    negative: Annotated[tuple[Label, ...], "Of cases without it."]


@dataclass(frozen=True)
class Band:
    """Bootstrap limits of the sensitivity at each specificity."""

    specificity: Annotated[FloatArray, "0, 0.01, … 1."]
    sensitivity: Annotated[FloatArray, "The data's own, at each."]
    lower: Annotated[FloatArray, "Pointwise."]
    upper: Annotated[FloatArray, "Pointwise."]
    simultaneous_lower: Annotated[FloatArray | None, "For the whole curve at once."] = None
    simultaneous_upper: Annotated[FloatArray | None, "For the whole curve at once."] = None


@dataclass(frozen=True)
class PartialAuc:
    """The area over a range of specificity or sensitivity."""

    focus: Annotated[Literal["specificity", "sensitivity"], "What the bounds are of."]
    bounds: Annotated[tuple[float, ...], "Low and high."]
    estimate: Annotated[float, "At most the distance between the bounds."]
    standardized: Annotated[float | None, "McClish's: 0.5 is chance. Null below the diagonal."]
    ci: Annotated[Interval | None, "From the bootstrap."] = None
    standardized_ci: Annotated[Interval | None, "A limit below the diagonal is null."] = None


@dataclass(frozen=True)
class OperatingPoint:
    """Sensitivity at a stated specificity, or the reverse, read off the curve."""

    at: Annotated[float, "The value stated."]
    estimate: Annotated[float, "The value read off."]
    bootstrap: BootstrapInterval | None = None


@dataclass(frozen=True)
class PrecisionRecall:
    """Precision against recall, at each of `points` but the first."""

    average_precision: Estimate
    prevalence: Annotated[float, "The precision of a useless test."]
    recall: Annotated[FloatArray, "The sensitivity."]
    precision: Annotated[FloatArray, "The positive predictive value."]


@dataclass(frozen=True)
class Coefficient:
    """One term of the log odds."""

    term: Annotated[str, "`intercept`, a column, or `column=category`."]
    predictor: Annotated[str | None, "Its column; null for the intercept."]
    category: Annotated[Label | None, "The term is 1 for this category and 0 for others."]
    reference: Annotated[Label | None, "The predictor's category that has no term."]
    estimate: Annotated[float, "The change in log odds for one unit of the term."]
    se: Annotated[float | None, "Robust, with clusters."]
    ci: Interval | None
    p_value: Annotated[float | None, "Wald's."]
    odds_ratio: Estimate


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


@dataclass(frozen=True)
class Derivation:
    """The part on which cutoffs were chosen and the model was fitted."""

    positive: Annotated[int, "Its cases with the condition."]
    negative: Annotated[int, "Its cases without it."]
    auc: Auc


@dataclass(frozen=True, kw_only=True)
class Curve:
    """One marker or model in one group or sample. With a split, in its validation part."""

    name: Annotated[str, "Unique in the result."]
    marker: Annotated[str, "The name of the marker or model."]
    group: Annotated[Label | None, "Its label in the spec's `group` column."]
    sample: Annotated[str | None, "Its sample's name, with `samples`."]
    direction: Annotated[Direction, "Which values indicate the condition."]
    scale: Scale
    cases: CaseSummary
    estimable: Annotated[bool, "If false there are no figures, and a warning says why."]
    auc: Auc | None = None
    points: Points | None = None
    distribution: Distribution | None = None
    cutoffs: tuple[Cutoff, ...] = ()
    grey_zone: GreyZone | None = None
    intervals: Annotated[tuple[ResultInterval, ...], "The most suspicious first."] = ()
    band: Band | None = None
    partial_auc: PartialAuc | None = None
    sensitivity_at: tuple[OperatingPoint, ...] = ()
    specificity_at: tuple[OperatingPoint, ...] = ()
    precision_recall: PrecisionRecall | None = None
    calibration: Calibration | None = None
    smooth: Binormal | None = None
    model: FittedModel | None = None
    derivation: Derivation | None = None
