"""Plots and reports over HTTP, against one bare matplotlib line plot in the same format.

    python -m benchmarks.renderings

The bare plot has 100 points and matplotlib's defaults, so its PNG has 100 dpi to our 300.
"""

import io
import statistics
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from roclab.reports.orders import PLOT_KINDS
from tests.reports.studies import BOOTSTRAP, STUDIES, markers
from tests.support.processes import Roclab

REPEATS = 9
LOADS = {
    "1 curve, 200 rows": lambda: markers(["marker"], 200) | {"bootstrap": BOOTSTRAP},
    "1 curve, 1,000,000 rows": lambda: markers(["marker"], 1_000_000) | {"bootstrap": BOOTSTRAP},
    "5 curves, every method": STUDIES["everything"],
    "12 curves, 66 comparisons": STUDIES["twelve"],
}


def seconds(work, repeats=REPEATS):
    """The median, after one run that loads whatever is needed."""

    def once():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    once()
    return statistics.median(once() for _ in range(repeats))


def bare_plot(format_):
    figure = Figure()
    figure.subplots().plot(range(100))
    figure.savefig(io.BytesIO(), format=format_)


def fetch(service, path):
    service.client.get(path).raise_for_status()


def measure(service):
    """Rows of (work, our seconds, the bare plot's seconds), from a running `Roclab`."""
    bare = {format_: seconds(partial(bare_plot, format_)) for format_ in ("svg", "png", "pdf")}
    rows = []
    for load, spec in LOADS.items():
        job = service.run_job(spec())
        path = job["links"]["self"]
        calibrated = any(curve["calibration"] for curve in job["result"]["curves"])
        kinds = [kind for kind in PLOT_KINDS if calibrated or kind != "calibration"]
        for format_, peer in bare.items():
            times = {
                kind: seconds(partial(fetch, service, f"{path}/plots/{kind}.{format_}"))
                for kind in kinds
            }
            for kind in dict.fromkeys(["roc", max(times, key=times.get)]):
                rows.append((f"{kind}.{format_}: {load}", times[kind], peer))
        report = seconds(partial(fetch, service, f"{path}/report.html"))
        rows.append((f"report.html: {load}", report, bare["svg"]))
    return rows


def interference(service):
    """The seconds of a quick analysis while PDF reports are made without pause, and alone."""
    path, spec = service.run_job(STUDIES["twelve"]())["links"]["self"], markers(["marker"], 200)
    stop = threading.Event()

    def analyse():
        service.client.post("/v1/analyses", json=spec).raise_for_status()

    def keep_rendering():
        while not stop.is_set():
            fetch(service, f"{path}/report.pdf")

    alone = seconds(analyse, 500)
    threads = [threading.Thread(target=keep_rendering) for _ in range(4)]
    for thread in threads:
        thread.start()
    try:
        return seconds(analyse, 500), alone
    finally:
        stop.set()
        for thread in threads:
            thread.join()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Roclab(Path(folder)) as running:
        print("The ROC plot, and the slowest plot if that is another.\n")
        print("| Work | roclab, ms | Bare plot, ms | Ratio |\n|---|---|---|---|")
        for work, ours, peer in measure(running):
            print(f"| {work} | {1000 * ours:.0f} | {1000 * peer:.0f} | {ours / peer:.2f} |")
        busy, idle = interference(running)
        print(
            f"\nA quick analysis: {1000 * idle:.1f} ms alone, {1000 * busy:.1f} ms beside reports."
        )
