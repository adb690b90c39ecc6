"""The example studies, their AUCs by scikit-learn, and ways to submit them."""

import csv
import json
from pathlib import Path

from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

from roclab_service.cli.main import main

OUT = Path("roclab-results")


def crp_auc(path="wards/ward-a.csv"):
    rows = list(csv.DictReader(Path(path).read_text().splitlines()[1:]))
    ill, crp = [row["sepsis"] == "yes" for row in rows], [float(row["crp"]) for row in rows]
    return roc_auc_score(ill, crp)


def arguments(url, *more, paths=("wards",), report="none"):
    return ["submit", *paths, "--spec", "spec.json", "--url", url, "--report", report, *more]


def roclab(words):
    return CliRunner().invoke(main, words, catch_exceptions=False)


def submit(url, *more, **options):
    return roclab(arguments(url, *more, **options))


def saved(study, name="result.json"):
    return json.loads((OUT / study / name).read_text())


def summary():
    return list(csv.DictReader((OUT / "summary.csv").read_text("utf-8-sig").splitlines()))


def job_of(study):
    return saved(study, "status.json")["job"]
