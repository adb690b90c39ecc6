"""The sheet that FHIR and HL7 are read into, with one row for each result."""

from collections import Counter
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any

import numpy as np

from roclab.tables.formats.clinical.coded_results import label_coded_results
from roclab.tables.formats.clinical.identifiers import Id, have_one_issuer, id_texts
from roclab.tables.formats.clinical.records import ResultRecord, no_result
from roclab.tables.sheet import SetAside, Sheet

# The other columns are there only if some row has a value in them.
_ALWAYS = ("subject", "test", "sign", "value", "unit", "time", "identifier", "encounter")


def result_sheet(
    format: str,
    records: list[ResultRecord],
    record_numbers: Mapping[Any, Id],
    set_aside: Counter[str],
) -> Sheet:
    """`record_numbers` holds the subjects' medical record numbers, as far as they are known."""
    cells: list[Any] = []
    for record in records:
        shared = record.subject, record.encounter, record.time, record.file, record.row
        reason = record.status.reason
        for result in record.results:
            cells += (result[0], no_result(reason), None, result[3], None) if reason else result
            cells += shared
    tests, values, signs, units, problems, subjects, encounters, times, files, rows = (
        cells[position::10] for position in range(10)
    )
    values, value_codes = label_coded_results(tests, values)
    numbers = list(map(record_numbers.get, subjects)) if record_numbers else [None] * len(rows)
    columns = {
        **_id_columns("subject", subjects),
        **_id_columns("identifier", numbers, record_numbers.values()),
        **_id_columns("encounter", encounters),
        "test": [test.aliases or test.wording for test in tests],
        "sign": signs,
        "value": values,
        "unit": units,
        "time": times,
        "test_name": [test.wording for test in tests],
        "value_codes": value_codes,
        "problem": problems,
        "file": files,
    }
    names = (*_ALWAYS, *(name for name in columns if name not in _ALWAYS and any(columns[name])))
    return Sheet(
        format,
        names,
        [columns[name] for name in names].__getitem__,
        np.array(rows, np.int64),
        set_aside=tuple(SetAside(*counted) for counted in sorted((+set_aside).items())),
    )


def _id_columns(name: str, ids: list[Any], others: Iterable[Id] = ()) -> dict[str, list[Any]]:
    """`others` have no results, but may share a value with one who has."""
    if not any(ids):
        return {name: ids}
    named = [*filter(None, ids), *others]
    if is_one := have_one_issuer(named):
        columns = {name: [one and one.value for one in ids]}
    else:
        columns = {name: list(map(id_texts(set(named)).get, ids))}
    if any(map(attrgetter("authority"), named[:1] if is_one else named)):
        columns[f"{name}_authority"] = [(one and one.authority) or None for one in ids]
    return columns
