"""Who is in a sample: each row's class, group, count, cluster and part. Nobody leaves uncounted."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from roclab.analysis.cohort.classes import FIRST, MISSING, OTHER, SECOND, Sides, split_sides
from roclab.analysis.cohort.groups import read_groups
from roclab.analysis.results import CaseSummary, Concern, Exclusion
from roclab.analysis.spec import Sample
from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.errors import Fault, FaultCollector, InputError
from roclab.limits import Limits
from roclab.stats.curve.influence import independent_units
from roclab.stats.curve.tally import Cases, Nuisance
from roclab.tables import Label, Labels, Measurements, Scale, Table
from roclab.tables.spelling import listed

Item = TypeVar("Item", bound=np.generic)

MOST_CASES = 100_000_000  # keeps every product of counts within 64 bits


@dataclass(frozen=True)
class Cohort:
    outcomes: Sides
    groups: Labels | None = None
    counts: IntArray | None = None
    clusters: IntArray | None = None
    parts: Sides | None = None
    case_weights: FloatArray | None = None
    left_out: Mapping[str, BoolArray] = field(default_factory=dict)  # by a design, and why
    nuisances: Mapping[Label | None, Nuisance] = field(default_factory=dict)  # of each group

    @classmethod
    def of(
        cls,
        table: Table,
        sample: Sample,
        pointer: str,
        limits: Limits,
        classify: Callable[[], Sides],
    ) -> "Cohort":
        faults = FaultCollector()
        groups = counts = clusters = parts = None
        with faults:
            outcomes = classify()
        with faults:
            if sample.group_columns:
                groups = read_groups(table, sample, f"{pointer}/group", limits)
        with faults:
            if sample.count is not None:
                counts = table.counts(sample.count, pointer=f"{pointer}/count")
        with faults:
            if sample.cluster is not None:
                clusters = table.identifiers(sample.cluster, pointer=f"{pointer}/cluster").codes
        with faults:
            if sample.split:
                parts = split_sides(table, sample.split, f"{pointer}/split")
        faults.raise_any()

        if counts is not None and counts.sum(dtype=float) > MOST_CASES:
            message = f"The counts add up to more than the limit of {MOST_CASES:,} cases."
            raise InputError("limit_exceeded", Fault(message, f"{pointer}/count", sample.count))
        if groups and not groups.names:
            columns = sample.group_columns
            message = f"No row has a label in {listed(columns)}, so none is in any group."
            raise InputError("no_groups", Fault(message, f"{pointer}/group", columns[0]))
        if clusters is not None and parts:
            _require_whole_clusters(table, sample, clusters, parts, pointer)
        return cls(outcomes, groups, counts, clusters, parts)

    @property
    def warnings(self) -> tuple[Concern, ...]:
        return self.outcomes.warnings + (self.parts.warnings if self.parts else ())

    def count(self, rows: IntArray) -> int:
        return len(rows) if self.counts is None else int(self.counts[rows].sum())

    def in_study(self) -> BoolArray:
        """The rows that only their outcome or their results can keep out of a curve."""
        kept = np.ones(len(self.outcomes.of_rows), bool)
        for numbers in (self.groups.codes if self.groups else None, self.clusters):
            if numbers is not None:
                kept &= numbers >= 0
        if self.counts is not None:
            kept &= self.counts > 0
        return kept & (self.parts.of_rows <= SECOND) if self.parts else kept

    def selections(self) -> tuple[list["Selection"], int]:
        """The eligible rows of each group, and how many cases have no group."""
        rows = np.arange(len(self.outcomes.of_rows))
        ungrouped = self.count(np.flatnonzero(self.groups.codes < 0)) if self.groups else 0
        return [self._eligible(*group) for group in self.groups_of(rows)], ungrouped

    def groups_of(self, rows: IntArray) -> list[tuple[Label | None, IntArray]]:
        """Each group with those of these rows that are in it."""
        if self.groups is None:
            return [(None, rows)]
        codes = self.groups.codes[rows] + 1
        order = np.argsort(codes.astype(np.min_scalar_type(len(self.groups.names))), kind="stable")
        sizes = np.bincount(codes, minlength=len(self.groups.names) + 1)
        members = np.split(rows[order], sizes.cumsum()[:-1])[1:]
        return list(zip(self.groups.names, members, strict=True))

    def _eligible(self, group: Label | None, rows: IntArray) -> "Selection":
        if self.counts is not None:
            rows = rows[self.counts[rows] > 0]
        nuisance = self.nuisances.get(group)
        selection = Selection(self, group, rows, self.count(rows), nuisance=nuisance)
        for reason, leaving in self.left_out.items():
            selection = selection.without(selection.of(leaving), reason)
        for side, reason in ((MISSING, "missing_outcome"), (OTHER, "other_outcome")):
            selection = selection.without(selection.of(self.outcomes.of_rows) == side, reason)
        if self.clusters is not None:
            selection = selection.without(selection.of(self.clusters) < 0, "missing_cluster")
        if self.parts:
            selection = selection.without(
                selection.of(self.parts.of_rows) > SECOND, "outside_split"
            )
        return selection


@dataclass(frozen=True)
class Selection:
    """The rows that a curve still has, and the count of those that it lost."""

    cohort: Cohort
    group: Label | None
    rows: IntArray
    total: int
    exclusions: dict[str, Exclusion] = field(default_factory=dict)
    lost: tuple[tuple[str, IntArray], ...] = ()  # the rows behind each reason
    nuisance: Nuisance | None = None

    def of(self, column: NDArray[Item]) -> NDArray[Item]:
        """A column of the table, at these rows."""
        return column if len(self.rows) == len(column) else column[self.rows]

    def without(self, leaving: BoolArray, reason: str) -> "Selection":
        if not leaving.any():
            return self
        return self._losing(leaving, [(reason, self.rows.compress(leaving))])

    def with_results(self, results: Measurements) -> "Selection":
        absent = ~self.of(results.present)
        if not absent.any():
            return self
        return self._losing(absent, results.absences(self.rows.compress(absent)).items())

    def under(self, cohort: Cohort) -> "Selection":
        """The same rows in a cohort with other classes, by which the lost ones are counted anew."""
        fresh = replace(self, cohort=cohort, exclusions={}, lost=())
        return fresh._losing(np.zeros(len(self.rows), bool), self.lost)

    def _losing(self, leaving: BoolArray, reasons: Iterable[tuple[str, IntArray]]) -> "Selection":
        exclusions, lost = dict(self.exclusions), tuple(reasons)
        for reason, rows in lost:
            sides, count = self.cohort.outcomes.of_rows[rows], self.cohort.count
            before = exclusions.get(reason, Exclusion(reason, 0, 0, 0))
            exclusions[reason] = Exclusion(
                reason,
                before.count + count(rows),
                before.positive + count(rows[sides == FIRST]),
                before.negative + count(rows[sides == SECOND]),
            )
        kept = self.rows.compress(~leaving)
        return replace(self, rows=kept, exclusions=exclusions, lost=self.lost + lost)

    def in_derivation(self) -> BoolArray | None:
        return np.equal(self.of(self.cohort.parts.of_rows), FIRST) if self.cohort.parts else None

    def cases(self, scores: FloatArray) -> Cases:
        counts, clusters = self.cohort.counts, self.cohort.clusters
        weights = self.cohort.case_weights
        return Cases(
            scores,
            self.of(self.cohort.outcomes.of_rows) == FIRST,
            self.rows,
            None if counts is None else self.of(counts),
            None if clusters is None else self.of(clusters),
            None if weights is None else self.of(weights),
            self.nuisance,
        )

    def divide(self, scores: FloatArray, scale: Scale) -> tuple[Cases, Cases | None, CaseSummary]:
        """The cases to judge on, those to choose on if they are others, and the count of all."""
        cases, derivation, judged = self.cases(scores), None, self
        if (early := self.in_derivation()) is not None:
            derivation, cases = (
                cases.take(np.flatnonzero(early)),
                cases.take(np.flatnonzero(~early)),
            )
            judged = self.without(early, "derivation")
            if self.nuisance and not np.isin(cases.rows, self.nuisance.rows).all():
                cases = replace(
                    cases, nuisance=None
                )  # what was fitted elsewhere is judged as it is
        positive = cases.count(cases.positive)
        is_censored = any(limit and limit.censored for limit in (scale.below, scale.above))
        summary = CaseSummary(
            total=self.total,
            analyzed=cases.size,
            positive=positive,
            negative=cases.size - positive,
            excluded=self.total - cases.size,
            exclusions=tuple(judged.exclusions[reason] for reason in sorted(judged.exclusions)),
            censored=cases.count(np.isinf(cases.scores)) if is_censored else 0,
            clusters=None if cases.clusters is None else independent_units(cases)[2],
        )
        return cases, derivation, summary


def _require_whole_clusters(
    table: Table, sample: Sample, clusters: IntArray, parts: Sides, pointer: str
) -> None:
    derived_from = clusters[(parts.of_rows == FIRST) & (clusters >= 0)]
    leaking = np.flatnonzero((parts.of_rows == SECOND) & np.isin(clusters, derived_from))
    if len(leaking) and sample.split:
        column = sample.split.column
        message = (
            "This row's subject is in both parts of the split, so the validation would not be "
            "independent. Put all rows of a subject in one part."
        )
        row = table.row_number(int(leaking[0]), column)
        raise InputError("cluster_in_both_parts", Fault(message, f"{pointer}/split", column, row))
