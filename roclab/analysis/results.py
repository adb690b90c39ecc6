"""The result of a study. JSON has no NaN or infinity, so what is undefined or unbounded is null."""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, NamedTuple

from typing_extensions import TypeVar

from roclab.analysis.comparisons.results import PairResult
from roclab.analysis.models.results import FittedModel
from roclab.analysis.spec import Direction, Spec
from roclab.document.wording import counted
from roclab.stats.resampling.bootstrap import BootstrapMethod
from roclab.tables import ColumnRole, Label, Scale, SetAside


@dataclass(frozen=True)
class Exclusion:
    """Cases left out for one reason. Those of neither class have no usable outcome."""

    reason: Annotated[
        str,
        "`missing_outcome`, `other_outcome`, `missing_cluster`, `outside_split`, `derivation`, "
        "`unseen_category`, `unverified`, `missing_stratum`, "
        "or why there is no result: `missing`, `qns`, `hemolyzed` and the like.",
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

    @property
    def derivation_count(self) -> int:
        """The cases that chose cutoffs and fitted models. They are among the `excluded`."""
        return sum(part.count for part in self.exclusions if part.reason == "derivation")

    def in_words(self, spec: Spec) -> str:
        """As in "60 cases with sepsis and 120 without"."""
        cases = counted(self.positive, "case")
        return f"{cases} with {spec.condition_name} and {self.negative:,} without"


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
    model: FittedModel | None = None
    weighted_prevalence: Annotated[
        float | None, "The positive cases' share of the weight. Null if cases are not weighted."
    ] = None

    @property
    def is_weighted(self) -> bool:
        return self.weighted_prevalence is not None

    @property
    def own_prevalence(self) -> float:
        """Among the cases of an estimable curve."""
        return self.weighted_prevalence or self.cases.positive / self.cases.analyzed


class Concern(NamedTuple):
    """A warning before it is merged with those that have the same code and message."""

    code: str
    message: str
    detail: str = ""  # a sentence about this instance alone
    curves: tuple[str, ...] = ()


@dataclass(frozen=True)
class AnalysisWarning:
    """Something that a reader of the figures should know."""

    code: Annotated[str, "Stable, for programs."]
    message: Annotated[str, "In plain words."]
    curve: Annotated[str | None, "The name of the curve that it concerns, if it is only one."] = (
        None
    )
    curves: Annotated[tuple[str, ...], "The names of all the curves that it concerns."] = ()


@dataclass(frozen=True)
class Intake:
    """What became of a sample's rows before any curve took its own."""

    sample: Annotated[str | None, "Its name, with `samples`."]
    total: Annotated[int, "Cases in the table."]
    without_group: Annotated[int, "Cases that are in no curve because their group is missing."]
    set_aside: Annotated[tuple[SetAside, ...], "Rows of the source that never became a case."]
    columns: Annotated[
        tuple[ColumnRole, ...], "The columns that gave subjects, times, units and the like."
    ] = ()


@dataclass(frozen=True)
class Provenance:
    """What it takes to get this result again."""

    software: Annotated[Literal["roclab"], "The program that made it."]
    version: Annotated[str, "That program's version."]
    input_sha256: Annotated[str, "Of the analysed values, whatever format they came in."]
    seed: Annotated[int | None, "Null if nothing is resampled."]
    spec: Annotated[Spec, "What was asked, with defaults filled in and without the data."]
    bootstrap_method: Annotated[BootstrapMethod | None, "Null if nothing is resampled."] = (
        "percentile"  # as in results stored by version 0.1, which lack the key
    )


AnyCurve = TypeVar("AnyCurve", bound=Curve, covariant=True, default=Any)


@dataclass(frozen=True, kw_only=True)
class StudyResult(Generic[AnyCurve]):
    """Everything that a study found."""

    curves: Annotated[
        tuple[AnyCurve, ...], "By marker, then by group in sorted order; models last."
    ]
    comparisons: Annotated[tuple[PairResult, ...], "Empty until a job has made them."]
    inputs: tuple[Intake, ...]
    warnings: tuple[AnalysisWarning, ...]
    provenance: Provenance

    @property
    def spec(self) -> Spec:
        return self.provenance.spec
