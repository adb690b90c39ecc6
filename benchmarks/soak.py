"""A mixed load on loopback, which must show no error and flat memory.

python -m benchmarks.soak [--seconds 300] [--store sqlite|redis]
"""

import gzip
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import click
import httpx
import numpy as np
import orjson
import psutil

from benchmarks.timing import duration, print_table
from tests.support.processes import RedisServer, Roclab
from tests.support.studies import slow_spec, synthetic_spec

STORES = ["sqlite", "redis"]
CALLERS = 4
ALLOWED_GROWTH = 1.15
JSON = {"Content-Type": "application/json"}

SMALL = synthetic_spec(200)
QUICK = SMALL | {"bootstrap": None}
LARGE_QUICK = gzip.compress(orjson.dumps(synthetic_spec(200_000) | {"bootstrap": None}))
LARGE_JOB = orjson.dumps(slow_spec(20_000))
CSV = "ill;marker\n" + "".join(f"{a};{b}\n" for a, b in zip(*SMALL["data"].values(), strict=True))


def expect(status: int, answer: httpx.Response) -> httpx.Response:
    if answer.status_code != status:
        raise AssertionError(f"{answer.status_code} in place of {status}")
    return answer


def see_through(client: httpx.Client, accepted: httpx.Response, *links: str) -> None:
    """Wait for a job or batch to succeed, follow some of its links, and erase it."""
    work: Any = expect(202, accepted).json()
    while work["status"] in ("queued", "running"):
        work = expect(200, client.get(work["links"]["self"], params={"wait": 10})).json()
    if work["status"] != "succeeded":
        raise AssertionError(f"ended as {work['status']}")
    for link in links:
        expect(200, client.get(work["links"][link]))
    expect(204, client.delete(work["links"]["self"]))


def quick(client: httpx.Client) -> None:
    expect(200, client.post("/v1/analyses", json=QUICK))


def large_quick(client: httpx.Client) -> None:
    headers = JSON | {"Content-Encoding": "gzip"}
    expect(200, client.post("/v1/analyses", content=LARGE_QUICK, headers=headers))


def bad_input(client: httpx.Client) -> None:
    expect(422, client.post("/v1/analyses", json=QUICK | {"group": "absent"}))
    expect(400, client.post("/v1/jobs", content=LARGE_JOB[:-1], headers=JSON))


def dataset(client: httpx.Client) -> None:
    stored = expect(201, client.post("/v1/datasets", files={"file": CSV}))
    spec = QUICK | {"data": None, "dataset": stored.json()["id"]}
    expect(200, client.post("/v1/analyses", json=spec))
    expect(204, client.delete(stored.headers["Location"]))


def job(client: httpx.Client) -> None:
    see_through(client, client.post("/v1/jobs", json=SMALL))


def large_job_and_report(client: httpx.Client) -> None:
    see_through(client, client.post("/v1/jobs", content=LARGE_JOB, headers=JSON), "report")


def canceled_job(client: httpx.Client) -> None:
    links = expect(202, client.post("/v1/jobs", content=LARGE_JOB, headers=JSON)).json()["links"]
    expect(200, client.post(links["cancel"]))
    expect(204, client.delete(links["self"]))


def batch(client: httpx.Client) -> None:
    body = {"defaults": SMALL, "studies": [{"id": str(number)} for number in range(20)]}
    see_through(client, client.post("/v1/batches", json=body), "results", "summary")


def scrape(client: httpx.Client) -> None:
    expect(200, client.get("/metrics"))
    expect(200, client.get("/readyz"))


MIX: dict[Callable[[httpx.Client], None], int] = {
    quick: 140,
    job: 24,
    bad_input: 12,
    dataset: 10,
    scrape: 6,
    large_quick: 2,
    canceled_job: 2,
    batch: 2,
    large_job_and_report: 2,
}


def call(url: str, seed: int, deadline: float) -> Iterator[tuple[str, float, str | None]]:
    """One caller's steps: the kind, its seconds, and what went wrong."""
    chance = random.Random(seed)
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        while (started := time.monotonic()) < deadline:
            [step], error = chance.choices(list(MIX), list(MIX.values())), None
            try:
                step(client)
            except (AssertionError, httpx.HTTPError) as failure:
                error = repr(failure)
            yield step.__name__, time.monotonic() - started, error


def warm_up(url: str) -> None:
    """Let each API process start its renderer, which would otherwise look like growth."""
    limits = httpx.Limits(max_keepalive_connections=0)
    with httpx.Client(base_url=url, timeout=60, trust_env=False, limits=limits) as client:
        for _ in range(10):
            expect(200, client.post("/v1/analyses/report.html", json=QUICK))


def megabytes(service: Roclab) -> float:
    """Of all the service's processes, with shared pages counted once."""
    total = 0
    for process in service.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 2**20


def soak(store: str, seconds: int) -> bool:
    """Run the load on one store, print its figures, and say whether it held."""
    redis = store == "redis"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = {"redis_url": stack.enter_context(RedisServer(folder)).url} if redis else {}
        service = stack.enter_context(Roclab(folder, **settings))
        warm_up(service.url)
        pool = stack.enter_context(ThreadPoolExecutor(CALLERS))
        deadline, memory = time.monotonic() + seconds, []
        callers = [pool.submit(list, call(service.url, seed, deadline)) for seed in range(CALLERS)]
        while time.monotonic() < deadline:
            memory.append(megabytes(service))
            time.sleep(0.5)
        steps = [step for caller in callers for step in caller.result()]
        logged_errors = service.log.count('"level":"error"')

    times = defaultdict(list)
    for kind, taken, _ in steps:
        times[kind].append(taken)
    rows = (
        [kind, f"{len(taken):,}", *map(duration, np.quantile(taken, [0.5, 0.99]))]
        for kind, taken in sorted(times.items())
    )
    print(f"\n{store}\n")
    print_table(["Step", "Count", "Median", "99th percentile"], rows)
    errors = Counter(f"{kind}: {error}" for kind, _, error in steps if error)
    fifths = [float(np.median(part)) for part in np.array_split(memory, 5)]
    print(f"\nerrors: {dict(errors) or 0}; in the log: {logged_errors}")
    print("memory in each fifth of the run, MB:", *map(round, fifths))
    grew = fifths[-1] > ALLOWED_GROWTH * fifths[1]  # the first fifth fills caches
    return not (errors or logged_errors or grew)


@click.command(help=__doc__)
@click.option("--seconds", default=300, help="On each store.")
@click.option("--store", type=click.Choice(STORES), help="Both by default.")
def main(seconds: int, store: str | None) -> None:
    held = [soak(each, seconds) for each in ([store] if store else STORES)]
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
