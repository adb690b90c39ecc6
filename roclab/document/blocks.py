"""A document in no particular format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeAlias

from roclab.tables import Label

LONGEST_TEXT = 4_000  # of a cell or paragraph on a page


@dataclass(frozen=True)
class Cell:
    """Pages show the text over its detail. A spreadsheet gives each of the values a column."""

    text: str
    detail: str = ""
    values: Mapping[str, Label | None] = field(default_factory=dict)  # by the heading's suffix
    numeric: bool = True


Row: TypeAlias = Mapping[str, Cell | str | None]


@dataclass(frozen=True)
class FormattedTable:
    name: str  # short enough for a sheet's tab
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell | None]]
    note: str

    def numeric_columns(self) -> list[bool]:
        columns = ((row[place] for row in self.rows) for place in range(len(self.headings)))
        return [all(cell.numeric for cell in column if cell) for column in columns]

    def value_columns(self) -> dict[str, list[Label | None]]:
        """The unrounded values, with a column for each limit and count that a cell holds."""
        columns = {}
        for place, heading in enumerate(self.headings):
            cells = [cell.values if (cell := row[place]) else {} for row in self.rows]
            filled = (key for cell in cells for key, value in cell.items() if value is not None)
            for suffix in dict.fromkeys(filled):
                title = f"{heading}, {suffix}" if suffix else heading
                columns[title] = [cell.get(suffix) for cell in cells]
        return columns


@dataclass(frozen=True)
class Figure:
    kind: str  # of plot
    caption: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""  # in bold, before the text


Block: TypeAlias = FormattedTable | Figure | Paragraph


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]

    def texts(self) -> Iterator[str]:
        """All that may hold users' text."""
        yield from (self.title, self.subtitle)
        for block in (block for section in self.sections for block in section.blocks):
            if isinstance(block, Paragraph):
                yield from (block.lead, block.text)
            elif isinstance(block, FormattedTable):
                yield from (block.caption, block.note, *block.headings)
                yield from (c.text + c.detail for row in block.rows for c in row if c)


@dataclass(frozen=True)
class Draft:
    """A table whose rows are not yet made, so that a format pays only for those it shows."""

    name: str
    caption: str
    rows: Iterable[Row]
    note: str = ""

    def table(self, most_rows: int, short_names: Mapping[str, str]) -> FormattedTable | None:
        """Without the columns that no row fills; None if there is no row."""
        rows = list(islice(self.rows, most_rows + 1))
        if not rows:
            return None
        note = self.note
        if len(rows) > most_rows:
            rows.pop()
            note = f"Only the first {most_rows:,} rows are shown: the XLSX file has all. {note}"
        headings = [key for key in _headings(rows) if any(row.get(key) is not None for row in rows)]
        cells = [[_cell(row.get(heading), short_names) for heading in headings] for row in rows]
        return FormattedTable(self.name, self.caption, headings, cells, note.strip())


Content: TypeAlias = Iterable[Draft | Figure | Paragraph]


def _headings(rows: Sequence[Row]) -> list[str]:
    """Those of all rows. One that earlier rows lack goes after its neighbour on the left."""
    headings: list[str] = []
    for own in dict.fromkeys(map(tuple, rows)):
        place = 0
        for heading in own:
            if heading not in headings:
                headings.insert(place, heading)
            place = headings.index(heading) + 1
    return headings


def _cell(value: Cell | str | None, short_names: Mapping[str, str]) -> Cell | None:
    if not isinstance(value, str):
        return value
    return Cell(short_names.get(value, value), values={"": value}, numeric=False)
