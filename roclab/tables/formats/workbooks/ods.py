"""The appearance of a sheet of an OpenDocument spreadsheet."""

from roclab.tables.formats.workbooks.appearance import Appearance
from roclab.tables.formats.workbooks.archive import Archive

_CLUES = (b"percentage", b"visibility", b"rows-spanned")


def ods_appearance(archive: Archive, sheet: str, height: int, width: int) -> Appearance:
    """`height` and `width` bound the cells, since one element can repeat a million times."""
    appearance, content = Appearance(), archive.read("content.xml")
    if not any(clue in content for clue in _CLUES):
        return appearance
    is_chosen, rows, columns = False, range(0), range(0)
    for tag, attributes in archive.elements("content.xml"):
        if tag == "table":
            is_chosen = attributes.get("name") == sheet
        elif is_chosen and tag == "table-row":
            rows, columns = _next(rows, attributes.get("number-rows-repeated"), height), range(0)
            if attributes.get("visibility", "visible") != "visible":
                appearance.hidden_rows.append(rows)
        elif is_chosen and tag in ("table-cell", "covered-table-cell"):
            columns = _next(columns, attributes.get("number-columns-repeated"), width)
            if attributes.get("value-type") == "percentage":
                for column in columns:
                    appearance.percent_rows[column].extend(rows)
            if (span := int(attributes.get("number-rows-spanned", 1))) > 1:
                top, left = rows.start, columns.start
                appearance.merged.append(((top, left), (top + span - 1, left)))
    return appearance


def _next(before: range, repeats: str | None, end: int) -> range:
    return range(before.stop, min(before.stop + max(1, int(repeats or 1)), end))
