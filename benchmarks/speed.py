"""roclab beside its peers in R and Python, as ratios from one run.

    python -m benchmarks.speed

docs/performance.md lists what it needs.
"""

import hashlib
import math
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import rapidstats.metrics
from scipy.special import expit
from scipy.stats import mannwhitneyu
from sklearn.metrics import average_precision_score

import roclab
from benchmarks.first_release import first_release
from benchmarks.inputs import (
    HORIZONS,
    as_bundle,
    as_csv,
    as_fhir,
    as_hl7,
    as_json,
    censored,
    follow_up,
    spec,
    study,
    upload,
)
from benchmarks.peers import Plumber, in_r
from benchmarks.timing import (
    call,
    duration,
    in_turns,
    median_seconds,
    print_table,
    quick,
    quick_on_kept_connection,
    seconds_each,
    to_the_end,
)
from roclab import memory
from roclab.analysis.figures import analyse, tasks
from roclab.intake import study_from
from roclab.limits import Limits
from roclab.schemas.derive import to_json
from tests.analysis.running import study_of
from tests.support.processes import RedisServer, Roclab

BOOTSTRAP: dict[str, Any] = {"bootstrap": {}}
RANGE = {"partial_auc": {"specificity": [0.8, 1]}}


@dataclass(frozen=True)
class Race:
    work: str
    peer: str
    theirs: Callable[[], float]  # seconds
    ours: Callable[[int], float]  # seconds, on the service at that port
    rounds: int = 3


def job(data: dict[str, Any], markers: int = 1, **keys: Any) -> Callable[[int], float]:
    body = as_json(spec(markers, data=data, **keys))
    return lambda port: median_seconds(partial(to_the_end, port, body))


def analysis(
    rows: int, timer: Callable[..., float] = median_seconds, send: Callable[..., Any] = quick
) -> Callable[[int], float]:
    body = as_json(spec(data=study(rows)))
    return lambda port: timer(partial(send, port, body))


def jobs(folder: Path) -> Iterator[Race]:
    for peer, name, sizes in (
        ("pROC `ci.se`", "band", (200, 10_000)),
        ("fbroc", "fbroc", (200, 10_000, 100_000, 1_000_000)),
    ):
        for rows in sizes:
            data = study(rows)
            theirs, ours = partial(in_r, name, data, folder), job(data, **BOOTSTRAP)
            is_slow = rows > (200 if name == "band" else 10_000)
            yield Race(f"Job, {rows:,} rows", peer, theirs, ours, 1 if is_slow else 3)

    studies = [{"id": str(k), **spec(data=study(200, seed=k), **BOOTSTRAP)} for k in range(1000)]
    body = as_json({"studies": studies})
    yield Race(
        "Batch, 1,000 jobs of 200 rows",
        "pROC `ci.se`, one study's time × 1,000",
        lambda: 1000 * in_r("band", study(200), folder),
        lambda port: median_seconds(partial(to_the_end, port, body, "/v1/batches")),
        rounds=1,
    )
    data = study(100_000, 10)
    yield Race(
        "All pairs of 10 markers, 100,000 rows",
        "pROC `roc.test`",
        partial(in_r, "all_pairs", data, folder),
        job(data, 10, compare={}),
        rounds=1,
    )


def quick_analyses(folder: Path) -> Iterator[Race]:
    yield Race(
        "Quick, 1,000,000 rows",
        "pROC, in process",
        partial(in_r, "quick", study(1_000_000), folder),
        analysis(1_000_000),
    )
    with Plumber(folder) as plumber:
        for work, rows, timer in (
            ("Quick, 200 rows", 200, median_seconds),
            ("Quick, 200 rows, 4 callers: 1 / rate", 200, seconds_each),
            *((f"Quick, {rows:,} rows", rows, median_seconds) for rows in (10**4, 10**5, 10**6)),
        ):
            # plumber gets new connections, since it stalls for 40 ms on one that is kept open.
            rounds = 5 if rows == 200 else 3 if rows < 10**6 else 1
            race = partial(Race, peer="pROC behind plumber", rounds=rounds)
            anew, kept = analysis(rows, timer), analysis(rows, timer, quick_on_kept_connection)
            theirs = partial(anew, plumber.port)
            yield race(work, theirs=theirs, ours=anew)
            if rows == 200:
                yield race("The same, with our connection kept open", theirs=theirs, ours=kept)


