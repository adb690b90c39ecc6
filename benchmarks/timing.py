"""Timing as a client sees it: the connection, the request, and the parsed answer."""

import http.client
import math
import statistics
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from typing import Any

import orjson

from benchmarks.inputs import Body


def call(port: int, path: str, body: Body | None = None) -> Any:
    with closing(_connection(port)) as connection:
        return _exchange(connection, path, body)


def _connection(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", port, timeout=900)


@cache
def _kept_connection(
    port: int, _thread: threading.Thread, _body: Body
) -> http.client.HTTPConnection:
    return _connection(port)


def _exchange(connection: http.client.HTTPConnection, path: str, body: Body | None) -> Any:
    headers = {"Content-Type": body.kind} if body else {}
    connection.request("POST" if body else "GET", path, body and body.content, headers)
    answer = connection.getresponse()
    content = answer.read()
    if answer.status >= 300:
        raise RuntimeError(f"{path} answered {answer.status}: {content[:500]!r}")
    return orjson.loads(content) if "/json" in answer.getheader("Content-Type", "") else content


def quick(port: int, body: Body) -> Any:
    return call(port, "/v1/analyses", body)


def quick_on_kept_connection(port: int, body: Body) -> Any:
    connection = _kept_connection(port, threading.current_thread(), body)
    return _exchange(connection, "/v1/analyses", body)


def to_the_end(port: int, body: Body, path: str = "/v1/jobs") -> Any:
    """POST, and then long polls until the job or batch has succeeded."""
    document = call(port, path, body)
    while document["status"] in ("queued", "running"):
        document = call(port, f"{path}/{document['id']}?wait=30")
    if document["status"] != "succeeded":
        raise RuntimeError(f"it ended as {document['status']}: {document.get('error')}")
    return document


def median_seconds(work: Callable[[], object], budget: float = 1.5) -> float:
    """The median of at least three runs, after one that is not counted."""
    times: list[float] = []
    while len(times) < 4 or (sum(times[1:]) < budget and len(times) < 1000):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def in_turns(timers: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """Each timer's median over rounds in which all take turns, so that all meet the same noise."""
    times = [[timer() for timer in timers] for _ in range(rounds)]
    return list(map(statistics.median, zip(*times, strict=True)))


def seconds_each(work: Callable[[], object], callers: int = 4, each: int = 300) -> float:
    """The inverse of the rate that several callers reach together."""
    start = time.perf_counter()
    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(lambda _: work(), range(callers * each)))
    return (time.perf_counter() - start) / (callers * each)


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "not installed"
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1000, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.{2 if value < 10 else 1}f} {unit}"


def print_table(header: list[str], rows: Iterable[Iterable[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
