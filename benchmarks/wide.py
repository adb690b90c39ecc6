"""Every feature through each interface, on a small input, a usual one and ten times that.

    python -m benchmarks.wide [WORD]

With a word, only the rows whose name holds it. Each row has a service of its own. Memory is the
peak of its largest process. The growth is from the usual input to the largest, in time and then in
the service's own CPU time, which leaves out what the system spends on supplying fresh memory.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import roclab
from benchmarks.inputs import as_json, upload
from benchmarks.timing import duration, median_seconds, print_table, quick, to_the_end
from benchmarks.workloads import WORKLOADS, Workload
from tests.support.processes import Roclab

BUDGET = 0.6  # seconds for each figure
HEADER = [
    *("Work", "Usual rows", "HTTP: 200 rows", "Usual", "Ten times", "Growth", "In CPU", "Memory"),
    *("Library: 200 rows", "Usual", "Command: usual"),
]


def over_http(service: Roclab, table: Any, spec: dict[str, Any]) -> tuple[float, float]:
    """The seconds that the client waits, and those that the service computes."""
    body = upload(table, spec) if isinstance(table, bytes) else as_json(spec | {"data": table})
    send = partial(to_the_end if {"bootstrap", "compare"} & spec.keys() else quick, service.port)
    processes, runs = service.children(recursive=True), count()

    def cpu_seconds() -> float:
        return sum(process.cpu_times().user for process in processes)

    before = cpu_seconds()
    seconds = median_seconds(lambda: (send(body), next(runs)), BUDGET)
    return seconds, (cpu_seconds() - before) / next(runs)


def saved(table: Any, folder: Path) -> Path:
    (folder / "study").write_bytes(table if isinstance(table, bytes) else as_json(table).content)
    return folder / "study"


def in_process(table: Any, spec: dict[str, Any], folder: Path) -> float:
    table = saved(table, folder) if isinstance(table, bytes) else table
    return median_seconds(partial(roclab.analyze, table, spec, progress=False), BUDGET)


def by_command(table: Any, spec: dict[str, Any], folder: Path) -> float:
    (folder / "spec.json").write_bytes(as_json(spec).content)
    command = ["analyze", saved(table, folder), "--spec", folder / "spec.json"]
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "roclab_service", *command], check=True, capture_output=True
    )
    return time.perf_counter() - start


def peak_megabytes(service: Roclab) -> float:
    """Linux's high-water mark of resident memory, in the service's largest process."""
    statuses = (Path(f"/proc/{child.pid}/status").read_text() for child in service.children(True))
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1024


def row(name: str, load: Workload, folder: Path) -> list[str]:
    tables = [load.table(size) for size in (200, load.usual_rows, 10 * load.usual_rows)]
    with Roclab(folder) as service:
        times, cpu = zip(*(over_http(service, table, load.spec) for table in tables), strict=True)
        memory = peak_megabytes(service)
    return [
        *(name, f"{load.usual_rows:,}", *map(duration, times)),
        *(f"{times[2] / times[1]:.1f}×", f"{cpu[2] / cpu[1]:.1f}×", f"{memory:,.0f} MB"),
        *(duration(in_process(table, load.spec, folder)) for table in tables[:2]),
        duration(by_command(tables[1], load.spec, folder)),
    ]


def main(word: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        chosen = ((name, load) for name, load in WORKLOADS.items() if word in name)
        print_table(
            HEADER, (row(name, load, Path(tempfile.mkdtemp(dir=folder))) for name, load in chosen)
        )


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]))
