"""Planning a study: how many cases it needs, or what a given number achieves."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from annotated_types import Ge, Le

from roclab.analysis.options import Confidence, refusal
from roclab.stats.sample_size import ZTest, auc_width, proportion_width, size_for_proportion

Goal = Literal[
    "auc", "paired_aucs", "unpaired_aucs", "auc_width", "sensitivity_width", "specificity_width"
]
Expected = Annotated[float, Ge(0.001), Le(0.999)]

NEEDED: dict[Goal, set[str]] = {
    "auc": {"auc"},
    "paired_aucs": {"auc", "other_auc", "correlation"},
    "unpaired_aucs": {"auc", "other_auc"},
    "auc_width": {"auc"},
    "sensitivity_width": {"sensitivity"},
    "specificity_width": {"specificity"},
}


@dataclass(frozen=True, kw_only=True)
class PlanSpec:
    """Give `positives` to learn what they achieve; or `power` or `width` to learn the size."""

    goal: Annotated[Goal, "A test of one or two AUCs, or the width of an interval."]
    auc: Annotated[Expected | None, "The AUC that is expected."] = None
    null_auc: Annotated[Expected | None, "What a single AUC is tested against; 0.5 if absent."] = (
        None
    )
    other_auc: Annotated[Expected | None, "The AUC expected of the other test or sample."] = None
    correlation: Annotated[
        float | None, Ge(-0.999), Le(0.999), "Between two paired AUC estimates."
    ] = None
    sensitivity: Annotated[Expected | None, "The sensitivity that is expected."] = None
    specificity: Annotated[Expected | None, "The specificity that is expected."] = None
    ratio: Annotated[
        float | None, Ge(1e-4), Le(1e6), "Negative cases to each positive; 1 if absent."
    ] = None
    prevalence: Annotated[float | None, Ge(1e-6), Le(0.9999), "In place of `ratio`."] = None
    confidence: Confidence = 0.95
    sides: Annotated[int, Ge(1), Le(2), "Of the test, whose size is 1 − confidence."] = 2
    positives: Annotated[int | None, Ge(2), Le(10**9), "Positive cases, in each sample."] = None
    power: Annotated[float | None, Ge(0.5), Le(0.9999), "The power wanted of a test."] = None
    width: Annotated[float | None, Ge(1e-4), Le(1), "The whole width wanted of an interval."] = None

    def __post_init__(self) -> None:
        aim = "width" if self.goal.endswith("_width") else "power"
        if (self.positives is None) == (getattr(self, aim) is None):
            raise refusal(f"/{aim}", f'Give either "{aim}" or "positives".')
        if self.ratio and self.prevalence:
            raise refusal("/prevalence", 'Give either "ratio" or "prevalence".')
        allowed = NEEDED[self.goal] | {aim} | ({"null_auc"} if self.goal == "auc" else set())
        for key in sorted({"null_auc", "power", "width"}.union(*NEEDED.values())):
            given = getattr(self, key) is not None
            if given and key not in allowed:
                raise refusal(f"/{key}", f'The goal "{self.goal}" takes no "{key}".')
            if not given and key in NEEDED[self.goal]:
                raise refusal(f"/{key}", f'The goal "{self.goal}" needs "{key}".')
        if (
            aim == "power"
            and abs((self.auc or 0) - (self.other_auc or self.null_auc or 0.5)) < 1e-4
        ):
            raise refusal("/auc", "This AUC must differ from the one that it is tested against.")


@dataclass(frozen=True)
class Plan:
    """A size, rounded up, and what it achieves."""

    positives: Annotated[int, "In each sample."]
    negatives: Annotated[int, "In each sample."]
    total: Annotated[int, "Over both samples, for unpaired AUCs."]
    power: Annotated[float | None, "For a test."]
    width: Annotated[float | None, "For an interval."]
    method: Annotated[str, "The formula used, in words."]


def plan(spec: PlanSpec) -> Plan:
    ratio = (1 - spec.prevalence) / spec.prevalence if spec.prevalence else spec.ratio or 1.0
    achieved: Callable[[float, float], float]  # by so many positives and negatives
    if share := spec.sensitivity or spec.specificity:
        method = "Wilson's interval at the expected proportion"
        size = size_for_proportion(share, spec.width, spec.confidence) if spec.width else 0
        needed = size if spec.sensitivity else _whole(size) / ratio
        achieved = partial(_share_width, spec, share)
    elif spec.goal == "auc_width":
        method = "Obuchowski's binormal variance of the AUC"
        achieved = partial(_auc_width, spec)
        needed = (achieved(1, ratio) / spec.width) ** 2 if spec.width else 0
    else:
        method = "A z test with Obuchowski's binormal variance of the AUC"
        achieved = partial(_power, spec)
        needed = _test(spec, ratio).positives(_tail(spec), spec.power) if spec.power else 0

    positives = spec.positives or _whole(needed)
    negatives = _whole((spec.positives or needed) * ratio)
    total = (positives + negatives) * (2 if spec.goal == "unpaired_aucs" else 1)
    figure, is_width = achieved(positives, negatives), spec.goal.endswith("_width")
    return Plan(
        positives,
        negatives,
        total,
        None if is_width else figure,
        figure if is_width else None,
        method,
    )


def _whole(size: float) -> int:
    return max(math.ceil(size * (1 - 1e-12)), 2)


def _tail(spec: PlanSpec) -> float:
    return (1 - spec.confidence) / spec.sides


def _test(spec: PlanSpec, ratio: float) -> ZTest:
    assert spec.auc
    if spec.other_auc:
        return ZTest.of_two(spec.auc, spec.other_auc, ratio, spec.correlation or 0.0)
    return ZTest.of_one(spec.auc, spec.null_auc or 0.5, ratio)


def _power(spec: PlanSpec, positives: float, negatives: float) -> float:
    return _test(spec, negatives / positives).power(_tail(spec), positives)


def _auc_width(spec: PlanSpec, positives: float, negatives: float) -> float:
    assert spec.auc
    return auc_width(spec.auc, positives, negatives / positives, spec.confidence)


def _share_width(spec: PlanSpec, share: float, positives: float, negatives: float) -> float:
    return proportion_width(share, positives if spec.sensitivity else negatives, spec.confidence)
