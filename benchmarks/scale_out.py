"""One worker against two on one Redis, and what a piece of work costs Redis.

    python -m benchmarks.scale_out

Each worker has one process. Redis runs its commands on one thread, so its time for a piece says
how many workers it can keep busy. The last row shows what the machine's second core can gain
with no queue and no store.
"""

import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import orjson

import roclab
from roclab import memory
from tests.support.processes import RedisServer, Roclab
from tests.support.studies import slow_spec, synthetic_spec

REPEATS = 3
LOADS = {
    "One job: 100,000 rows, 20,000 replicates": (
        "/v1/jobs",
        slow_spec(100_000, replicates=20_000),
    ),
    "A batch: 1,000 studies of 200 rows": (
        "/v1/batches",
        {"studies": [{"id": str(seed), **synthetic_spec(seed=seed)} for seed in range(1000)]},
    ),
}


def pieces_ended(workers):
    lines = (line for worker in workers for line in worker.log.splitlines() if "job ended" in line)
    return sum(orjson.loads(line)["pieces"] for line in lines)


def redis_seconds(redis):
    """The CPU time of the thread that runs the commands and syncs the log."""
    cpu = redis.client.info("cpu")
    return cpu["used_cpu_sys_main_thread"] + cpu["used_cpu_user_main_thread"]


def measure(api, redis, workers, route, body):
    """Medians: seconds from the 202 to the end, the number of pieces, Redis's seconds a piece."""
    runs = []
    for _ in range(REPEATS):
        pieces, spent = pieces_ended(workers), redis_seconds(redis)
        accepted = api.client.post(route, json=body).raise_for_status().json()
        started = time.perf_counter()
        assert api.finished(accepted)["status"] == "succeeded"
        seconds, spent = time.perf_counter() - started, redis_seconds(redis) - spent
        time.sleep(0.1)  # for the last log line
        pieces = pieces_ended(workers) - pieces
        runs.append((seconds, pieces, spent / pieces))
    return [statistics.median(figure) for figure in zip(*runs, strict=True)]


def analyse_some(seeds):
    for seed in seeds:
        roclab.analyze(None, synthetic_spec(seed=seed), threads=1, progress=False)


def plain_seconds(processes):
    """The batch's studies, shared between processes that only call the library."""
    shares, runs = [range(first, 1000, processes) for first in range(processes)], []
    with ProcessPoolExecutor(processes, initializer=memory.reuse_freed_memory) as pool:
        for _ in range(1 + REPEATS):
            started = time.perf_counter()
            list(pool.map(analyse_some, shares))
            runs.append(time.perf_counter() - started)
    return statistics.median(runs[1:])


def main():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        redis = stack.enter_context(RedisServer(folder / "redis"))
        api = stack.enter_context(Roclab(folder, "api", redis_url=redis.url))
        workers, rounds = [], []
        for _ in range(2):
            worker = Roclab(folder, "worker", redis_url=redis.url, worker_processes=1)
            workers.append(stack.enter_context(worker))
            rounds.append([measure(api, redis, workers, *load) for load in LOADS.values()])
    print(
        "| Load | 1 worker | 2 workers | Gain | A piece | Redis CPU a piece | Workers to fill it |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, (one, pieces, _), (two, _, cost) in zip(LOADS, *rounds, strict=True):
        piece = one / pieces
        print(
            f"| {name} | {one:.2f} s | {two:.2f} s | {one / two:.2f}× | {piece * 1000:.1f} ms "
            f"| {cost * 1000:.2f} ms | {piece / cost:.0f} |"
        )
    one, two = plain_seconds(1), plain_seconds(2)
    print(f"| Those studies, in the library | {one:.2f} s | {two:.2f} s | {one / two:.2f}× | | | |")


if __name__ == "__main__":
    main()
