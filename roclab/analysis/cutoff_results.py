"""What a result says of cutoffs and of intervals of the scale."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from roclab.analysis.options import CutoffMethod
from roclab.stats.accuracy.ranges import Accuracy
from roclab.stats.estimates import Estimate
from roclab.stats.resampling.limits import BootstrapInterval
from roclab.tables import Label

Operator: TypeAlias = Literal[">=", ">", "<=", "<"]
Role: TypeAlias = Literal["rule_out", "rule_in"]
Origin: TypeAlias = Literal["prespecified", "data", "derivation"]


@dataclass(frozen=True)
class PostTest:
    """The probability of the condition after a positive and after a negative result."""

    pre_test: Annotated[float, "The probability before the test."]
    after_positive: Estimate
    after_negative: Estimate


@dataclass(frozen=True)
class ThresholdInterval:
    """Percentile limits of a threshold that was chosen again in each replicate."""

    ci: Annotated[
        tuple[Label | None, ...], "Low and high; null if unbounded. Both null: no interval."
    ]


@dataclass(frozen=True)
class CutoffBootstrap:
    """Bootstrap intervals of a cutoff's threshold and measures."""

    threshold: ThresholdInterval
    sensitivity: BootstrapInterval
    specificity: BootstrapInterval
    youden: BootstrapInterval
    lr_positive: BootstrapInterval
    lr_negative: BootstrapInterval
    ppv: BootstrapInterval
    npv: BootstrapInterval


@dataclass(frozen=True)
class CorrectedAccuracy:
    """What to expect in new cases: each replicate's cutoff, judged on the cases it left out."""

    sensitivity: Annotated[float, "The mean over replicates."]
    specificity: Annotated[float, "The mean over replicates."]
    youden: Annotated[float, "Their sum, less 1."]


@dataclass(frozen=True, kw_only=True)
class Cutoff(Accuracy):
    """A decision rule, and how it does on the analysed cases."""

    method: Annotated[CutoffMethod, "As in the spec."]
    target: Annotated[float | None, "As in the spec."]
    cost_ratio: Annotated[float | None, "As in the spec."]
    role: Annotated[Role | None, "Set on the two cutoffs of a grey zone."]
    data_driven: Annotated[bool, "Whether the threshold was chosen from the data."]
    origin: Annotated[Origin, "`data` means from the very cases that it is judged on."]
    rule: Annotated[str, 'When a result is positive, such as "crp >= 12.5 mg/L".']
    threshold: Annotated[Label | None, "Null if the best rule calls nobody positive."]
    operator: Annotated[Operator, "How a positive result compares with the threshold."]
    midpoint: Annotated[float | None, "Halfway between the values on either side of the cutoff."]
    ties: Annotated[tuple[Label, ...], "Other thresholds that do as well; the first 1,000."]
    tie_count: Annotated[int, "How many such thresholds there are."]
    prevalence: Annotated[float, "That of the predictive values."]
    prevalence_source: Annotated[Literal["stated", "sample"], "Where `prevalence` is from."]
    post_test: tuple[PostTest, ...]
    derivation: Annotated[Accuracy | None, "How it did in the derivation part."]
    bootstrap: CutoffBootstrap | None = None
    optimism_corrected: CorrectedAccuracy | None = None


@dataclass(frozen=True)
class ResultInterval:
    """The cases whose results lie in one interval of the scale."""

    label: Annotated[str, 'Such as ">= 5 and < 10".']
    positive: Annotated[int, "Cases with the condition."]
    negative: Annotated[int, "Cases without it."]
    share: Annotated[Estimate, "Of all analysed cases."]
    likelihood_ratio: Estimate
    probability: Annotated[Estimate, "Of the condition, at the stated or the sample's prevalence."]
    post_test: Annotated[tuple[Estimate, ...], "Likewise, from each of the spec's `pre_test`."]


@dataclass(frozen=True)
class GreyZone:
    """The three zones that a rule-in and a rule-out cutoff make. Both are among the cutoffs."""

    ruled_in: ResultInterval
    grey: Annotated[
        ResultInterval | None,
        "Null if the cutoffs meet or overlap: the rule-out one then meets both targets alone.",
    ]
    ruled_out: ResultInterval
