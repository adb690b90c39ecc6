"""A sample's table, and the scores that each of its markers and models gives the cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.models.fitting import read_predictors, score
from roclab.analysis.spec import Marker, Model, Sample, Spec
from roclab.analysis.study import CurveData, Kept
from roclab.arrays import FloatArray
from roclab.errors import Fault, FaultCollector, InputError
from roclab.limits import Limits
from roclab.tables import Scale, Table

if TYPE_CHECKING:
    from roclab.analysis.parts import Design


@dataclass(frozen=True)
class Scored:
    """The scores of one marker or model in one group. A higher score is more suspicious."""

    selection: Selection
    scores: FloatArray
    scale: Scale
    details: dict[str, Any]  # the other fields of its curve

    def curve(self, *qualifiers: str, **fields: Any) -> CurveData:
        """Its curve. The qualifiers, such as "1 year", tell it from others of the same marker."""
        cases, derivation, summary = self.selection.divide(self.scores, self.scale)
        group, marker = self.selection.group, self.details["marker"]
        within = ", ".join(
            str(part) for part in (self.details["sample"], group, *qualifiers) if part is not None
        )
        labels = self.details.get("labels", {}) | fields.get("labels", {})
        return CurveData(
            name=f"{marker} ({within})" if within else marker,
            group=group,
            scale=self.scale,
            summary=summary,
            cases=cases,
            derivation=derivation,
            **self.details | fields | {"labels": labels},
        )


@dataclass(frozen=True)
class CohortSource:
    """What a design makes one sample's curves from."""

    table: Table
    sample: Sample
    spec: Spec
    name: str | None  # of the sample, with `samples`
    pointer: str
    limits: Limits
    designs: Sequence["Design"] = ()  # all that apply
    faults: FaultCollector = field(default_factory=FaultCollector)
    kept: Kept = field(default_factory=dict)  # a design puts here what `Study.kept` should hold

    def scored(self, groups: Sequence[Selection]) -> Iterator[Scored]:
        """Each marker in each group, and then each model. Their faults are collected."""
        taken: list[str] = []
        for pointer, test in self.sample.tests_by_pointer(self.pointer).items():
            taken.append(unique(test.names[0], taken))
            own = {"test": test, "pointer": pointer, "marker": taken[-1], "sample": self.name}
            with self.faults:
                if isinstance(test, Marker):
                    each = self._marker(test, pointer, groups, own)
                else:
                    each = self._model(test, pointer, groups, own)
                for scored in each:
                    for design in self.designs:
                        scored = design.rescore(self, scored)
                    yield scored

    def _marker(
        self, marker: Marker, pointer: str, groups: Sequence[Selection], own: dict[str, Any]
    ) -> Iterator[Scored]:
        table = self.table
        results, labels = marker.read(table, pointer)
        own = own | {"labels": labels}
        for group in groups:
            usable = group.with_results(results)
            is_whole = len(usable.rows) == table.row_count
            values, scale = results.rank(slice(None) if is_whole else usable.rows)
            if marker.probability and len(outside := np.flatnonzero((values < 0) | (values > 1))):
                message = "A probability is an exact number from 0 to 1. Divide percentages by 100."
                rows = (table.row_number(int(row), marker.column) for row in usable.rows[outside])
                faults = (
                    Fault(message, f"{pointer}/probability", marker.column, row) for row in rows
                )
                raise InputError("not_a_probability", faults)
            yield Scored(usable, -values if marker.direction == "lower" else values, scale, own)

    def _model(
        self, model: Model, pointer: str, groups: Sequence[Selection], own: dict[str, Any]
    ) -> Iterator[Scored]:
        predictors = read_predictors(self.table, self.sample, model, pointer)
        for group in groups:
            fit = score(self.table, predictors, group, self.spec.confidence, self.limits)
            details = {"model": fit.model, "terms": fit.terms, "not_estimable": fit.not_estimable}
            yield Scored(fit.selection, fit.scores, Scale(), own | details | {"log_odds": True})


def unique(name: str, taken: Sequence[str | None]) -> str:
    used, candidate, number = set(taken), name, 1
    while candidate in used:
        number += 1
        candidate = f"{name} #{number}"
    return candidate
