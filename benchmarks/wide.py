"""Every feature through HTTP, on a small input, a usual one and ten times that.

    python -m benchmarks.wide [WORD]

With a word, only the rows whose name holds it. Memory is the peak of the largest process while
the largest input runs, each row on a service of its own.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from benchmarks import inputs
from benchmarks.inputs import Body, Columns, as_json, censored, spec, study, upload
from benchmarks.timing import call, duration, median_seconds, print_table, quick, to_the_end
from tests.support.processes import Roclab

Maker = Callable[[int, int], Callable[[], object]]  # from a port and a number of rows to the work
Change = Callable[[Columns], Columns]
MODEL = {"models": [{"name": "panel", "predictors": ["m1", "m2", "m3"]}], "markers": []}
METHODS = {
    "grey_zone": {},
    "partial_auc": {"specificity": [0.8, 1]},
    "sensitivity_at": [0.9],
    "specificity_at": [0.9],
    "precision_recall": True,
    "smooth": True,
}


def posted(change: Change = dict, count: int = 1, *, prevalence: float = 0.5, **keys: Any) -> Maker:
    def make(port: int, rows: int) -> Callable[[], object]:
        body = as_json(spec(count, data=change(study(rows, count, prevalence=prevalence))) | keys)
        return partial(to_the_end if {"bootstrap", "compare"} & set(keys) else quick, port, body)

    return make


def uploaded(write: Callable[[Columns], bytes], **keys: Any) -> Maker:
    return lambda port, rows: partial(quick, port, upload(write(study(rows)), spec(**keys)))


def stored(port: int, rows: int) -> Callable[[], object]:
    dataset = call(port, "/v1/datasets", upload(inputs.as_csv(study(rows)), {}))
    return partial(quick, port, as_json(spec(dataset=dataset["id"])))


def row_objects(port: int, rows: int) -> Callable[[], object]:
    body: Body = as_json(spec(data=inputs.as_rows(study(rows))))
    return partial(quick, port, body)


def long_csv(data: Columns) -> bytes:
    size = len(data["y"])
    return inputs.as_csv(
        {"id": np.arange(size), "y": data["y"], "test": ["m1"] * size, "result": data["m1"]}
    )


def adding(name: str, make: Callable[[Columns], Any]) -> Change:
    return lambda data: data | {name: make(data)}


def numbered(every: int) -> Callable[[Columns], Any]:
    return lambda data: np.arange(len(data["y"])) % every


def with_gaps(data: Columns) -> Columns:
    rng = np.random.default_rng(2)
    return data | {
        name: np.where(rng.random(len(column)) < 0.05, None, column)
        for name, column in data.items()
        if name != "y"
    }


tied = adding("m1", lambda data: data["m1"].round())
grouped, halved = adding("g", numbered(50)), adding("g", numbered(2))
clustered = adding("subject", lambda data: np.arange(len(data["y"])) // 4)

WORK: list[tuple[str, int, Maker]] = [
    ("JSON columns", 100_000, posted()),
    ("JSON rows", 100_000, row_objects),
    ("CSV", 100_000, uploaded(inputs.as_csv)),
    (
        "CSV, one row per result",
        100_000,
        uploaded(long_csv, long={"subject": "id", "test": "test", "value": "result"}),
    ),
    ("Parquet", 100_000, uploaded(inputs.as_parquet)),
    ("XLSX", 20_000, uploaded(inputs.as_xlsx)),
    ("FHIR NDJSON", 10_000, uploaded(inputs.as_fhir)),
    ("HL7 v2", 10_000, uploaded(inputs.as_hl7)),
    ("Stored dataset", 100_000, stored),
    ("Heavy ties", 100_000, posted(tied)),
    ("1% prevalence", 100_000, posted(prevalence=0.01)),
    (
        "Sorted input",
        100_000,
        posted(lambda data: {k: v[np.argsort(data["m1"])] for k, v in data.items()}),
    ),
    (
        "Text labels",
        100_000,
        posted(
            adding("y", lambda data: np.where(data["y"], "ill", "well")),
            outcome={"column": "y", "positive": "ill"},
        ),
    ),
    ("5% missing", 100_000, posted(with_gaps)),
    ("2% censored", 100_000, posted(adding("m1", lambda data: censored(data["m1"])))),
    ("50 groups", 100_000, posted(grouped, group="g")),
    ("100 markers", 5000, posted(count=100)),
    ("Clusters", 100_000, posted(clustered, cluster="subject")),
    ("Split", 100_000, posted(halved, split={"column": "g", "derivation": 0, "validation": 1})),
    ("Logistic model", 100_000, posted(count=3, **MODEL)),
    (
        "Calibration",
        100_000,
        posted(
            adding("m1", lambda data: expit(data["m1"])),
            markers=[{"column": "m1", "direction": "higher", "probability": True}],
        ),
    ),
    ("Other closed forms together", 100_000, posted(**METHODS)),
    ("Job", 100_000, posted(bootstrap={})),
    ("Job, heavy ties", 100_000, posted(tied, bootstrap={})),
    ("Job, 1% prevalence", 100_000, posted(prevalence=0.01, bootstrap={})),
    ("Job, 50 groups", 10_000, posted(grouped, group="g", bootstrap={})),
    ("Job, 100 markers", 1000, posted(count=100, bootstrap={})),
    ("Job, clusters", 10_000, posted(clustered, cluster="subject", bootstrap={})),
    (
        "Job, simultaneous band and other methods",
        10_000,
        posted(**METHODS, bootstrap={"simultaneous": True}),
    ),
    ("Job, model refitted in each replicate", 2000, posted(count=3, **MODEL, bootstrap={})),
    ("DeLong, 10 markers with 5% missing", 10_000, posted(with_gaps, 10, compare={})),
    ("DeLong, 100 markers", 1000, posted(count=100, compare={})),
    ("DeLong, 50 groups", 10_000, posted(grouped, group="g", compare={})),
    ("Bootstrap test", 10_000, posted(count=2, compare={"method": "bootstrap"})),
    ("Venkatraman, paired", 10_000, posted(count=2, compare={"method": "venkatraman"})),
    ("Venkatraman, unpaired", 10_000, posted(halved, group="g", compare={"method": "venkatraman"})),
]


def peak_megabytes(service: Roclab) -> float:
    """Linux's high-water mark of resident memory, in the service's largest process."""
    statuses = (Path(f"/proc/{child.pid}/status").read_text() for child in service.children(True))
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1024


def rows(word: str) -> Iterator[list[str]]:
    for name, usual, make in WORK:
        if word in name:
            with tempfile.TemporaryDirectory() as folder, Roclab(Path(folder)) as service:
                times = [
                    median_seconds(make(service.port, size), 1) for size in (200, usual, 10 * usual)
                ]
                memory = f"{peak_megabytes(service):,.0f} MB"
            yield [
                name,
                duration(times[0]),
                f"{usual:,}",
                *map(duration, times[1:]),
                f"{times[2] / times[1]:.1f}×",
                memory,
            ]


if __name__ == "__main__":
    header = ["Work", "200 rows", "Usual rows", "Usual", "Ten times", "Growth", "Memory"]
    print_table(header, rows(" ".join(sys.argv[1:])))
