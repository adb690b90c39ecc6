"""A study that has passed every check: its cases are selected and its models fitted."""

from dataclasses import dataclass
from typing import Literal

from roclab.analysis.curve_results import CaseSummary, FittedModel
from roclab.analysis.options import CutoffRule
from roclab.analysis.results import Caveat, Intake
from roclab.analysis.spec import Direction, Spec
from roclab.arrays import FloatArray
from roclab.stats.curve.tally import Cases
from roclab.tables import Label, Scale


@dataclass(frozen=True)
class Threshold:
    """A threshold that the caller gave, and its place among the scores."""

    label: Label
    score: FloatArray  # of length one: it may be infinite, which JSON could not store


@dataclass(frozen=True)
class CurveRule:
    rule: CutoffRule
    role: Literal["rule_out", "rule_in"] | None = None
    fixed: Threshold | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class CurveData:
    """All that one curve is made from."""

    name: str
    marker: str
    group: Label | None
    sample: str | None
    direction: Direction
    scale: Scale
    summary: CaseSummary
    columns: tuple[str, ...]  # a marker's own, or a model's predictors
    cases: Cases
    derivation: Cases | None = None
    obstacle: Caveat | None = None  # why it cannot be estimated
    rules: tuple[CurveRule, ...] = ()
    bounds: tuple[Threshold, ...] = ()  # of intervals, the most suspicious first
    probability: bool = False
    model: FittedModel | None = None
    terms: FloatArray | None = None  # terms × cases, where a model is judged on its own rows

    @property
    def sign(self) -> int:
        """Turns a value into a score, and back."""
        return 1 if self.direction == "higher" else -1

    @property
    def choosing(self) -> Cases:
        """The cases on which cutoffs are chosen."""
        return self.derivation or self.cases

    def display(self, score: float) -> Label:
        return self.scale.display(self.sign * score + 0.0)

    def display_all(self, scores: FloatArray) -> list[Label]:
        values = self.sign * scores + 0.0
        if self.scale.levels or self.scale.below or self.scale.above:
            return [self.scale.display(value) for value in values.tolist()]
        return list(values.tolist())

    def shares_rows_with(self, other: "CurveData") -> bool:
        return (self.sample, self.group) == (other.sample, other.group)


@dataclass(frozen=True, eq=False)
class Study:
    spec: Spec  # without its data
    curves: tuple[CurveData, ...]
    inputs: tuple[Intake, ...]
    warnings: tuple[Caveat, ...]
    digest: str
    seed: int | None
