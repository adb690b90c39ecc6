"""What a caller asks for. The parts in the registry add their own keys to these."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, TypeAlias

from annotated_types import MaxLen, MinLen

from roclab.analysis.options import Bootstrap, Chance, Compare, Confidence, refusal
from roclab.stats.accuracy.proportions import ProportionMethod
from roclab.stats.accuracy.ranges import Inference
from roclab.tables import Label, Measurements, Reading, Table, TableOptions
from roclab.tables.options import ReadAs

Direction: TypeAlias = Literal["higher", "lower"]
Transform: TypeAlias = Literal["log", "log2", "log10", "sqrt"]
Name: TypeAlias = Annotated[str, MinLen(1), MaxLen(500)]
OneOrMore: TypeAlias = Label | Annotated[tuple[Label, ...], MinLen(1), MaxLen(1000)]
OWN_TO_A_SAMPLE = ("data", "dataset", "file", "outcome", "markers", "models")


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """The numbers from `min` to `max`, both included."""

    min: Annotated[float | None, "The lowest."] = None
    max: Annotated[float | None, "The highest."] = None

    def __post_init__(self) -> None:
        if self.min is None and self.max is None:
            raise refusal("", 'Give "min", "max" or both.')
        if self.min is not None and self.max is not None and self.min > self.max:
            raise refusal("/min", '"min" is above "max".')


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The reference standard."""

    column: Annotated[str, "Its column."]
    positive: Annotated[
        OneOrMore | Bounds | None,
        "The label, labels or range of numbers of those with the condition. It is required unless "
        "the study has several classes or stages.",
    ] = None
    negative: Annotated[
        OneOrMore | Bounds | None,
        "The same for those without it; any others are then excluded. It is needed if more than "
        "one label is left.",
    ] = None
    any: Annotated[
        bool, "A subject is positive if any of their rows is, as in a table of diagnoses."
    ] = False
    read_as: ReadAs = None

    def __post_init__(self) -> None:
        kinds = {isinstance(s, Bounds) for s in (self.positive, self.negative) if s is not None}
        if len(kinds) > 1:
            raise refusal(
                "/negative", 'Give "positive" and "negative" both as labels or as ranges.'
            )


@dataclass(frozen=True, kw_only=True)
class Marker(Reading):
    """A test or score to analyse."""

    direction: Annotated[
        Direction | None,
        "Which values indicate the condition. It is required but for a yes/no test.",
    ] = None
    name: Annotated[Name | None, "What results call it; by default its column."] = None
    probability: Annotated[bool, "Its values are predicted probabilities: add calibration."] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.direction is None and not self.is_yes_no:
            message = (
                'This key is required: give "higher" or "lower". For a yes/no test, give '
                '"positive" instead: the label of a positive result.'
            )
            raise refusal("/direction", message)
        if self.probability and (self.direction != "higher" or self.levels):
            message = 'A probability of the condition has the direction "higher", and no levels.'
            raise refusal("/probability", message)

    @property
    def is_yes_no(self) -> bool:
        return False

    def read(self, table: Table, pointer: str) -> tuple[Measurements, dict[str, Any]]:
        """Its results, and any keys of its curves that say how they were read."""
        results = table.measurements(self, pointer=f"{pointer}/column")
        return results.as_probabilities() if self.probability else results, {}

    @property
    def names(self) -> list[str]:
        """What other keys may call it by. Results use the first."""
        return [self.column] if self.name is None else [self.name, self.column]

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)


@dataclass(frozen=True, kw_only=True)
class Model:
    """A logistic regression, whose probability is analysed like a marker."""

    name: Annotated[Name, "What results call it."]
    predictors: Annotated[
        tuple[str, ...], MinLen(1), MaxLen(100), "Columns of numbers or of categories."
    ]
    categorical: Annotated[
        tuple[str, ...], MaxLen(100), "Predictors whose numbers are codes for categories."
    ] = ()
    reference: Annotated[
        dict[str, Label] | None,
        MaxLen(100),
        "For a categorical predictor, the category to compare with; by default the first.",
    ] = None
    transform: Annotated[
        dict[str, Transform] | None,
        MaxLen(100),
        "For a numeric predictor, the scale on which it enters. `log` is the natural logarithm.",
    ] = None

    def __post_init__(self) -> None:
        if len(set(self.predictors)) < len(self.predictors):
            raise refusal("/predictors", "A predictor is listed twice.")
        for key, columns in (
            ("categorical", self.categorical),
            ("reference", self.reference or ()),
            ("transform", self.transform or ()),
        ):
            for column in set(columns) - set(self.predictors):
                raise refusal(f"/{key}", f'"{column}" is not among the predictors.')

    @property
    def names(self) -> list[str]:
        return [self.name]

    @property
    def columns(self) -> tuple[str, ...]:
        return self.predictors


@dataclass(frozen=True, kw_only=True)
class Split:
    """Choose cutoffs and fit models on one part of the rows, and judge them on another."""

    column: Annotated[str, "The column that says which part a row is in."]
    derivation: Annotated[OneOrMore, "The label, or labels, of the rows to choose and fit on."]
    validation: Annotated[OneOrMore, "The label, or labels, of the rows to judge on."]


