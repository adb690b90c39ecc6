"""Checking a spec against its tables, and selecting each curve's cases."""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from roclab.analysis.budget import require_affordable
from roclab.analysis.classes import label_not_found
from roclab.analysis.models import read_predictors, score
from roclab.analysis.pairs import require_comparable
from roclab.analysis.results import Caveat, Intake
from roclab.analysis.roster import Roster, Selection
from roclab.analysis.spec import Marker, Model, Sample, Spec
from roclab.analysis.study import CurveData, Study
from roclab.analysis.thresholds import names_of, require_known_markers, with_thresholds
from roclab.arrays import FloatArray
from roclab.errors import Fault, FaultCollector, InputError
from roclab.limits import Limits
from roclab.stats.curve.tally import Cases
from roclab.tables import Measurements, Scale, Table
from roclab.tables.stack import locating


def prepare(spec: Spec, tables: Sequence[Table], limits: Limits) -> Study:
    """Everything that can be wrong with a request is found here, before any work is queued."""
    require_known_markers(spec)
    builder = _build(spec, tables, limits)
    if all(curve.obstacle for curve in builder.curves):
        raise InputError(builder.obstacles[0][0], (fault for _, fault in builder.obstacles))

    seed = None
    if resampling := spec.resampling:
        seed = secrets.randbits(31) if resampling.seed is None else resampling.seed
    curves = tuple(builder.curves)
    study = Study(
        _without_data(spec),
        curves,
        tuple(builder.inputs),
        tuple(builder.warnings),
        _digest(curves),
        seed,
    )
    require_comparable(study, limits)
    require_affordable(study, limits)
    return study


def select_cases(spec: Spec, tables: Sequence[Table], limits: Limits) -> list["SampleCases"]:
    """Each sample's cases as `prepare` chooses them, even if no curve can be estimated."""
    require_known_markers(spec)
    return _build(spec, tables, limits).samples


@dataclass(frozen=True)
class SampleCases:
    """A sample's table and classes, and its curves with the rows that each of them lost."""

    name: str | None
    table: Table
    roster: Roster
    marker_columns: dict[str, str]  # by the marker's name
    curves: Sequence[tuple[CurveData, Selection]]


def _build(spec: Spec, tables: Sequence[Table], limits: Limits) -> "_Builder":
    faults, builder = FaultCollector(), _Builder(spec, limits)
    for (pointer, sample), table in zip(spec.sources(), tables, strict=True):
        with faults.collecting(), locating(table.filenames):
            builder.add_sample(table, sample, pointer)
    faults.raise_any()
    return builder


class _Builder:
    def __init__(self, spec: Spec, limits: Limits) -> None:
        self.spec, self.limits = spec, limits
        self.curves: list[CurveData] = []
        self.inputs: list[Intake] = []
        self.samples: list[SampleCases] = []
        self.warnings: list[Caveat] = []
        self.obstacles: list[tuple[str, Fault]] = []
        self._cells = 0

    def add_sample(self, table: Table, sample: Sample, pointer: str) -> None:
        tests = len(sample.tests)
        self._cells += table.row_count * tests
        self.limits.require("cells", self._cells, pointer=f"{pointer}/markers")
        self.limits.require("curves", len(self.curves) + tests, pointer=f"{pointer}/markers")
        name = None
        if self.spec.samples and sample.name:
            name = _unique(sample.name, [intake.sample for intake in self.inputs])

        faults, selections, curves, columns = FaultCollector(), [], [], {}
        with faults.collecting():
            roster = Roster.of(table, sample, pointer, self.limits)
            groups, ungrouped = roster.selections()
            self.limits.require(
                "curves", len(self.curves) + tests * len(groups), pointer=f"{pointer}/group"
            )
            selections = groups
        for index, marker in enumerate(sample.markers):
            place = self._place(marker, name, f"{pointer}/markers/{index}")
            columns[place.name] = marker.column
            with faults.collecting():
                results = table.measurements(marker, pointer=f"{place.pointer}/column")
                results = results.as_probabilities() if marker.probability else results
                for selection in selections:
                    usable = selection.with_results(results)
                    curves.append((_marker_curve(table, place, marker, results, usable), usable))
                    self._add(place, curves[-1][0])
        for index, model in enumerate(sample.models):
            place = self._place(model, name, f"{pointer}/models/{index}")
            with faults.collecting():
                for curve, usable in self._model_curves(table, sample, place, model, selections):
                    curves.append((curve, usable))
                    self._add(place, curve)
        faults.raise_any()
        total = ungrouped + sum(selection.total for selection in selections)
        self.inputs.append(Intake(name, total, ungrouped, table.set_aside, tuple(table.roles)))
        self.samples.append(SampleCases(name, table, roster, columns, curves))
        self.warnings += roster.warnings
        self.warnings += [label_not_found(*entry) for entry in table.unmatched_labels]

    def _place(self, test: Marker | Model, sample: str | None, pointer: str) -> "_Place":
        taken = [curve.marker for curve in self.curves if curve.sample == sample]
        return _Place(test, _unique(names_of(test)[0], taken), sample, pointer)

    def _model_curves(
        self,
        table: Table,
        sample: Sample,
        place: "_Place",
        model: Model,
        selections: list[Selection],
    ) -> Iterator[tuple[CurveData, Selection]]:
        predictors = read_predictors(table, sample, model, place.pointer)
        for selection in selections:
            scored = score(table, predictors, selection, self.spec.confidence, self.limits)
            self._cells += 0 if scored.terms is None else scored.terms.size
            self.limits.require("cells", self._cells, pointer=place.pointer)
            curve = place.curve(
                scored.selection,
                scored.scores,
                direction="higher",
                scale=Scale(),
                columns=model.predictors,
                probability=True,
                model=scored.model,
                terms=scored.terms,
                obstacle=scored.obstacle,
            )
            yield curve, scored.selection

    def _add(self, place: "_Place", curve: CurveData) -> None:
        name = _unique(curve.name, [other.name for other in self.curves])
        obstacle = curve.obstacle or _lacking_class(curve)
        if obstacle:
            message = f'"{name}" cannot be estimated. {obstacle.message}'
            column = place.test.column if isinstance(place.test, Marker) else None
            self.obstacles.append((obstacle.code, Fault(message, place.pointer, column)))
            self.curves.append(
                replace(curve, name=name, obstacle=Caveat(obstacle.code, message, name))
            )
        else:
            named = curve if name == curve.name else replace(curve, name=name)
            self.curves.append(with_thresholds(named, place.test, self.spec, place.pointer))


