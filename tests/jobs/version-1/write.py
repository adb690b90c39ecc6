"""Writes the stores in this folder, which hold synthetic data. Run it with roclab at 9f63c52.

Beside each store goes what that commit answered: the documents as they were stored, and the
results that it went on to compute for the unfinished jobs.
"""

import io
import json
import lzma
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import redis

from roclab.analysis import work
from roclab.jobs import Worker, leases
from roclab.jobs.studies import RecentStudies
from roclab.settings import Settings
from roclab_service.app import create_app
from roclab_service.options import HttpOptions
from roclab_worker.wiring import open_store

HERE = Path(__file__).parent
MILLENNIUM = 1000 * 365 * 86400.0
GRADES = ["neg", "trace", "1+", "2+", "3+"]

random, ill = np.random.default_rng(1), np.arange(80) % 2
crp = np.exp(random.normal(2 + ill, 1)).round(1)
DATA = {
    "ill": ["yes" if each else "no" for each in ill],
    "crp": ["<4" if value < 4 else ">60" if value > 60 else value for value in crp.tolist()],
    "albumin": [None, *random.normal(40 - 4 * ill, 4).round(1).tolist()[1:]],
    "age": random.integers(20, 90, 80).tolist(),
    "sex": random.choice(["f", "m"], 80).tolist(),
    "dipstick": [GRADES[grade] for grade in random.binomial(4, 0.3 + 0.3 * ill)],
    "risk": (1 / (1 + np.exp(-random.normal(2 * ill - 1)))).round(3).tolist(),
    "patient": [f"p{row // 3}" for row in range(80)],
    "n": random.integers(1, 5, 80).tolist(),
    "part": ["first"] * 40 + ["second"] * 40,
}
CRP = {"column": "crp", "direction": "higher", "unit": "mg/L"}
ALBUMIN = {"column": "albumin", "direction": "lower"}
DIPSTICK = {"column": "dipstick", "direction": "higher", "levels": GRADES, "intervals": "each"}
RISK = {"column": "risk", "direction": "higher", "probability": True}
MODEL = {"name": "panel", "predictors": ["albumin", "age", "sex"]}
SAMPLE = {"data": DATA, "outcome": {"column": "ill", "positive": "yes"}}
FIXED = [
    {"method": "fixed", "marker": "crp", "threshold": 10},
    {"method": "fixed", "marker": "dipstick", "threshold": "1+"},
]
STUDIES = {
    "censored and ordinal": {
        "markers": [CRP | {"intervals": [10, 30]}, DIPSTICK],
        "cutoffs": [{"method": "youden"}, *FIXED],
        "compare": {},
    },
    "model": {"markers": [ALBUMIN], "models": [MODEL], "compare": {"margin": 0.05}},
    "clusters": {"markers": [CRP, ALBUMIN], "cluster": "patient", "compare": {}},
    "counts": {"markers": [DIPSTICK], "count": "n", "grey_zone": {}, "pre_test": [0.1]},
    "split": {
        "markers": [CRP],
        "models": [MODEL],
        "split": {"column": "part", "derivation": "first", "validation": "second"},
        "cutoffs": [{"method": "min_sensitivity", "target": 0.8}],
    },
    "groups": {"markers": [ALBUMIN], "group": "sex", "compare": {"method": "venkatraman"}},
    "measures": {
        "markers": [RISK, ALBUMIN],
        "cutoffs": [{"method": "cost", "cost_ratio": 3}, {"method": "closest_to_corner"}],
        "prevalence": 0.2,
        "partial_auc": {"specificity": [0.8, 1]},
        "sensitivity_at": [0.9],
        "specificity_at": [0.9],
        "precision_recall": True,
        "smooth": True,
        "compare": {"method": "bootstrap", "measure": "partial_auc"},
    },
}
BOOTSTRAP = {"bootstrap": {"replicates": 200, "seed": 7, "simultaneous": True}}
SPECS = {name: SAMPLE | BOOTSTRAP | study for name, study in STUDIES.items()}
SPECS["samples"] = {"samples": [SAMPLE | {"markers": [CRP]}, SAMPLE | {"markers": [RISK]}]}
SPECS["samples"] |= BOOTSTRAP | {"compare": {}}
BATCH = {
    "defaults": SAMPLE | BOOTSTRAP,
    "studies": [
        {"id": "crp", "markers": [CRP]},
        {"id": "refused", "markers": [{"column": "absent", "direction": "lower"}]},
        {"id": "albumin", "markers": [ALBUMIN]},
    ],
}


