"""Start-up, idle cost, and promptness under load.

python -m benchmarks.readiness
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.inputs import as_json, spec, study
from benchmarks.timing import call, duration, print_table, quick, to_the_end
from tests.support.processes import Roclab

QUICK, SMALL_JOB = (as_json(spec(data=study(200), **keys)) for keys in ({}, {"bootstrap": {}}))
IDLE_SECONDS = 10


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def latencies(port: int) -> str:
    times = [seconds(lambda: quick(port, QUICK)) for _ in range(3000)]
    return " / ".join(map(duration, np.quantile(times, [0.5, 0.99])))


def rows(folder: Path) -> Iterator[list[str]]:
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
        yield ["Quick analysis, median / p99: idle workers", latencies(port)]
        call(
            port,
            "/v1/jobs",
            as_json(spec(data=study(1_000_000), bootstrap={"replicates": 100_000})),
        )
        yield ["Quick analysis, median / p99: saturated workers", latencies(port)]
        waits = [seconds(lambda: to_the_end(port, SMALL_JOB)) for _ in range(20)]
        yield ["A small job behind that huge one, worst of 20", duration(max(waits))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print_table(["Measure", "Result"], rows(Path(name)))
