"""Planning a study: how many cases it needs, or what a given number achieves."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from annotated_types import Ge, Le

from roclab.analysis.options import Confidence, refusal
from roclab.stats.sample_size import (
    ZTest,
    auc_margin_power,
    auc_width,
    goal_power,
    least_size,
    paired_margin_power,
    proportion_width,
    size_for_goal,
    size_for_proportion,
)

Goal = Literal[
    "auc",
    "paired_aucs",
    "unpaired_aucs",
    "sensitivity",
    "specificity",
    "paired_sensitivities",
    "paired_specificities",
    "auc_width",
    "sensitivity_width",
    "specificity_width",
]
Expected = Annotated[float, Ge(0.001), Le(0.999)]

NEEDED: dict[Goal, set[str]] = {
    "auc": {"auc"},
    "paired_aucs": {"auc", "other_auc", "correlation"},
    "unpaired_aucs": {"auc", "other_auc"},
    "sensitivity": {"sensitivity", "performance_goal"},
    "specificity": {"specificity", "performance_goal"},
    "paired_sensitivities": {"sensitivity", "other_sensitivity", "discordance", "margin"},
    "paired_specificities": {"specificity", "other_specificity", "discordance", "margin"},
    "auc_width": {"auc"},
    "sensitivity_width": {"sensitivity"},
    "specificity_width": {"specificity"},
}
OPTIONAL: dict[Goal, str] = {
    "auc": "null_auc",
    "paired_aucs": "margin",
    "unpaired_aucs": "margin",
    "sensitivity": "proportion_interval",
    "specificity": "proportion_interval",
}
LEAST_GAP = 1e-3  # between what is expected and a goal or margin


@dataclass(frozen=True, kw_only=True)
class PlanSpec:
    """Give `positives` to learn what they achieve; or `power` or `width` to learn the size."""

    goal: Annotated[Goal, "A test of one or two AUCs or proportions, or an interval's width."]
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
    performance_goal: Annotated[
        Expected | None, "What the lower limit of the sensitivity or specificity must exceed."
    ] = None
    proportion_interval: Annotated[
        Literal["wilson", "clopper_pearson"] | None,
        "The interval that must exceed the goal; Wilson's if absent.",
    ] = None
    other_sensitivity: Annotated[Expected | None, "That expected of the other test."] = None
    other_specificity: Annotated[Expected | None, "That expected of the other test."] = None
    discordance: Annotated[
        Expected | None, "The share of that class in which the two tests disagree."
    ] = None
    margin: Annotated[
        Expected | None, "Plan to show that the test is no more than this below the other."
    ] = None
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
        allowed = NEEDED[self.goal] | {aim, OPTIONAL.get(self.goal)}
        for key in sorted({"power", "width"}.union(OPTIONAL.values(), *NEEDED.values())):
            given = getattr(self, key) is not None
            if given and key not in allowed:
                raise refusal(f"/{key}", f'The goal "{self.goal}" takes no "{key}".')
            if not given and key in NEEDED[self.goal]:
                raise refusal(f"/{key}", f'The goal "{self.goal}" needs "{key}".')
        if aim == "power":
            self._require_an_effect()

    @property
    def expected(self) -> tuple[float, float]:
        """The figure of the test, and that which it is held against."""
        other = self.other_auc or self.other_sensitivity or self.other_specificity
        own = self.auc or self.sensitivity or self.specificity or 0.0
        return own, other or self.performance_goal or self.null_auc or 0.5

    def _require_an_effect(self) -> None:
        own, other = self.expected
        if self.margin or self.performance_goal:
            if own - other + (self.margin or 0) < LEAST_GAP * 0.999:
                key = "margin" if self.margin else "performance_goal"
                message = f"No study can show this: the expected figure must clear the {key}."
                raise refusal(f"/{key}", message.replace("_", " "))
        elif abs(own - other) < 1e-4:
            raise refusal("/auc", "This AUC must differ from the one that it is tested against.")
        least, most = abs(own - other), min(own + other, 2 - own - other)
        if self.discordance and not least - 1e-9 <= self.discordance <= most + 1e-9:
            message = f"Two such tests disagree in between {least:.3g} and {most:.3g} of the cases."
            raise refusal("/discordance", message)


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
    if spec.sensitivity or spec.specificity:
        method, of_size, size = _for_proportion(spec)
        needed = size if spec.sensitivity else _whole(size) / ratio
        achieved = partial(_of_one_class, spec, of_size)
    elif spec.margin:
        method = "The test of non-inferiority, with the variance of AUCs whose classes are normal"
        achieved, needed = partial(_margin_power, spec), 0
        if spec.power:
            needed = least_size(lambda size: achieved(size, _whole(size * ratio)), spec.power)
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


def _margin_power(spec: PlanSpec, positives: float, negatives: float) -> float:
    assert spec.margin
    sizes = positives, negatives
    return auc_margin_power(spec.expected, spec.correlation or 0, spec.margin, _tail(spec), sizes)


def _for_proportion(spec: PlanSpec) -> tuple[str, Callable[[float], float], float]:
    """The method, what so many cases of the one class achieve, and how many are needed."""
    (share, other), tail = spec.expected, _tail(spec)
    if spec.performance_goal:
        kind = spec.proportion_interval or "wilson"
        name = "Wilson's" if kind == "wilson" else "Clopper and Pearson's"
        return (
            f"The exact chance that the lower limit of {name} interval exceeds the goal",
            lambda size: float(goal_power(share, other, size, tail, kind)),
            size_for_goal(share, other, tail, spec.power, kind) if spec.power else 0,
        )
    if spec.discordance and spec.margin:
        power = partial(paired_margin_power, share - other, spec.discordance, spec.margin, tail)
        method = "The exact chance that Bonett and Price's lower limit exceeds minus the margin"
        return method, power, least_size(power, spec.power) if spec.power else 0
    return (
        "Wilson's interval at the expected proportion",
        partial(proportion_width, share, confidence=spec.confidence),
        size_for_proportion(share, spec.width, spec.confidence) if spec.width else 0,
    )


def _of_one_class(
    spec: PlanSpec, of_size: Callable[[float], float], positives: float, negatives: float
) -> float:
    return of_size(positives if spec.sensitivity else negatives)