@dataclass(frozen=True, kw_only=True)
class Sample(TableOptions):
    """One table of participants, and the curves to draw from it."""

    name: Annotated[Name | None, "What results and reports call it."] = None
    outcome: Outcome | None = None
    markers: Annotated[tuple[Marker, ...], MaxLen(10_000), "One curve each."] = ()
    models: Annotated[tuple[Model, ...], MaxLen(100), "One curve each, after the markers."] = ()
    group: Annotated[
        str | Annotated[tuple[str, ...], MinLen(1), MaxLen(10)] | None,
        "A column whose labels each get their own curves; or several, for each combination.",
    ] = None
    count: Annotated[str | None, "A column that says how many cases a row stands for."] = None
    cluster: Annotated[str | None, "A column of subject ids, if a subject has several rows."] = None
    split: Split | None = None

    def __post_init__(self) -> None:
        if self.outcome is None:
            message = 'This key is required: {"column": …, "positive": the label of the condition}.'
            raise refusal("/outcome", message)
        if self.outcome.positive is None and self.needs_positive_label:
            message = "This key is required: the label of those with the condition."
            raise refusal("/outcome/positive", message)
        if self.needs_tests and not self.tests:
            raise refusal("/markers", 'Give at least one marker: [{"column": …, "direction": …}].')

    # A design's keys override these where the design has no use for what they ask.
    @property
    def needs_positive_label(self) -> bool:
        return True

    @property
    def needs_tests(self) -> bool:
        return True

    @property
    def has_simple_cases(self) -> bool:
        """Whether they are independent and count alike. Intervals then need only their tally."""
        return self.cluster is None

    @property
    def group_columns(self) -> tuple[str, ...]:
        return (self.group,) if isinstance(self.group, str) else self.group or ()

    @property
    def tests(self) -> list[Marker | Model]:
        return list(self.tests_by_pointer("").values())

    def tests_by_pointer(self, pointer: str) -> dict[str, Marker | Model]:
        """The tests, each under its place in the spec, given the sample's own."""
        kinds: dict[str, Sequence[Marker | Model]] = {
            "markers": self.markers,
            "models": self.models,
        }
        return {
            f"{pointer}/{key}/{i}": test
            for key, tests in kinds.items()
            for i, test in enumerate(tests)
        }

    def columns(self) -> list[str]:
        named = [
            *([self.outcome.column] if self.outcome else []),
            *(column for test in self.tests for column in test.columns),
            *([self.split.column] if self.split else []),
            *self.group_columns,
            *(column for column in (self.count, self.cluster) if column is not None),
            *(condition.column for condition in self.where),
        ]
        return list(dict.fromkeys(named))


@dataclass(frozen=True, kw_only=True)
class Spec(Sample):
    """A study: its data, and what to compute."""

    samples: Annotated[
        tuple[Sample, ...],
        MaxLen(1000),
        "Separate samples of participants, in place of `data`, `outcome` and `markers`. "
        "Other keys of a sample that are given at the top apply to each.",
    ] = ()
    condition: Annotated[
        str | None, MinLen(1), MaxLen(80), 'What reports call the condition, such as "sepsis".'
    ] = None
    comparator: Annotated[
        Literal["reference_standard", "other_method"],
        "What the outcome is. Against `other_method`, reports of yes/no tests speak of percent "
        "agreement, and not of sensitivity and specificity.",
    ] = "reference_standard"
    confidence: Confidence = 0.95
    proportion_interval: Annotated[
        ProportionMethod,
        "For sensitivity and the like. `modified_wilson` is Wilson's but for counts of 1 to 3, "
        "where the textbook's `wilson` covers too little.",
    ] = "modified_wilson"
    prevalence: Annotated[
        Chance | None, "For predictive values, precision and costs; by default the sample's."
    ] = None
    pre_test: Annotated[
        tuple[Chance, ...], MaxLen(20), "Give post-test probabilities from each of these."
    ] = ()
    bootstrap: Annotated[Bootstrap | None, "Needs a job."] = None
    compare: Annotated[Compare | None, "Needs a job."] = None

    def __post_init__(self) -> None:
        if not self.samples:
            super().__post_init__()
        for key in OWN_TO_A_SAMPLE:
            if self.samples and getattr(self, key) not in (None, ()):
                raise refusal(f"/{key}", f'With "samples", "{key}" belongs inside each sample.')

    @property
    def condition_name(self) -> str:
        return self.condition or "the condition"

    @property
    def is_agreement(self) -> bool:
        return self.comparator == "other_method"

    @property
    def needs_job(self) -> bool:
        return bool(self.bootstrap or self.compare)

    @property
    def resampling(self) -> Bootstrap | None:
        """The replicates and seed, if anything is resampled."""
        if self.compare and self.compare.method != "delong":
            return self.bootstrap or Bootstrap()
        return self.bootstrap

    @property
    def inference(self) -> Inference:
        return Inference(self.confidence, self.proportion_interval, self.prevalence)

    def sources(self) -> list[tuple[str, Sample]]:
        """Each sample with the pointer to it. A spec without `samples` is its own only one."""
        if not self.samples:
            return [("", self)]
        return [(f"/samples/{i}", self._completed(s, i)) for i, s in enumerate(self.samples)]

    def _completed(self, sample: Sample, index: int) -> Sample:
        inherited = {
            field.name: getattr(self, field.name)
            for field in fields(sample)
            if getattr(sample, field.name) in (None, ())
        }
        inherited["name"] = sample.name or f"sample {index + 1}"
        return replace(sample, **inherited)
