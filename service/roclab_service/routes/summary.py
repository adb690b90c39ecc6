"""A batch's results as one table: a row for each curve and cutoff."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from roclab.spreadsheets import inert


def _estimate(name: str, path: str) -> dict[str, str]:
    return {name: f"{path}/estimate"} | _limits(name, path)


def _limits(name: str, path: str) -> dict[str, str]:
    return {f"{name}_low": f"{path}/ci/0", f"{name}_high": f"{path}/ci/1"}


def _columns() -> dict[str, str]:
    """Each column's name, and the path to its value from a row's item, curve and cutoff."""
    columns = {"study": "item/id", "status": "item/status", "curve": "curve/name"}
    columns |= {name: f"curve/{name}" for name in ("marker", "group", "direction")}
    columns |= {name: f"curve/cases/{name}" for name in ("positive", "negative", "excluded")}
    columns |= _estimate("auc", "curve/auc")
    columns |= {f"auc_{name}": f"curve/auc/{name}" for name in ("se", "p_value", "method")}
    columns |= _limits("auc_bootstrap", "curve/auc/bootstrap")
    columns |= {"cutoff": "cutoff/method", "target": "cutoff/target"}
    columns |= {name: f"cutoff/{name}" for name in ("operator", "threshold")}
    columns |= _limits("threshold_bootstrap", "cutoff/bootstrap/threshold")
    columns |= {name: f"cutoff/{name}" for name in ("tp", "fp", "tn", "fn", "youden")}
    for name in ("sensitivity", "specificity", "lr_positive", "lr_negative", "ppv", "npv"):
        columns |= _estimate(name, f"cutoff/{name}")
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
        codes = (w["code"] for w in result["warnings"] if w["curve"] in (None, curve["name"]))
        warnings = " ".join(dict.fromkeys(codes))
        for cutoff in curve["cutoffs"] or [None]:
            yield {"item": item, "curve": curve, "cutoff": cutoff, "warnings": warnings}


def _cell(value: Any, path: str) -> Any:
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
