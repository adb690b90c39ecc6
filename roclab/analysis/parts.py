"""The three kinds of part that plug into the pipeline: designs, measures and comparisons.

A part holds all that is particular to it: its keys of the spec and of the result, its computation,
its warnings, its tables and its sentences. Every hook does nothing unless the part overrides it.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeAlias, TypeVar, cast, get_args

import numpy as np

from roclab.analysis.cohort.classes import Sides, outcome_sides
from roclab.analysis.cohort.cohort import Cohort, Selection
from roclab.analysis.cohort.source import CohortSource, Scored
from roclab.analysis.comparisons.pairs import Pair
from roclab.analysis.rates import Charge, CurveShape
from roclab.analysis.results import Concern, Curve
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData, Study
from roclab.arrays import FloatArray
from roclab.document.blocks import Content, Paragraph, Row
from roclab.limits import Limits
from roclab.stats.curve.geometry import Curves
from roclab.stats.curve.tally import Cut
from roclab.stats.resampling.limits import Replicated
from roclab.tables import Table

Options = TypeVar("Options", bound=Spec)
Figures = TypeVar("Figures", bound=Curve)
PairFigures = TypeVar("PairFigures")

Arrays: TypeAlias = Sequence[np.ndarray]
Runner: TypeAlias = Callable[[range], Arrays]
# A column of the batch summary: the path to its value in a curve's JSON, or a function of that.
SummaryColumn: TypeAlias = str | Callable[[Mapping[str, Any]], object]
# The hooks through which a part presents its figures. "findings" are of curves, pairs or studies.
Hook: TypeAlias = Literal["warnings", "findings", "main_rows", "main_content", "tables", "methods"]

HOOKS: tuple[Hook, ...] = get_args(Hook)
STEP_COST = 1200  # what a step costs however few its cases, in the units of `Task.cost`


class Task(NamedTuple):
    """Steps of a job that any process can do, in any split, with one result.

    `start` prepares the work, and gives a function from a range of steps to arrays. The arrays of
    all ranges are joined along their last axis, and handed to the part's `finish`.
    """

    steps: int
    cost: int  # of one step; the unit is about 1.5 ns, or one case drawn in one replicate
    start: Callable[[], Runner]
    kept: int = 1  # how many numbers a step leaves behind until the job ends


class Statistic(NamedTuple):
    """Figures that a measure wants from every bootstrap replicate."""

    of: Callable[[Curves], FloatArray]  # figures × replicates
    size: int = 1  # how many figures
    cuts: Callable[[], Iterable[Cut]] = tuple  # where it reads 2×2 tables
    whole: bool = False  # keep every replicate in order, not only those that can become a limit
    half_cases: bool = True


class Part:
    """What all kinds of part have in common."""

    # Dataclasses that each extend a document, such as `Spec`, `Marker`, `Curve` or `StudyResult`.
    keys: ClassVar[tuple[type, ...]] = ()
    section: ClassVar[str]  # of the report; also the lead of its paragraph of methods
    summary: ClassVar[Mapping[str, SummaryColumn]] = {}

    def check_spec(self, spec: Any) -> None:
        """Raise InputError for what is wrong with the spec alone."""

    def check_study(self, study: Study, limits: Limits) -> None:
        """Raise InputError for what is wrong with the spec for these curves."""

    def study_tasks(self, study: Study) -> Iterable[Task]:
        """A job's work on the study as a whole."""
        return ()

    def conclude(self, result: Any, study: Study, outputs: Sequence[Arrays]) -> Any:
        """Add what concerns several curves. `outputs` is empty outside a job."""
        return result

    def summary_rows(self, result: Mapping[str, Any]) -> Iterable[Mapping[str, Any]]:
        """Rows of the batch summary beyond the curves: from a result's JSON, in a curve's shape."""
        return ()

    def study_warnings(self, result: Any) -> Iterable[Concern]:
        return ()

    def overview(self, result: Any, names: Mapping[str, str]) -> Iterable[str]:
        """Sentences in place of the `findings`, if the curves or pairs are too many for those."""
        return ()

    def main_notes(self, result: Any) -> Iterable[str]:
        """Sentences below the main table that explain the part's `main_rows`."""
        return ()

    def main_content(self, result: Any) -> Content:
        """What else belongs on page 1: a figure, or a table whose rows are not curves."""
        return ()

    def study_findings(self, result: Any, names: Mapping[str, str]) -> Iterable[Paragraph]:
        """Paragraphs that follow those about each curve. `names` shortens the curves' names."""
        return ()

    def tables(self, result: Any) -> Content:
        """The part's tables and figures in its section of the report."""
        return ()

    def methods(self, result: Any) -> Iterable[str]:
        """Sentences that say how the part's figures in this result were made."""
        return ()


