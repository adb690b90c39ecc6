"""A synthetic study of every format, design and method, at any number of rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from benchmarks import inputs
from benchmarks.inputs import HORIZONS, Columns, censored, follow_up, spec, study

Change = Callable[[Columns], Any]


class Workload(NamedTuple):
    table: Callable[[int], Any]  # from a number of rows to columns, rows or a file's bytes
    spec: dict[str, Any]
    usual_rows: int = 100_000


def of(
    change: Change = dict,
    count: int = 1,
    *,
    rows: int = 100_000,
    prevalence: float = 0.5,
    **keys: Any,
) -> Workload:
    return Workload(
        lambda size: change(study(size, count, prevalence=prevalence)), spec(count) | keys, rows
    )


def setting(name: str, make: Change) -> Change:
    return lambda data: data | {name: make(data)}


def numbered(every: int) -> Change:
    return lambda data: np.arange(len(data["y"])) % every


def marker(**keys: Any) -> list[dict[str, Any]]:
    return [{"column": "m1", "direction": "higher"} | keys]


def long_csv(data: Columns) -> bytes:
    size = len(data["y"])
    return inputs.as_csv(
        {"id": np.arange(size), "y": data["y"], "test": ["m1"] * size, "result": data["m1"]}
    )


def with_gaps(data: Columns) -> Columns:
    rng = np.random.default_rng(2)
    markers = (name for name in data if name != "y")
    return data | {m: np.where(rng.random(len(data[m])) < 0.05, np.nan, data[m]) for m in markers}


def partly_verified(data: Columns) -> Columns:
    high = data["m1"] > 0.5
    return data | {
        "high": high * 1,
        "y": np.where(high | (numbered(3)(data) == 0), data["y"], None),
    }


def rated(data: Columns) -> Columns:
    """Five readers rate each case in two modalities."""
    row = np.arange(len(data["y"]))
    ill = row // 10 % 2
    ratings = (data["m1"] - data["y"] + ill).round(1)
    return {"y": ill, "m1": ratings, "case": row // 10, "reader": row % 5, "modality": row // 5 % 2}


tied = setting("m1", lambda data: data["m1"].round())
grouped, halved = setting("g", numbered(50)), setting("g", numbered(2))
clustered = setting("subject", lambda data: np.arange(len(data["y"])) // 4)
staged = setting("y", lambda data: data["y"] * (1 + numbered(2)(data)))
MODEL = {"models": [{"name": "panel", "predictors": ["m1", "m2", "m3"]}], "markers": []}
METHODS = {
    "grey_zone": {},
    "partial_auc": {"specificity": [0.8, 1]},
    "sensitivity_at": [0.9],
    "specificity_at": [0.9],
    "precision_recall": True,
    "smooth": True,
}

WORKLOADS = {
    "JSON columns": of(),
    "JSON rows": of(inputs.as_rows),
    "CSV": of(inputs.as_csv),
    "CSV, one row per result": of(
        long_csv, long={"subject": "id", "test": "test", "value": "result"}
    ),
    "Parquet": of(inputs.as_parquet),
    "XLSX": of(inputs.as_xlsx, rows=20_000),
    "SPSS": of(inputs.as_spss, rows=20_000),
    "FHIR NDJSON": of(inputs.as_fhir, rows=10_000),
    "HL7 v2": of(inputs.as_hl7, rows=10_000),
    "Heavy ties": of(tied),
    "1% prevalence": of(prevalence=0.01),
    "Text labels": of(
        setting("y", lambda data: np.where(data["y"], "ill", "well")),
        outcome={"column": "y", "positive": "ill"},
    ),
    "5% missing": of(with_gaps),
    "2% censored": of(setting("m1", lambda data: censored(data["m1"]))),
    "50 groups": of(grouped, group="g"),
    "100 markers": of(count=100, rows=5000),
    "Clusters": of(clustered, cluster="subject"),
    "Split": of(halved, split={"column": "g", "derivation": 0, "validation": 1}),
    "Logistic model": of(count=3, **MODEL),
    "Calibration and decision curve": of(
        setting("m1", lambda data: expit(data["m1"])),
        markers=marker(probability=True),
        decision_curve={},
    ),
    "Other closed forms together": of(**METHODS),
    "Yes/no test": of(
        setting("m1", lambda data: (data["m1"] > 0.5) * 1),
        markers=[{"column": "m1", "positive": 1}],
    ),
    "Sampling weights": of(setting("w", lambda data: 1 + numbered(5)(data)), weight="w"),
    "Partial verification": of(partly_verified, verification={"by": ["high"]}),
    "Three horizons": Workload(
        follow_up, spec(horizons=HORIZONS, outcome={"column": "y", "positive": 1, "time": "time"})
    ),
    "Three classes": of(
        staged,
        3,
        outcome={"column": "y"},
        markers=[],
        classes=[{"label": k, "column": f"m{k + 1}"} for k in range(3)],
    ),
    "Three stages": of(staged, outcome={"column": "y", "order": [0, 1, 2]}),
    "Two covariates": of(count=3, markers=marker(adjust=["m2", "m3"])),
    "Five readers": of(rated, readers={key: key for key in ("reader", "case", "modality")}),
    "Screen of 1,000 markers": of(count=1000, rows=500, markers=[], screen={"direction": "higher"}),
    "Job": of(bootstrap={}),
    "Job, heavy ties": of(tied, bootstrap={}),
    "Job, 1% prevalence": of(prevalence=0.01, bootstrap={}),
    "Job, 50 groups": of(grouped, rows=10_000, group="g", bootstrap={}),
    "Job, 100 markers": of(count=100, rows=1000, bootstrap={}),
    "Job, clusters": of(clustered, rows=10_000, cluster="subject", bootstrap={}),
    "Job, weights": of(
        setting("w", lambda data: 1 + numbered(5)(data)), rows=10_000, weight="w", bootstrap={}
    ),
    "Job, covariates": of(count=3, rows=2000, markers=marker(adjust=["m2", "m3"]), bootstrap={}),
    "Job, simultaneous band and other methods": of(
        rows=10_000, **METHODS, bootstrap={"simultaneous": True}
    ),
    "Job, model refitted in each replicate": of(count=3, rows=2000, **MODEL, bootstrap={}),
    "DeLong, 10 markers with 5% missing": of(with_gaps, 10, rows=10_000, compare={}),
    "DeLong, 100 markers": of(count=100, rows=1000, compare={}),
    "DeLong, 50 groups": of(grouped, rows=10_000, group="g", compare={}),
    "Bootstrap test": of(count=2, rows=10_000, compare={"method": "bootstrap"}),
    "Venkatraman, paired": of(count=2, rows=10_000, compare={"method": "venkatraman"}),
    "Venkatraman, unpaired": of(halved, rows=10_000, group="g", compare={"method": "venkatraman"}),
}
