"""What a study asks of a sheet that was read from FHIR or HL7. Other sheets have no answers."""

from dataclasses import replace

from roclab.arrays import IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column
from roclab.tables.formats.clinical import ALIAS_SEPARATOR
from roclab.tables.options import Reading
from roclab.tables.sheet import LONG_FORMATS, Sheet
from roclab.tables.spelling import label_key


def require_readable(sheet: Sheet, rows: IntArray, pointer: str) -> None:
    """Refuse a study that uses these rows, if the reader found a fault in one of them."""
    problems = _column(sheet, "problem")
    if problems is None:
        return
    faults = [
        Fault(problem, pointer, row=int(sheet.rows[row]))
        for row in rows.tolist()
        if (problem := problems.cell(row))
    ]
    if faults:
        raise InputError(f"invalid_{sheet.format}", faults)


def count_unreadable(sheet: Sheet) -> int:
    """How many results have a fault. A study that was not refused has used none of them."""
    problems = _column(sheet, "problem")
    return 0 if problems is None else len(problems) - int(problems.texts().null_count)


def authorities(sheet: Sheet, name: str) -> Column | None:
    """Who issued each id of the column "subject", "identifier" or "encounter", if any is known."""
    return _column(sheet, f"{name}_authority")


def value_aliases(sheet: Sheet, rows: IntArray) -> dict[str, str]:
    """The label that each code and wording of these rows' coded results stands for."""
    codes = _column(sheet, "value_codes")
    if codes is None:
        return {}
    labels = sheet.column("value", "").take(rows).texts().to_pylist()
    found: dict[str, set[str]] = {}
    for aliases, label in set(zip(codes.take(rows).texts().to_pylist(), labels, strict=True)):
        for alias in filter(None, (aliases or "").split(ALIAS_SEPARATOR)):
            found.setdefault(alias, set()).add(label)
    return {alias: labels.pop() for alias, labels in sorted(found.items()) if len(labels) == 1}


def with_coded_values(reading: Reading, aliases: dict[str, str]) -> Reading:
    """The reading, with labels in place of the codes and other wordings that it names."""
    if not aliases:
        return reading
    # A label itself comes last, so that it wins over a code that is spelt like it.
    labels = {label_key(x): aliases[x] for x in aliases} | {
        label_key(x): x for x in aliases.values()
    }
    recode = {labels.get(label_key(old), old): new for old, new in (reading.recode or {}).items()}
    for level in reading.levels or ():
        label = labels.get(label_key(level))
        if label is not None and label_key(label) != label_key(level):
            recode.setdefault(label, level)
    return replace(reading, recode=recode or None)


def _column(sheet: Sheet, name: str) -> Column | None:
    is_there = sheet.format in LONG_FORMATS and name in sheet.names
    return sheet.column(name, "") if is_there else None