class CurvePart(Part):
    """A part that has something to say of each curve: a design or a measure."""

    def replaces(self, curve: Any, spec: Any) -> Mapping[Part, Collection[Hook]]:
        """The other parts' hooks that must say nothing of this curve, since this part speaks.

        A yes/no test gives `{auc.PART: HOOKS, cutoffs.PART: ["findings"]}`, and its own findings.
        Comparisons leave out a pair if they are replaced for both its curves.
        """
        return {}

    def findings(self, curve: Any, spec: Any) -> Iterable[str]:
        """Sentences for an estimable curve's paragraph of findings. Page 1 has room for few."""
        return ()

    def main_rows(self, curve: Any, spec: Any) -> Sequence[Row]:
        """The part's columns of the main table, in one row or several, for an estimable curve.

        The table has a row for each combination of the parts' rows.
        """
        return ()


class Design(CurvePart):
    """Turns a cohort into curves.

    One main design classifies a sample's rows and makes its curves. Others can join it, to weight
    the rows or to change their scores.
    """

    section = "Cases"
    is_main: ClassVar[bool] = True
    stands_alone: ClassVar[bool] = False  # whether it has no method for any design that joins it
    key: ClassVar[str] = ""  # the key of a sample that asks for it, as a JSON pointer

    def applies(self, sample: Any, spec: Any) -> bool:
        """Whether the spec asks for it in this sample. The last main design needs no asking."""
        return False

    def pointer_in(self, sample: Any) -> str:
        """Where the sample asks for it."""
        return self.key

    def cost(self, sample: Any, spec: Any, table: Table) -> Iterable[Charge]:
        """What the design will take, beyond its curves."""
        return ()

    def copies(self, sample: Any, spec: Any, table: Table) -> tuple[int, int]:
        """By how much it multiplies each test's curves, and the rows in them all."""
        return 1, 1

    def classify(self, source: CohortSource) -> Sides:
        """Which rows are positive, which negative, and which have no usable outcome."""
        assert source.sample.outcome
        return outcome_sides(source.table, source.sample.outcome, f"{source.pointer}/outcome")

    def weigh(self, source: CohortSource, cohort: Cohort) -> Cohort:
        """Change the cohort before it is divided into groups."""
        return cohort

    def rescore(self, source: CohortSource, scored: Scored) -> Scored:
        """Change one test's scores in one group."""
        return scored

    def curves(
        self, source: CohortSource, groups: Sequence[Selection]
    ) -> Iterable[tuple[CurveData, Selection]]:
        """The curves of the groups' eligible rows, each with the rows that it kept and lost."""
        return ((scored.curve(), scored.selection) for scored in source.scored(groups))


class Measure(CurvePart, Generic[Options, Figures]):
    """Turns one curve into figures."""

    def cost(self, shape: CurveShape, spec: Options) -> Iterable[Charge]:
        """What the figures will take, if that is more than a little."""
        return ()

    def check(self, data: CurveData, spec: Options) -> None:
        """Raise InputError if the spec does not suit this curve."""

    def estimate(self, data: CurveData, spec: Options) -> Mapping[str, Any]:
        """The values of the measure's own keys of a curve."""
        return {}

    def statistics(self, data: CurveData, spec: Options) -> Iterable[Statistic]:
        """What to compute in each replicate, if the spec asks for a bootstrap."""
        return ()

    def with_bootstrap(
        self, curve: Figures, data: CurveData, spec: Options, replicated: Sequence[Replicated]
    ) -> Figures:
        """Add intervals, from the replicates of each of the `statistics`."""
        return curve

    def tasks(self, data: CurveData, spec: Options, seed: int) -> Iterable[Task]:
        """Any other work of a job on this curve."""
        return ()

    def finish(
        self, curve: Figures, data: CurveData, spec: Options, outputs: Sequence[Arrays]
    ) -> Figures:
        """Add what the `tasks` found."""
        return curve

    def warnings(self, curve: Figures, data: CurveData, spec: Options) -> Iterable[Concern]:
        return ()


class Comparison(Part, Generic[PairFigures]):
    """Turns a pair of curves, or all of them, into a test."""

    section = "Comparisons"

    def pairs_of(self, result: Any) -> Sequence[PairFigures]:
        return cast(Sequence[PairFigures], result.comparisons)

    def is_asked(self, spec: Any) -> bool:
        """Whether it may have `tasks` for any pair, in a spec that has `compare`."""
        return True

    def cost(self, spec: Any) -> Iterable[Charge]:
        """What each pair will take. A charge's text is counted in names of curves."""
        return ()

    def tasks(self, pair: Pair, spec: Any, seed: int) -> Iterable[Task]:
        """The work on this pair, if the comparison applies to it."""
        return ()

    def finish(
        self, found: PairFigures, pair: Pair, spec: Any, outputs: Sequence[Arrays]
    ) -> PairFigures:
        """Add to the pair's entry what the `tasks` found."""
        return found

    def findings(self, found: PairFigures, result: Any) -> Iterable[str]:
        """Sentences for the pair's paragraph of findings."""
        return ()


def single_step(cost: int, compute: Callable[..., Sequence[float]], *arguments: object) -> Task:
    """A task whose one step gives a few numbers. A study may plan tens of thousands of these."""
    return Task(1, cost, partial(partial, _numbers, compute, arguments))


def _numbers(
    compute: Callable[..., Sequence[float]], arguments: Sequence[object], _: range
) -> Arrays:
    return [np.array(compute(*arguments), float)]
