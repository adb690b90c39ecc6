"""The report as data, for programs that show it. Every text is plain, and ready to be shown."""

from dataclasses import dataclass
from typing import Annotated

from roclab.arrays import FloatArray


@dataclass(frozen=True)
class ReportParagraph:
    """A paragraph."""

    lead: Annotated[str, "Words to put before it in bold, followed by a colon. May be empty."]
    text: Annotated[str, "Its sentences."]


@dataclass(frozen=True)
class ReportColumn:
    """A column of a table."""

    heading: Annotated[str, "May be empty above a column of labels."]
    numeric: Annotated[bool, "Whether its cells are figures, and so aligned to the right."]


@dataclass(frozen=True)
class ReportCell:
    """A cell of a table."""

    text: Annotated[str, "The value, rounded for print. A dash if there is none."]
    detail: Annotated[str, "What goes after or below it, such as its interval. May be empty."]


@dataclass(frozen=True)
class ReportTable:
    """A table whose numbers are already formatted."""

    name: Annotated[str, "A short name, unique in the report."]
    caption: Annotated[str, "What it shows."]
    columns: tuple[ReportColumn, ...]
    rows: Annotated[tuple[tuple[ReportCell, ...], ...], "Each has a cell for every column."]
    note: Annotated[str, "To put below it. May be empty."]


@dataclass(frozen=True)
class ReportFigure:
    """A plot, which `plots/{kind}.svg` gives."""

    kind: Annotated[str, "The kind of plot."]
    caption: Annotated[str, "What it shows."]


@dataclass(frozen=True)
class ReportBlock:
    """One of a paragraph, a table and a figure. The other two are null."""

    paragraph: ReportParagraph | None = None
    table: ReportTable | None = None
    figure: ReportFigure | None = None


@dataclass(frozen=True)
class ReportSection:
    """A heading, and what is under it."""

    heading: Annotated[str, "Unique in the report."]
    blocks: tuple[ReportBlock, ...]


@dataclass(frozen=True)
class Report:
    """The report's headings, paragraphs, tables and figures, in the order of reading."""

    title: Annotated[str, "The study's name, if it has one."]
    subtitle: Annotated[str, "What kind of analysis it is, and the level of its intervals."]
    sections: Annotated[tuple[ReportSection, ...], "The first is the answer; details follow."]
    plots: Annotated[tuple[ReportFigure, ...], "Every plot that this result can give."]


@dataclass(frozen=True)
class NumberedCurve:
    """A curve of the result."""

    number: Annotated[int, "Its place in the result, from 1."]
    name: Annotated[str, "Its name."]


@dataclass(frozen=True)
class Thresholds:
    """Some or all rows of one curve's table of thresholds. A row is a point of the curve."""

    curves: Annotated[tuple[NumberedCurve, ...], "Every curve that has points."]
    number: Annotated[int, "That of the curve which this table is of."]
    total: Annotated[int, "How many points the result holds of it."]
    offset: Annotated[int, "How many of them come before the first row."]
    start: Annotated[int, "The index of the row that is nearest to the curve's first cutoff."]
    table: ReportTable
    sensitivity: Annotated[FloatArray, "Of each row, unrounded."]
    specificity: Annotated[FloatArray, "Of each row, unrounded."]