@dataclass(frozen=True)
class _Place:
    """A marker or model, and where it stands in the spec."""

    test: Marker | Model
    name: str
    sample: str | None
    pointer: str

    def curve(self, selection: Selection, scores: FloatArray, **details: Any) -> CurveData:
        cases, derivation, summary = selection.divide(scores, details["scale"])
        within = ", ".join(str(part) for part in (self.sample, selection.group) if part is not None)
        return CurveData(
            name=f"{self.name} ({within})" if within else self.name,
            marker=self.name,
            group=selection.group,
            sample=self.sample,
            summary=summary,
            cases=cases,
            derivation=derivation,
            **details,
        )


def _marker_curve(
    table: Table, place: _Place, marker: Marker, results: Measurements, selection: Selection
) -> CurveData:
    values, scale = results.rank(
        slice(None) if len(selection.rows) == table.row_count else selection.rows
    )
    if marker.probability and len(outside := np.flatnonzero((values < 0) | (values > 1))):
        message = "A probability is an exact number from 0 to 1. Divide percentages by 100."
        rows = (table.row_number(int(row), marker.column) for row in selection.rows[outside])
        faults = (
            Fault(message, f"{place.pointer}/probability", marker.column, row) for row in rows
        )
        raise InputError("not_a_probability", faults)
    return place.curve(
        selection,
        values if marker.direction == "higher" else -values,
        direction=marker.direction,
        scale=scale,
        columns=(marker.column,),
        probability=marker.probability,
    )


def _lacking_class(curve: CurveData) -> Caveat | None:
    parts: dict[str, Cases] = {"It has": curve.cases}
    if curve.derivation:
        parts = {
            "Its derivation part has": curve.derivation,
            "Its validation part has": curve.cases,
        }
    for subject, cases in parts.items():
        positive = cases.count(cases.positive)
        if positive in (0, cases.size):
            message = (
                f"{subject} {positive:,} positive and {cases.size - positive:,} negative cases "
                "with a result, and needs some of each."
            )
            return Caveat("one_class", message)
    return None


def _unique(name: str, taken: Sequence[str | None]) -> str:
    used, candidate, number = set(taken), name, 1
    while candidate in used:
        number += 1
        candidate = f"{name} #{number}"
    return candidate


def _without_data(spec: Spec) -> Spec:
    def emptied(sample: Sample) -> dict[str, Any]:
        long = sample.long
        if long and long.outcomes:
            long = replace(long, outcomes=replace(long.outcomes, data=None))
        return {"data": None, "long": long}

    samples = tuple(replace(sample, **emptied(sample)) for sample in spec.samples)
    return replace(spec, samples=samples, **emptied(spec))


def _digest(curves: Sequence[CurveData]) -> str:
    digest = hashlib.sha256()
    for curve in curves:
        limits = [limit and limit.label for limit in (curve.scale.below, curve.scale.above)]
        digest.update(repr((curve.scale.unit, curve.scale.levels, limits)).encode())
        for cases in filter(None, (curve.cases, curve.derivation)):
            digest.update(len(cases.rows).to_bytes(8, "little"))
            # Rows matter only for pairing, and only where some are left out.
            rows = cases.rows if curve.summary.excluded and len(curves) > 1 else None
            for array in (cases.scores, cases.positive, cases.counts, cases.clusters, rows):
                if array is not None:
                    digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
