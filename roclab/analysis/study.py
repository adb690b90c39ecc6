"""A study that has passed every check: its cases are selected and its models fitted."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy.special import expit

from roclab.analysis.models.results import FittedModel
from roclab.analysis.results import CaseSummary, Concern, Intake
from roclab.analysis.spec import Direction, Marker, Model, Spec
from roclab.arrays import FloatArray
from roclab.stats.curve.geometry import Curves
from roclab.stats.curve.influence import has_variance
from roclab.stats.curve.tally import Cases
from roclab.stats.models.cross_fit import cross_fitted
from roclab.tables import Label, Scale

Found = TypeVar("Found")
# What a design keeps for later: arrays, and anything that JSON can hold. Its names are stored.
Kept: TypeAlias = dict[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class CurveData:
    """All that one curve is made from."""

    name: str
    marker: str
    group: Label | None
    sample: str | None
    test: Marker | Model
    pointer: str  # to the test in the spec
    scale: Scale
    summary: CaseSummary
    cases: Cases
    derivation: Cases | None = None
    not_estimable: Concern | None = None
    model: FittedModel | None = None
    log_odds: bool = False  # whether the scores are, while thresholds are probabilities
    terms: FloatArray | None = None  # terms × cases, where a model is judged on its own rows
    labels: Kept = field(default_factory=dict)  # a design's own keys of the curve's result
    kept: Kept = field(default_factory=dict)
    # What parts have worked out from this curve and want again. No value may refer to the curve.
    memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def direction(self) -> Direction:
        return (isinstance(self.test, Marker) and self.test.direction) or "higher"

    @property
    def sign(self) -> int:
        """Turns a value into a score, and back."""
        return 1 if self.direction == "higher" else -1

    @property
    def is_probability(self) -> bool:
        return isinstance(self.test, Model) or self.test.probability

    @property
    def in_sample(self) -> bool:
        return self.terms is not None

    @property
    def choosing(self) -> Cases:
        """The cases on which cutoffs are chosen."""
        return self.derivation or self.cases

    @property
    def prevalence(self) -> float:
        tally = self.cases.tally
        return tally.positives / (tally.positives + tally.negatives)

    @property
    def geometry(self) -> Curves:
        """The curve in the form in which replicates come, for the figures that they share."""
        return Curves.of(self.cases.tally)

    @cached_property
    def has_variance(self) -> bool:
        return has_variance(self.cases)

    @cached_property
    def cross_fitted(self) -> Cases | None:
        """For a model on its own rows: the cases, each scored by a fit that left it out."""
        if self.terms is None:
            return None
        return replace(self.cases, scores=cross_fitted(self.cases, self.terms))

    def judged(self, figures: Callable[[Cases], Found]) -> Found:
        """Figures of the cases. A model's intervals widen to hold the cross-fitted ones too."""
        found = figures(self.cases)
        return _widened(found, figures(self.cross_fitted)) if self.cross_fitted else found

    def values(self, scores: FloatArray) -> FloatArray:
        return np.asarray(expit(scores)) if self.log_odds else self.sign * scores + 0.0

    def risks(self, cases: Cases) -> Cases:
        """The cases of a probability, with that as their scores."""
        return replace(cases, scores=self.values(cases.scores)) if self.log_odds else cases

    def display(self, score: float) -> Label:
        return self.scale.display(float(expit(score)) if self.log_odds else self.sign * score + 0.0)

    def display_all(self, scores: FloatArray) -> list[Label]:
        """Scores as the laboratory would write them."""
        values = self.values(scores).tolist()
        if self.scale.levels or self.scale.below or self.scale.above:
            return list(map(self.scale.display, values))
        return list(values)

    def shares_rows_with(self, other: "CurveData") -> bool:
        return (self.sample, self.group) == (other.sample, other.group)

    def outline(self) -> dict[str, Any]:
        """The keys of the curve's result that belong to no measure."""
        own = "name", "marker", "group", "sample", "direction", "scale", "model"
        keys = {name: getattr(self, name) for name in own}
        if self.cases.case_weights is not None and not self.not_estimable:
            keys["weighted_prevalence"] = self.prevalence
        return keys | self.labels | {"cases": self.summary, "estimable": not self.not_estimable}


@dataclass(frozen=True, eq=False)
class Study:
    spec: Spec  # without its data
    curves: tuple[CurveData, ...]
    inputs: tuple[Intake, ...]
    warnings: tuple[Concern, ...]
    digest: str
    seed: int | None
    kept: tuple[Kept, ...] = ()  # for each sample
    memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def estimable_curves(self) -> list[CurveData]:
        return [curve for curve in self.curves if not curve.not_estimable]


def _widened(found: Any, other: Any) -> Any:
    """The first figures, with each `ci` among them stretched over the other's."""
    if isinstance(found, tuple) and other is not None:
        return tuple(map(_widened, found, other))
    if not is_dataclass(found) or isinstance(found, type) or other is None:
        return found
    changes = {}
    for name in (member.name for member in fields(found)):
        own, others = getattr(found, name), getattr(other, name)
        if name == "ci" and own and others:
            ends = zip((min, max), own, others, strict=True)
            changes[name] = tuple(None if None in two else outer(two) for outer, *two in ends)
        else:
            changes[name] = _widened(own, others)
    return replace(found, **changes)
