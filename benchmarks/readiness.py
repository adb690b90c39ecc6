"""Start-up, idle cost, the command line, and promptness under load.

python -m benchmarks.readiness
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.inputs import as_csv, as_json, spec, study
from benchmarks.timing import call, duration, median_seconds, print_table, quick, to_the_end
from tests.support.processes import Roclab

QUICK, SMALL_JOB = (as_json(spec(data=study(200), **keys)) for keys in ({}, {"bootstrap": {}}))
IDLE_SECONDS = 10
FIRST_CALLS = """
from timeit import timeit
call = "roclab.roc([0, 1] * 100, range(200), positive=1, direction='higher'"
for step in ("global roclab; import roclab", call + ")", call + ", bootstrap={})"):
    print(timeit(step, number=1, globals=globals()))
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def latencies(port: int) -> str:
    times = [seconds(lambda: quick(port, QUICK)) for _ in range(3000)]
    return " / ".join(map(duration, np.quantile(times, [0.5, 0.99])))


def submit(service: Roclab, folder: Path, files: int, report: str) -> float:
    """`roclab submit` on so many files of 200 rows, each with a bootstrap."""
    (folder / "studies").mkdir(parents=True)
    (folder / "spec.json").write_bytes(as_json(spec(bootstrap={})).content)
    for number in range(files):
        (folder / f"studies/{number}.csv").write_bytes(as_csv(study(200, seed=number)))
    command = [sys.executable, "-m", "roclab_service", "submit", "studies", "--spec", "spec.json"]
    command += ["--url", service.url, "--report", report]
    return seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))


def library_rows(folder: Path) -> Iterator[list[str]]:
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "library-kernels")}
    for which in ("first", "second"):
        printed = subprocess.check_output([sys.executable, "-c", FIRST_CALLS], env=environment)
        steps = "`import roclab`", "the first `roclab.roc`", "then the first bootstrap"
        for step, taken in zip(steps, printed.split(), strict=True):
            yield [f"Python's {which} run: {step}", duration(float(taken))]


def rows(folder: Path) -> Iterator[list[str]]:
    yield from library_rows(folder)
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")  # empty, as after installing
    for which in ("first", "second"):
        start = time.perf_counter()
        with Roclab(folder) as service:
            first_job = seconds(lambda: to_the_end(service.port, SMALL_JOB))
            yield [
                f"`roclab serve` to the first finished job, {which} start",
                duration(time.perf_counter() - start),
            ]
            yield ["of which that job", duration(first_job)]
    with Roclab(folder) as service:
        port, processes = service.port, service.children(recursive=True)
        time.sleep(2)
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        time.sleep(IDLE_SECONDS)
        used = sum(sum(process.cpu_times()[:2]) for process in processes) - before
        yield ["Idle CPU, of one core", f"{used / IDLE_SECONDS:.1%}"]
        for files, report in ((1, "none"), (1000, "none"), (1000, "html")):
            taken = submit(service, folder / f"{files}-{report}", files, report)
            yield [f"`roclab submit --report {report}`, {files:,} × 200 rows", duration(taken)]
        empty = median_seconds(lambda: call(port, "/healthz"))
        yield ["A request that does nothing, on a new connection", duration(empty)]
        yield ["Quick analysis, median / p99: idle workers", latencies(port)]
        call(
            port,
            "/v1/jobs",
            as_json(
                spec(
                    data=study(1_000_000), bootstrap={"method": "percentile", "replicates": 20_000}
                )
            ),
        )
        yield ["Quick analysis, median / p99: saturated workers", latencies(port)]
        waits = [seconds(lambda: to_the_end(port, SMALL_JOB)) for _ in range(20)]
        yield ["A small job behind that huge one, worst of 20", duration(max(waits))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print_table(["Measure", "Result"], rows(Path(name)))
