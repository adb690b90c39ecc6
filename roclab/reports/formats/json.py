"""The report, and a curve's thresholds, as JSON."""

import numpy as np

from roclab.analysis.results import StudyResult
from roclab.document.blocks import LONGEST_TEXT, Block, Cell, Figure, FormattedTable
from roclab.document.text import shortened, visible
from roclab.document.wording import ABSENT
from roclab.errors import Fault, InputError
from roclab.reports import data
from roclab.reports.compose import compose
from roclab.reports.plots.catalogue import available_plots
from roclab.reports.requests import ThresholdOptions
from roclab.reports.thresholds import threshold_table
from roclab.schemas.derive import to_json

MOST_ROWS = 1_000


def report_data(result: StudyResult) -> data.Report:
    document = compose(result, MOST_ROWS, available_plots(result))
    sections = (
        data.ReportSection(_shown(section.heading), tuple(map(_block, section.blocks)))
        for section in document.sections
    )
    plots = (data.ReportFigure(kind, plot.title) for kind, plot in available_plots(result).items())
    title, subtitle = _shown(document.title), _shown(document.subtitle)
    return data.Report(title, subtitle, tuple(sections), tuple(plots))


def report_json(result: StudyResult) -> bytes:
    return to_json(report_data(result))


def thresholds_json(result: StudyResult, options: ThresholdOptions) -> bytes:
    numbered = {number: curve for number, curve in enumerate(result.curves, 1) if curve.points}
    if (options.curve or 0) > len(result.curves):
        message = f"Query curve: give a number from 1 to {len(result.curves)}."
        raise InputError("invalid_query", Fault(message))
    if (number := options.curve or min(numbered, default=1)) not in numbered:
        raise InputError(
            "points_unavailable", Fault(f"The result has no points of curve {number}.")
        )
    curve, rows = numbered[number], slice(options.offset, options.offset + options.limit)
    sensitivity, specificity = curve.points.sensitivity[rows], curve.points.specificity[rows]
    start = 0
    if curve.cutoffs and len(sensitivity):
        first = curve.cutoffs[0]
        gaps = sensitivity - first.sensitivity.estimate, specificity - first.specificity.estimate
        start = int(np.hypot(*gaps).argmin())
    found = data.Thresholds(
        curves=tuple(data.NumberedCurve(n, _shown(each.name)) for n, each in numbered.items()),
        number=number,
        total=len(curve.points.threshold),
        offset=options.offset,
        start=start,
        table=_table(threshold_table(curve, result.spec, rows)),
        sensitivity=sensitivity,
        specificity=specificity,
    )
    return to_json(found)


def _block(block: Block) -> data.ReportBlock:
    if isinstance(block, FormattedTable):
        return data.ReportBlock(table=_table(block))
    if isinstance(block, Figure):
        return data.ReportBlock(figure=data.ReportFigure(block.kind, _shown(block.caption)))
    return data.ReportBlock(data.ReportParagraph(_shown(block.lead), _shown(block.text)))


def _table(table: FormattedTable) -> data.ReportTable:
    columns = tuple(map(data.ReportColumn, map(_shown, table.headings), table.numeric_columns()))
    rows = tuple(tuple(map(_cell, row)) for row in table.rows)
    return data.ReportTable(table.name, _shown(table.caption), columns, rows, _shown(table.note))


def _cell(cell: Cell | None) -> data.ReportCell:
    text, detail = (cell.text, cell.detail) if cell else (ABSENT, "")
    return data.ReportCell(_shown(text), _shown(detail))


def _shown(text: str) -> str:
    return visible(shortened(text, LONGEST_TEXT))
