"""A batch's results as one table: a row for each curve and cutoff."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from roclab.analysis.parts import SummaryColumn
from roclab.analysis.registry import PARTS
from roclab.spreadsheets import inert


def _columns() -> dict[str, SummaryColumn]:
    """Each column's name, and where its value is in a curve that also has `item` and `cutoff`."""
    columns: dict[str, SummaryColumn] = {
        "study": "item/id",
        "status": "item/status",
        "curve": "name",
    }
    columns |= {name: name for name in ("marker", "group", "direction")}
    columns |= {name: f"cases/{name}" for name in ("positive", "negative", "excluded")}
    for part in PARTS:
        columns |= part.summary
    return columns | {"warnings": "warnings", "error": "item/error/detail", "job": "item/job"}


COLUMNS = _columns()


def summary_csv(items: Iterable[dict[str, Any]]) -> Iterator[str]:
    """The table in pieces, from the parsed lines of results.ndjson."""
    yield "\ufeff" + _lines([COLUMNS])  # the mark makes Excel read the file as UTF-8
    for item in items:
        yield _lines([_cell(row, path) for path in COLUMNS.values()] for row in _rows(item))


def _rows(item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if (result := item["result"]) is None:
        yield {"item": item}
        return
    for curve in result["curves"]:
        codes = (w["code"] for w in result["warnings"] if _concerns(w, curve["name"]))
        warnings = " ".join(dict.fromkeys(codes))
        for cutoff in curve["cutoffs"] or [None]:
            yield curve | {"item": item, "cutoff": cutoff, "warnings": warnings}
    warnings = " ".join(dict.fromkeys(w["code"] for w in result["warnings"] if _concerns(w, "")))
    for part in PARTS:
        yield from (
            {**row, "item": item, "warnings": warnings} for row in part.summary_rows(result)
        )


def _concerns(warning: dict[str, Any], curve: str) -> bool:
    return (
        curve in warning["curves"] if warning.get("curves") else warning["curve"] in (None, curve)
    )


def _cell(value: Any, path: SummaryColumn) -> Any:
    if not isinstance(path, str):
        return inert(path(value))
    for step in path.split("/"):
        if value is None:
            return None
        if step == "estimate" and value.get("infinite"):
            return "Inf"
        value = value[int(step)] if isinstance(value, list) else value.get(step)
    return inert(value)


def _lines(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
