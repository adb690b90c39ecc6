"""What a result says of cutoffs."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from roclab.analysis.measures.cutoffs.options import CutoffMethod
from roclab.analysis.results import Curve
from roclab.stats.accuracy.ranges import Accuracy
from roclab.stats.estimates import Estimate
from roclab.stats.resampling.limits import BootstrapInterval
from roclab.tables import Label

Operator: TypeAlias = Literal[">=", ">", "<=", "<"]
GreyZoneRole: TypeAlias = Literal["rule_out", "rule_in"]
Origin: TypeAlias = Literal["prespecified", "data", "derivation"]


@dataclass(frozen=True)
class PostTest:
    """The probability of the condition after a positive and after a negative result."""

    pre_test: Annotated[float, "The probability before the test."]
    after_positive: Estimate
    after_negative: Estimate


@dataclass(frozen=True)
class ThresholdInterval:
    """Limits of the threshold that the same rule would choose in the whole population."""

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
    """What to expect of this cutoff in new cases."""

    sensitivity: Annotated[float, "The cutoff's own, less the optimism."]
    specificity: Annotated[float, "Likewise."]
    youden: Annotated[float, "Their sum, less 1."]
    method: Annotated[
        Literal["harrell", "out_of_bag"], "The second occurs only in results stored by version 0.1."
    ] = "out_of_bag"


@dataclass(frozen=True, kw_only=True)
class Cutoff(Accuracy):
    """A decision rule, and how it does on the analysed cases."""

    method: Annotated[CutoffMethod, "As in the spec."]
    target: Annotated[float | None, "As in the spec."]
    cost_ratio: Annotated[float | None, "As in the spec."]
    role: Annotated[GreyZoneRole | None, "Set on the two cutoffs of a grey zone."]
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
    allows_for_choice: Annotated[
        bool, "Whether the intervals are widened because these cases chose the cutoff."
    ] = False
    rounded_threshold: Annotated[
        Label | None,
        "The threshold with the fewest digits that gives the same 2×2 tables. A fixed one stays "
        "as it is. Null in results stored by version 0.1.",
    ] = None
    rounded_rule: Annotated[str | None, "The `rule` with that threshold."] = None
    bootstrap: CutoffBootstrap | None = None
    optimism_corrected: CorrectedAccuracy | None = None


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    cutoffs: tuple[Cutoff, ...] = ()
