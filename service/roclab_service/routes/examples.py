"""The requests that the OpenAPI description shows. The data are synthetic; tests send each one."""

from typing import Any

_DATA = {
    "sepsis": ["yes"] * 6 + ["no"] * 6,
    "crp": [142, 88, 61, 204, 19, 97, 12, 35, 8, 66, 23, 4],
    "albumin": [24, 31, 27, 22, 36, 33, 41, 30, 38, 35, 26, 43],
}
_OUTCOME = {"column": "sepsis", "positive": "yes"}
_CRP = {"column": "crp", "direction": "higher"}
_ALBUMIN = {"column": "albumin", "direction": "lower"}

STUDY: dict[str, Any] = {
    "data": _DATA,
    "outcome": _OUTCOME,
    "markers": [_CRP],
    "cutoffs": [{"method": "youden"}, {"method": "min_sensitivity", "target": 0.9}],
}
JOB: dict[str, Any] = {
    "data": _DATA,
    "outcome": _OUTCOME,
    "markers": [_CRP, _ALBUMIN],
    "bootstrap": {"replicates": 2000, "seed": 1},
    "compare": {"method": "delong"},
}
BATCH: dict[str, Any] = {
    "defaults": {"outcome": _OUTCOME, "markers": [_CRP], "bootstrap": {"seed": 1}},
    "studies": [
        {"id": "ward-a", "data": _DATA},
        {"id": "ward-b", "data": _DATA, "markers": [_ALBUMIN]},
    ],
}
PLAN: dict[str, Any] = {"goal": "auc", "auc": 0.75, "power": 0.9}
