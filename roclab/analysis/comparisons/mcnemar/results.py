"""What a result says of two curves at cutoffs that were not chosen on their cases."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

from roclab.analysis.comparisons import non_inferiority
from roclab.stats.comparisons.mcnemar import McNemar
from roclab.stats.estimates import Estimate

Value: TypeAlias = Annotated[float | None, "On the cases compared; null if undefined or infinite."]
PValue: TypeAlias = Annotated[
    float | None, 'Not adjusted. The alternative "greater" is that a does better.'
]


@dataclass(frozen=True)
class MeasureDifference:
    """Two tests' shares, such as their positive predictive values."""

    a: Value
    b: Value
    difference: Annotated[Estimate, "a minus b."]
    p_value: PValue


@dataclass(frozen=True)
class MeasureRatio:
    """Two tests' likelihood ratios."""

    a: Value
    b: Value
    ratio: Annotated[Estimate, "a over b."]
    p_value: PValue


@dataclass(frozen=True)
class CutoffComparison:
    """Two tests in the same cases. Results stored by version 0.1 lack the last four measures."""

    rule_a: Annotated[str, "The rule of a's cutoff."]
    rule_b: Annotated[str, "The rule of b's cutoff."]
    sensitivity: McNemar
    specificity: McNemar
    ppv: Annotated[MeasureDifference | None, "With Leisenring's generalized score test."] = None
    npv: Annotated[MeasureDifference | None, "Likewise."] = None
    lr_positive: Annotated[MeasureRatio | None, "Its test is that of `ppv`."] = None
    lr_negative: Annotated[MeasureRatio | None, "Its test is that of `npv`."] = None


@dataclass(frozen=True)
class UnpairedCutoffs:
    """Two tests, or one test in two groups, in separate cases."""

    rule_a: Annotated[str, "The rule of a's cutoff."]
    rule_b: Annotated[str, "The rule of b's cutoff."]
    sensitivity: MeasureDifference
    specificity: MeasureDifference
    lr_positive: MeasureRatio
    lr_negative: MeasureRatio


@dataclass(frozen=True, kw_only=True)
class Figures(non_inferiority.Figures):
    mcnemar: tuple[CutoffComparison, ...] = ()
    unpaired_cutoffs: tuple[UnpairedCutoffs, ...] = ()

    @property
    def at_cutoffs(self) -> tuple[CutoffComparison | UnpairedCutoffs, ...]:
        return self.mcnemar or self.unpaired_cutoffs