def resampled_methods(folder: Path) -> Iterator[Race]:
    large, small = study(100_000, 2), study(5000, 2)
    for work, peer, name, data, replicates, markers, keys in (
        (
            "Partial AUC interval",
            "pROC `ci.auc`",
            "partial_bootstrap",
            large,
            100,
            1,
            BOOTSTRAP | RANGE,
        ),
        ("Optimism-corrected cutoff", "cutpointr", "out_of_bag", large, 100, 1, BOOTSTRAP),
        (
            "Bootstrap test",
            "pROC `roc.test`",
            "bootstrap_test",
            large,
            100,
            2,
            {"compare": {"method": "bootstrap"}},
        ),
        (
            "Venkatraman's test",
            "pROC `roc.test`",
            "venkatraman",
            small,
            40,
            2,
            {"compare": {"method": "venkatraman"}},
        ),
    ):
        label = f"{work}, {len(data['y']):,} rows"
        yield Race(
            label,
            f"{peer}, scaled from {replicates} replicates",
            partial(in_r, name, data, folder, replicates),
            job(data, markers, **keys),
            rounds=1,
        )


def race_rows(folder: Path, ports: list[int]) -> Iterator[list[str]]:
    for races in (jobs, quick_analyses, resampled_methods):
        for race in races(folder):
            ours = (partial(race.ours, port) for port in ports)
            yield _raced(race.work, race.peer, [race.theirs, *ours], race.rounds)


def _raced(work: str, peer: str, timers: list[Callable[[], float]], rounds: int = 3) -> list[str]:
    """The peer's timer comes first."""
    theirs, *ours = in_turns(timers, rounds)
    return [work, peer, duration(theirs), *(duration(t) + _ratio(theirs / t) for t in ours)]


def closed_form_rows(folder: Path) -> Iterator[list[str]]:
    """What each method adds to an analysis of 100,000 rows, in process so that noise is small."""
    data = study(100_000, 3)
    data["risk"] = expit(data["m1"] - 0.5)

    def seconds(**keys: Any) -> float:
        return median_seconds(lambda: roclab.analyze(data, spec() | keys))

    risk = {"column": "risk", "direction": "higher", "probability": True}
    for work, peer, name, keys in (
        (
            "Logistic model of 3 markers",
            "R's `glm`",
            "logistic",
            {"markers": [], "models": [{"name": "m", "predictors": ["m1", "m2", "m3"]}]},
        ),
        ("Calibration", "R's `glm`, twice", "calibration", {"markers": [risk]}),
        ("Partial AUC", "pROC `auc`", "partial", RANGE),
        (
            "Closest to the corner",
            "pROC `coords`",
            "closest",
            {"cutoffs": [{"method": "youden"}, {"method": "closest_to_corner"}]},
        ),
        (
            "Sensitivity at a specificity",
            "pROC `coords`",
            "sensitivity_at",
            {"sensitivity_at": [0.9]},
        ),
        ("Binormal curve", "pROC `smooth`", "smooth", {"smooth": True}),
        ("Average precision", "scikit-learn", None, {"precision_recall": True}),
    ):
        theirs = (
            in_r(name, data, folder)
            if name
            else median_seconds(partial(average_precision_score, data["y"], data["m1"]))
        )
        added = max(seconds(**keys) - seconds(), 0)
        yield [work, peer, duration(theirs), duration(added), f"{added / theirs:.2f}"]


def library_rows(folder: Path) -> Iterator[list[str]]:
    """The library beside its fastest peers, all in one process with the data in memory."""

    def row(
        work: str, peer: str, theirs: Callable[[], float], ours: Callable[[], object]
    ) -> list[str]:
        return _raced(work, peer, [theirs, partial(median_seconds, ours)])

    y, scores = study(1_000_000).values()
    yield row(
        "`roclab.roc`, 1,000,000 rows",
        "rapidstats' AUC alone",
        partial(median_seconds, partial(rapidstats.metrics.roc_auc, y, scores)),
        partial(roclab.roc, y, scores, positive=1, direction="higher"),
    )
    wide = study(200, 20_000)
    positive, matrix = wide["y"] == 1, np.array([*wide.values()][1:])
    classes = matrix[:, positive], matrix[:, ~positive]
    screen = partial(roclab.analyze, wide, spec(0, screen={"direction": "higher"}))
    for work, ours in (
        ("Screen, 20,000 markers of 200 rows", lambda: screen().screen.columns),
        ("The same, on one thread", lambda: screen(threads=1).screen.columns),
        ("The same, read as an object for each marker", lambda: list(screen().screen)),
    ):
        theirs = partial(median_seconds, partial(mannwhitneyu, *classes, axis=1))
        yield row(work, "SciPy's `mannwhitneyu`", theirs, ours)
    followed = follow_up(20_000)
    timed = spec(horizons=HORIZONS, outcome={"column": "y", "positive": 1, "time": "time"})
    yield row(
        "Three horizons, 20,000 rows",
        "riskRegression's `Score`",
        partial(in_r, "horizons", followed, folder),
        partial(roclab.analyze, followed, timed),
    )