def write(name, settings, snapshot):
    client, store = create_app(settings, HttpOptions()).test_client(), open_store(settings)
    worker, made = Worker(store, settings, lambda: False), []

    def post(label, path, body):
        answer = client.post(path, json=body, headers={"Idempotency-Key": label})
        assert answer.status_code in (201, 202), answer.json
        made.append({"key": label, "post": path, "body": body, "path": answer.location})
        return answer.location

    def submit_all(stage):
        for label, spec in SPECS.items():
            post(f"{stage} {label}", "/v1/jobs", spec)
        post(f"{stage} batch", "/v1/batches", BATCH)

    post("json", "/v1/datasets", {"data": DATA})
    rows = [DATA, *zip(*DATA.values(), strict=True)]
    text = "\n".join(",".join(str(cell or "") for cell in row) for row in rows)
    upload = client.post("/v1/datasets", data={"file": (io.BytesIO(text.encode()), "study.csv")})
    made.append({"key": "csv", "post": "/v1/datasets", "path": upload.location})
    post("failed", "/v1/jobs", SPECS["counts"])
    leases.claim_next(store, Settings(lease_seconds=0))
    leases.reclaim(store, made[-1]["path"].split("/")[-1], Settings(max_attempts=1))
    client.post(post("canceled", "/v1/jobs", SPECS["counts"]) + "/cancel")
    submit_all("finished")
    worker.work()
    submit_all("half-done")
    for _ in range(len(SPECS) + 1):
        worker.run_next_piece(RecentStudies(store))
    leases.claim_next(store, Settings(lease_seconds=0))  # A worker dies with this piece.
    submit_all("queued")
    for each in made:
        each["stored"] = client.get(each["path"]).json
    snapshot()

    for job_id, _ in store.scan("running", limit=100):
        leases.reclaim(store, job_id, settings)
    worker.work()
    for each in made:
        if each["post"] == "/v1/jobs":
            each["result"] = client.get(each["path"]).json["result"]
        if each["post"] == "/v1/batches":
            lines = client.get(each["path"] + "/results.ndjson").text.splitlines()
            each["results"] = [json.loads(line)["result"] for line in lines]
    save(f"{name}.json", json.dumps(made).encode())


def save(name, content):
    (HERE / f"{name}.xz").write_bytes(lzma.compress(content))


def save_sqlite():
    with closing(sqlite3.connect(folder / "jobs.sqlite3")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    save("jobs.sqlite3", (folder / "jobs.sqlite3").read_bytes())


def save_redis():
    """As plain commands, which every version of Redis can load."""
    redis.Redis(port=PORT).bgrewriteaof()
    time.sleep(1)
    [base] = folder.glob("appendonlydir/*.base.aof")
    save("appendonly.aof", base.read_bytes())


PORT = 26391
work.PIECE_SECONDS, work.WORTH_SHARING = 0.0002, 0  # Even these small jobs get several pieces.
with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    write("sqlite", Settings(data_dir=folder, retention_seconds=MILLENNIUM), save_sqlite)
    options = f"--port {PORT} --bind 127.0.0.1 --appendonly yes --appendfsync always"
    options += f" --aof-use-rdb-preamble no --dir {folder} --loglevel warning"
    with subprocess.Popen(["redis-server", *options.split()]) as server:
        try:
            time.sleep(1)
            url = f"redis://127.0.0.1:{PORT}"
            write("redis", Settings(redis_url=url, retention_seconds=MILLENNIUM), save_redis)
        finally:
            server.terminate()
