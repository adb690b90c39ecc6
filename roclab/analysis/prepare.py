"""From a spec and its tables to a study: the cohort is selected, and a design makes its curves."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from roclab.analysis.budget import require_affordable
from roclab.analysis.cohort.classes import label_not_found
from roclab.analysis.cohort.cohort import Cohort, Selection
from roclab.analysis.cohort.source import CohortSource, unique
from roclab.analysis.registry import MEASURES, PARTS, designs_of, with_hook
from roclab.analysis.results import Concern, Intake
from roclab.analysis.spec import Marker, Sample, Spec
from roclab.analysis.study import CurveData, Kept, Study
from roclab.errors import Fault, FaultCollector, InputError
from roclab.frozen import amended
from roclab.limits import Limits
from roclab.stats.curve.tally import Cases
from roclab.tables import Table
from roclab.tables.stack import locating


@dataclass(frozen=True)
class SampleCases:
    """A sample's table and cohort, and its curves with the rows that each of them lost."""

    intake: Intake
    table: Table
    cohort: Cohort
    curves: Sequence[tuple[CurveData, Selection]]
    kept: Kept


def prepare(spec: Spec, tables: Sequence[Table], limits: Limits) -> Study:
    """Everything that can be wrong with a request is found here, before any work is queued."""
    samples = select_cases(spec, tables, limits)
    curves = tuple(curve for sample in samples for curve, _ in sample.curves)
    reasons = [(curve, curve.not_estimable) for curve in curves if curve.not_estimable]
    if curves and len(reasons) == len(curves):
        raise InputError(reasons[0][1].code, (_fault(*reason) for reason in reasons))

    seed = None
    if resampling := spec.resampling:
        seed = secrets.randbits(31) if resampling.seed is None else resampling.seed
    warnings: list[Concern] = []
    for sample in samples:
        warnings += sample.cohort.warnings
        warnings += [label_not_found(*entry) for entry in sample.table.unmatched_labels]
    inputs, kept = zip(*((sample.intake, sample.kept) for sample in samples), strict=True)
    digest = _digest(curves, [*kept, *(curve.kept for curve in curves)])
    study = Study(_without_data(spec), curves, inputs, tuple(warnings), digest, seed, kept)
    for part in with_hook(PARTS, "check_study"):
        part.check_study(study, limits)
    require_affordable(study, limits)
    return study


def select_cases(spec: Spec, tables: Sequence[Table], limits: Limits) -> list[SampleCases]:
    """Each sample's cases, even if no curve can be estimated from them."""
    for part in with_hook(PARTS, "check_spec"):
        part.check_spec(spec)
    faults, builder = FaultCollector(), _Builder(limits)
    for (pointer, sample), table in zip(spec.sources(), tables, strict=True):
        name = None
        if spec.samples and sample.name:
            name = unique(sample.name, [other.intake.sample for other in builder.samples])
        with faults, locating(table.filenames):
            designs = designs_of(sample, spec, pointer)
            builder.add(CohortSource(table, sample, spec, name, pointer, limits, designs))
    faults.raise_any()
    return builder.samples


class _Builder:
    """Adds one sample after another, and keeps their names apart and their size within limits."""

    def __init__(self, limits: Limits) -> None:
        self.samples: list[SampleCases] = []
        self._limits = limits
        self._names: list[str] = []
        self._cells = 0

    def add(self, source: CohortSource) -> None:
        table, pointer, tests = source.table, source.pointer, len(source.sample.tests)
        self._require(table.row_count * tests, tests, f"{pointer}/markers")
        design = source.designs[0]
        groups: list[Selection] = []
        with source.faults:
            classify = partial(design.classify, source)
            cohort = Cohort.of(table, source.sample, pointer, self._limits, classify)
            for each in source.designs:
                cohort = each.weigh(source, cohort)
            selections, ungrouped = cohort.selections()
            self._require(0, tests * len(selections), f"{pointer}/group")
            groups = selections
        curves = []
        for curve, selection in design.curves(source, groups):
            self._require(0 if curve.terms is None else curve.terms.size, 1, curve.pointer)
            with source.faults:
                curves.append((self._checked(curve, source.spec), selection))
        source.faults.raise_any()
        total = ungrouped + sum(group.total for group in groups)
        intake = Intake(source.name, total, ungrouped, table.set_aside, tuple(table.roles))
        self.samples.append(SampleCases(intake, table, cohort, curves, source.kept))

    def _require(self, cells: int, curves: int, pointer: str) -> None:
        self._cells += cells
        self._limits.require("cells", self._cells, pointer=pointer)
        self._limits.require("curves", len(self._names) + curves, pointer=pointer)

    def _checked(self, curve: CurveData, spec: Spec) -> CurveData:
        self._names.append(name := unique(curve.name, self._names))
        if reason := curve.not_estimable or _lacking_class(curve):
            message = f'"{name}" cannot be estimated. {reason.message}'
            reason = Concern(reason.code, message, curves=(name,))
            return replace(curve, name=name, not_estimable=reason)
        curve = curve if name == curve.name else replace(curve, name=name)
        for measure in with_hook(MEASURES, "check"):
            measure.check(curve, spec)
        return curve


def _fault(curve: CurveData, reason: Concern) -> Fault:
    column = curve.test.column if isinstance(curve.test, Marker) else None
    return Fault(reason.message, curve.pointer, column)


def _lacking_class(curve: CurveData) -> Concern | None:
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
            return Concern("one_class", message)
    return None


def _without_data(spec: Spec) -> Spec:
    def emptied(sample: Sample) -> dict[str, Any]:
        long = sample.long
        if long and long.outcomes:
            long = replace(long, outcomes=replace(long.outcomes, data=None))
        return {"data": None, "long": long}

    samples = tuple(replace(sample, **emptied(sample)) for sample in spec.samples)
    return amended(spec, samples=samples, **emptied(spec))


def _digest(curves: Sequence[CurveData], kept: Sequence[Kept]) -> str:
    digest = hashlib.sha256()
    for curve in curves:
        limits = [limit and limit.label for limit in (curve.scale.below, curve.scale.above)]
        digest.update(repr((curve.scale.unit, curve.scale.levels, limits)).encode())
        for cases in filter(None, (curve.cases, curve.derivation)):
            digest.update(len(cases.rows).to_bytes(8, "little"))
            # Rows matter only for pairing, and only where some are left out.
            rows = cases.rows if curve.summary.excluded and len(curves) > 1 else None
            columns = cases.scores, cases.positive, cases.counts, cases.clusters, cases.case_weights
            for array in (*columns, rows):
                if array is not None:
                    digest.update(np.ascontiguousarray(array).data)
    for array in (value for own in kept for value in own.values()):
        if isinstance(array, np.ndarray):
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
