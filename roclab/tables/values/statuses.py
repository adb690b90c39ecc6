"""Result statuses, such as "final" or "entered in error", in a column of their own."""

import re

import numpy as np

from roclab.arrays import IntArray
from roclab.tables.column import Column, cell_text
from roclab.tables.spelling import quoted
from roclab.tables.values.absence import USUAL_ABSENCES

FINAL, CORRECTED = "final", "corrected"

# Single letters are those of HL7's table 0085.
_SPELLINGS = {
    FINAL: "f|u|final|finalized|finalised|verified|authverified|validated|authorized|authorised"
    "|released|resulted|reported|complete|completed|done|valid|ok|endbefund|validiert|freigegeben",
    CORRECTED: "c|a|corrected|correction|amended|appended|modified|edited|editedfinal|revised"
    "|korrigiert",
    "retracted": "d|w|enteredinerror|inerror|erroneous|deleted|retracted|withdrawn|void|voided"
    "|wrongpatient|gelöscht",
    "preliminary": "p|r|s|preliminary|prelim|partial|interim|unverified|notverified|vorläufig",
    "pending": "i|o|registered|ordered|collected|received|inprocess|inlab",
    "canceled": "x|n|discontinued|aborted",
}
_STATUSES = {word: status for status, words in _SPELLINGS.items() for word in words.split("|")}
_IGNORED = re.compile(r"results?|report\b|[\W_]")


def status_of(cell: object) -> str | None:
    """FINAL, CORRECTED, or the reason why the result does not stand. None if it is no status."""
    text = (cell_text(cell) or "").casefold()
    if status := _STATUSES.get(text.strip()) or _STATUSES.get(_IGNORED.sub("", text)):
        return status
    return FINAL if USUAL_ABSENCES.is_blank(text) else USUAL_ABSENCES.of_result(text)


def read_statuses(column: Column) -> dict[str, IntArray]:
    """The rows of each status other than FINAL. An empty cell counts as final."""
    codes, cells = column.encode()
    statuses = np.array([status_of(column.label_of(cell)) or "" for cell in cells], object)
    if len(unknown := np.flatnonzero((statuses == "")[codes])):
        raise column.error(
            "invalid_status",
            unknown,
            lambda index: (
                f"It is unclear whether a result with the status {quoted(column.cell(index))} "
                'stands. Choose the rows with "where", and give "" as the column of statuses '
                '("status" in "long", or the marker\'s "status_column").'
            ),
        )
    return {
        status: np.flatnonzero((statuses == status)[codes])
        for status in sorted(set(statuses) - {FINAL})
    }
