"""Every kind of job that version 0.1 had, on that version and on this one.

    python -m benchmarks.first_release

The two take turns, job by job. Version 0.1 is taken from git's history.
"""

import os
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.inputs import Body, as_json
from benchmarks.timing import call, duration, print_table, to_the_end
from benchmarks.workloads import WORKLOADS
from tests.support.processes import RedisServer, Roclab

COMMIT = "9f63c52"
LATER_DESIGNS = "Job, weights", "Job, covariates"
SECONDS_PER_RACE = 4


def first_release(folder: Path, command: str = "serve", **settings: Any) -> Roclab:
    source = folder / "source"
    subprocess.run(["git", "clone", "-q", Path(__file__).parents[1], source], check=True)
    subprocess.run(["git", "-C", source, "checkout", "-q", COMMIT], check=True)
    release = Roclab(folder / "service", command, **settings)
    paths = (str(source / part) for part in ("", "service", "worker"))
    release.env |= {"PYTHONPATH": os.pathsep.join(paths), "PYTHONSAFEPATH": "1"}
    return release


def race(body: Body, ports: list[int]) -> str:
    """This version's median time, and that over the first one's."""
    rounds: list[list[float]] = []
    while len(rounds) < 6 or sum(map(sum, rounds)) < SECONDS_PER_RACE:
        rounds.append([])
        for port in ports:
            start = time.perf_counter()
            to_the_end(port, body)
            rounds[-1].append(time.perf_counter() - start)
    now, before = map(statistics.median, zip(*rounds[1:], strict=True))
    return f"{duration(now)}, **{now / before:.2f}**"


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stores = []
        for store in ("embedded", "redis"):
            ports = []
            for version, make in (("0.2", Roclab), ("0.1", first_release)):
                own, settings = folder / f"{store}-{version}", {}
                if store == "redis":
                    settings["redis_url"] = stack.enter_context(RedisServer(own / "redis")).url
                ports.append(stack.enter_context(make(own, **settings)).port)
            assert call(ports[1], "/openapi.json")["info"]["version"] == "0.1.0"
            stores.append(ports)

        def row(name: str) -> list[str]:
            load = WORKLOADS[name]
            bodies = [as_json(load.spec | {"data": load.table(n)}) for n in (200, load.usual_rows)]
            races = (race(body, ports) for ports in stores for body in bodies)
            return [name, f"{load.usual_rows:,}", *races]

        jobs = (n for n, load in WORKLOADS.items() if load.spec.keys() & {"bootstrap", "compare"})
        print_table(
            ["Work", "Usual rows", "Embedded: 200 rows", "Usual", "Redis: 200 rows", "Usual"],
            (row(name) for name in jobs if name not in LATER_DESIGNS),
        )


if __name__ == "__main__":
    main()
