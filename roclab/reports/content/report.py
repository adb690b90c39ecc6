"""The sections of the report, in order."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from roclab.analysis.results import Result
from roclab.reports.content import (
    cases,
    comparisons,
    curves,
    cutoffs,
    methods,
    models,
    reading,
    zones,
)
from roclab.reports.content.document import Block, Document, Draft, Figure, Parts, Section
from roclab.reports.plots.catalogue import PLOTS
from roclab.reports.wording import counted, stated_percent

SECTIONS = {
    "Findings": reading.reading,
    "Warnings": reading.warnings,
    "Cases": cases.flow,
    "Discrimination": curves.discrimination,
    "Distribution of results": cases.distribution,
    "Cutoffs": cutoffs.accuracy_at_cutoffs,
    "Ranges of results": zones.zones,
    "Models and calibration": models.models,
    "Comparisons": comparisons.comparisons,
    "Methods": methods.methods,
    "Provenance": methods.provenance,
}


def compose(result: Result, most_rows: int) -> Document:
    """A section, table or figure that this result would leave empty is left out."""
    spec, tables, figures = result.provenance.spec, count(1), count(1)
    short_names = cases.short_names(result)

    def blocks(parts: Parts) -> Iterator[Block]:
        for part in parts:
            if isinstance(part, Draft):
                if table := part.table(most_rows, short_names):
                    yield replace(table, caption=f"Table {next(tables)}. {table.caption}")
            elif isinstance(part, Figure):
                if any(map(PLOTS[part.kind].can_show, result.curves)):
                    yield replace(part, caption=f"Figure {next(figures)}. {part.caption}")
            else:
                yield part

    sections = (Section(heading, list(blocks(tell(result)))) for heading, tell in SECTIONS.items())
    subtitle = (
        f"{'Diagnostic accuracy: ' * bool(spec.name)}ROC analysis of "
        f"{counted(len(result.curves), 'curve')}. "
        f"Ranges in brackets are {stated_percent(spec.confidence)} confidence intervals."
    )
    title = spec.name or "Diagnostic accuracy report"
    return Document(title, subtitle, [section for section in sections if section.blocks])