def clinical_rows(folder: Path, port: int) -> Iterator[list[str]]:
    """Beside a service of version 0.1, which is taken from git's history."""
    with first_release(folder / "release", "api") as release:
        assert call(release.port, "/openapi.json")["info"]["version"] == "0.1.0"
        for name, write in (("FHIR NDJSON", as_fhir), ("FHIR Bundle", as_bundle), ("HL7", as_hl7)):
            body = upload(write(study(20_000)), spec())
            timers = [
                partial(median_seconds, partial(quick, p, body)) for p in (release.port, port)
            ]
            yield _raced(f"{name}, 20,000 patients", "roclab 0.1", timers)


def floor_rows(ports: list[int]) -> Iterator[list[str]]:
    """What some of the work above would take with next to no statistics, and some of its parts."""

    def row(work: str, ours: Callable[[int], float]) -> list[str]:
        return [work, *(duration(ours(port)) for port in ports)]

    def in_process(work: str, ours: Callable[[], object]) -> list[str]:
        return [work, duration(median_seconds(ours)), ""]

    least, tiny = {"bootstrap": {"replicates": 2, "band": False}, "cutoffs": []}, study(4)
    batch = as_json({"studies": [{"id": str(k), **spec(data=tiny, **least)} for k in range(1000)]})
    yield row("A request that does nothing", lambda p: median_seconds(partial(call, p, "/healthz")))
    yield row("Job, 4 rows, 2 replicates of the AUC alone", job(tiny, **least))
    yield row(
        "Batch of 1,000 such jobs",
        lambda port: median_seconds(partial(to_the_end, port, batch, "/v1/batches")),
    )
    memory.reuse_freed_memory()  # as the service does
    [(_, task)] = tasks(study_of(**spec(data=study(200), **BOOTSTRAP)))
    yield in_process("2,000 replicates of 200 rows, in process", partial(task.start(), range(2000)))
    small = as_json(spec(data=study(200))).content
    yield in_process("Quick, 200 rows, from JSON to JSON in process", partial(answer, small))
    text = as_json(study(1_000_000)).content
    yield in_process("Parsing 1,000,000 rows by orjson, in process", partial(orjson.loads, text))
    columns = [*study(200, 20_000).values()][1:]
    yield in_process(
        "Stacking, sorting and hashing 20,000 markers, on one thread",
        lambda: hashlib.sha256(np.sort(np.concatenate(columns).reshape(-1, 200)).data),
    )


def answer(body: bytes) -> bytes:
    return to_json(analyse(study_from(orjson.loads(body), uploads={}, limits=Limits())))


def export_row(port: int) -> list[str]:
    data = study(1_000_000)
    export = upload(as_csv(data | {"m1": list(map(str, censored(data["m1"])))}), spec())
    as_file, clean = (
        median_seconds(partial(quick, port, body)) for body in (export, as_json(spec(data=data)))
    )
    return [
        "1,000,000-row CSV, 2% censored",
        "the same as clean JSON",
        duration(clean),
        duration(as_file),
        f"{as_file / clean:.2f}",
    ]


def _ratio(ratio: float) -> str:
    if math.isnan(ratio):
        return ""
    return f", **{ratio:,.{1 if ratio < 20 else 0}f}×**"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (
            Roclab(folder / "embedded") as embedded,
            RedisServer(folder / "redis") as redis,
            Roclab(folder / "on-redis", redis_url=redis.url) as on_redis,
        ):
            header = ["Work", "Peer", "Peer's time", "Embedded store", "Redis"]
            ports = [embedded.port, on_redis.port]
            print_table(header, race_rows(folder, ports))
            others = chain(library_rows(folder), clinical_rows(folder, embedded.port))
            print_table(["Work", "Peer", "Peer's time", "Ours"], others)
            rows = [*closed_form_rows(folder), export_row(embedded.port)]
            print_table(["Work", "Peer", "Peer's time", "Ours", "Share of the peer's"], rows)
            print_table(["Work", "Embedded store", "Redis"], floor_rows(ports))


if __name__ == "__main__":
    main()
