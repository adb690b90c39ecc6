"""Plots and reports over HTTP, against one bare matplotlib line plot in the same format.

    python -m benchmarks.renderings

The bare plot has 100 points and matplotlib's defaults, so its PNG has 100 dpi to our 300.
"""

import io
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.timing import duration, median_seconds, print_table
from roclab.reports.requests import FORMATS
from tests.reports.studies import BOOTSTRAP, STUDIES, markers
from tests.support.processes import Roclab

BUDGET = 0.4  # seconds for each rendering
LOADS: dict[str, Callable[[], dict[str, Any]]] = {
    "1 curve, 200 rows": lambda: markers(["marker"], 200) | {"bootstrap": BOOTSTRAP},
    "1 curve, 1,000,000 rows": lambda: markers(["marker"], 1_000_000) | {"bootstrap": BOOTSTRAP},
    "5 curves, every method": STUDIES["everything"],
    "12 curves, 66 comparisons": STUDIES["twelve"],
    "200 curves": lambda: markers([f"m{number}" for number in range(200)], 200),
}


def bare_plot(format_: str) -> None:
    figure = Figure()
    figure.subplots().plot(range(100))
    figure.savefig(io.BytesIO(), format=format_)


def fetch(service: Roclab, path: str) -> None:
    service.client.get(path).raise_for_status()


def measure(service: Roclab) -> Iterator[tuple[str, float, float]]:
    """Rows of (work, our seconds, the bare plot's seconds)."""

    def seconds(path: str) -> float:
        return median_seconds(partial(fetch, service, path), BUDGET)

    bare = {each: median_seconds(partial(bare_plot, each)) for each in ("svg", "png", "pdf")}
    for load, spec in LOADS.items():
        job = service.run_job(spec())
        path = job["links"]["self"]
        kinds = [plot["kind"] for plot in service.client.get(f"{path}/report.json").json()["plots"]]
        for format_, peer in bare.items():
            times = {kind: seconds(f"{path}/plots/{kind}.{format_}") for kind in kinds}
            for kind in dict.fromkeys(["roc", max(times, key=times.__getitem__)]):
                yield f"{kind}.{format_}: {load}", times[kind], peer
        for format_ in FORMATS["report"]:
            yield f"report.{format_}: {load}", seconds(f"{path}/report.{format_}"), bare["svg"]


def interference(service: Roclab) -> tuple[float, float]:
    """The seconds of a quick analysis while PDF reports are made without pause, and alone."""
    path, spec = service.run_job(STUDIES["twelve"]())["links"]["self"], markers(["marker"], 200)
    stop = threading.Event()

    def analyse() -> None:
        service.client.post("/v1/analyses", json=spec).raise_for_status()

    def keep_rendering() -> None:
        while not stop.is_set():
            fetch(service, f"{path}/report.pdf")

    alone = median_seconds(analyse)
    threads = [threading.Thread(target=keep_rendering) for _ in range(4)]
    for thread in threads:
        thread.start()
    try:
        return median_seconds(analyse), alone
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Roclab(Path(folder)) as service:
        print("The ROC plot, and the slowest plot if that is another.")
        rows = (
            [work, duration(ours), duration(peer), f"{ours / peer:.2f}"]
            for work, ours, peer in measure(service)
        )
        print_table(["Work", "roclab", "Bare plot", "Ratio"], rows)
        busy, idle = map(duration, interference(service))
        print(f"\nA quick analysis: {idle} alone, {busy} beside reports.")


if __name__ == "__main__":
    main()
