"""How long one key's quick analysis takes while another key does its worst, within the limits.

    python -m benchmarks.fairness [SECONDS_FOR_EACH]

Both keys use one API process. The data are synthetic. The exit code is 1 if an analysis took over
a second.
"""

import multiprocessing
import statistics
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx
import orjson

from tests.service.calls import JSON, KEY_ENTRIES, bearer, quick_spec
from tests.support.processes import Roclab


def as_rows(spec: dict, repeats: int) -> dict:
    rows = [{"ill": a, "marker": b} for a, b in zip(*spec["data"].values(), strict=True)]
    return spec | {"data": rows * repeats}


def with_figures(spec: dict, curves: int, cutoffs: int) -> dict:
    return spec | {
        "markers": spec["markers"] * curves,
        "cutoffs": [{"method": "closest_to_corner"}] * cutoffs,
    }


# What the other key sends, without pause: the route, the body, and on how many connections.
LOADS = {
    "nothing": ("/v1/analyses", dict, 0),
    "small analyses": ("/v1/analyses", lambda: quick_spec(200), 200),
    "the largest small analyses": (
        "/v1/analyses",
        lambda: with_figures(quick_spec(5000), 5, 5),
        64,
    ),
    "small jobs": ("/v1/jobs", lambda: quick_spec(200), 64),
    "20,000 cutoffs": ("/v1/analyses", lambda: with_figures(quick_spec(200), 100, 200), 16),
    "4,000,000 row objects": ("/v1/analyses", lambda: as_rows(quick_spec(1000), 4000), 4),
    "reports": ("/v1/analyses/report.pdf", lambda: with_figures(quick_spec(200), 20, 10), 16),
}


def crowd(url: str, load: str, ready: multiprocessing.Event) -> None:
    path, make_spec, connections = LOADS[load]
    body = orjson.dumps(make_spec())
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
    client = httpx.Client(headers=JSON | bearer("lab"), timeout=120, limits=limits, trust_env=False)

    def send() -> None:
        while True:
            with suppress(httpx.TransportError):
                client.post(url + path, content=body)

    for _ in range(connections):
        threading.Thread(target=send).start()
    ready.set()


def measure(api: Roclab, body: bytes, seconds: float) -> list[float]:
    times, end = [], time.monotonic() + seconds
    while (started := time.monotonic()) < end:
        answer = api.client.post("/v1/analyses", content=body, headers=JSON | bearer("ward"))
        answer.raise_for_status()
        times.append(time.monotonic() - started)
        time.sleep(0.02)
    return times


def main(seconds: float = 10) -> int:
    worst, bodies = 0.0, {rows: orjson.dumps(quick_spec(rows)) for rows in (200, 100_000)}
    for load in LOADS:
        settings = {"api_processes": 1, "api_keys": KEY_ENTRIES, "log_level": "WARNING"}
        with (
            tempfile.TemporaryDirectory() as folder,
            Roclab(Path(folder), "api", **settings) as api,
        ):
            ready = multiprocessing.Event()
            other = multiprocessing.Process(target=crowd, args=(api.url, load, ready))
            other.start()
            try:
                ready.wait()
                for rows, body in bodies.items():
                    times = measure(api, body, seconds / 2)
                    worst = max(worst, *times)
                    median, longest = statistics.median(times), max(times)
                    print(f"{load:28}{rows:8,} rows: median {median:.3f} s, most {longest:.3f} s")
            finally:
                other.kill()
                api.kill()
    return int(worst > 1)


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
