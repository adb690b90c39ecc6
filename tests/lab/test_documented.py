"""The commands in the manual run, and say what it says they do."""

import csv
import json
import re
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/laboratory.md").read_text()

needs_curl = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")


def answers(page, service):
    for command in re.findall(r"```sh\n(curl .*?)```", page, re.DOTALL):
        local = command.replace("http://127.0.0.1:8000", service.url)
        local = local.replace("curl", "curl --fail-with-body --noproxy '*'")
        done = subprocess.run(local, shell=True, cwd=ROOT, capture_output=True, check=True)
        text = done.stdout.decode("utf-8-sig")
        yield text.splitlines() if command.rstrip().endswith(".csv") else json.loads(text)


def documented_row(curve):
    cases, (cutoff,) = curve["cases"], curve["cutoffs"]
    return (
        f"| {curve['name']} | {cases['analyzed']} | {cases['excluded']} "
        f"| {curve['auc']['estimate']:.3f} | ≥ {cutoff['threshold']:g} {curve['scale']['unit']} |"
    )


def section(heading):
    return PAGE.split(f"\n## {heading}")[1].split("\n## ")[0]


def rows_of(name):
    return list(csv.DictReader((ROOT / "examples/lab/troponin" / name).read_text().splitlines()))


def first_troponins():
    """The question answered by hand: each adult's class and first result within 3 hours."""
    diagnoses, first = rows_of("diagnoses.csv"), {}
    ill = {row["encounter"] for row in diagnoses if row["icd10"].startswith("I21")}
    admitted = {row["encounter"]: row["admitted"] for row in diagnoses if int(row["age"]) >= 18}
    for row in sorted(rows_of("results.csv"), key=lambda row: row["Collected"]):
        id, result = row["Encounter"], row["Result"]
        if id in admitted and row["Status"] == "Final" and result != "hemolyzed":
            wait = datetime.fromisoformat(row["Collected"]) - datetime.fromisoformat(admitted[id])
            if timedelta() <= wait <= timedelta(hours=3):
                first.setdefault(id, (id in ill, result))
    return first


@pytest.mark.parametrize("name", ["export.json", "troponin/spec.json"])
def test_the_specs_on_the_page_are_the_examples(name):
    assert (ROOT / "examples/lab" / name).read_text() in PAGE


@needs_curl
def test_the_troponin_question_is_answered(service):
    text, first = section("The first troponin"), first_troponins()
    result, lines = answers(text, service)
    (curve,) = result["curves"]
    ill, values = zip(*first.values(), strict=True)
    expected = roc_auc_score(ill, [0 if value == "<5" else int(value) for value in values])
    assert curve["auc"]["estimate"] == pytest.approx(expected)
    assert documented_row(curve) in text
    excluded = {entry["reason"]: entry["count"] for entry in curve["cases"]["exclusions"]}
    assert excluded == {"outside_window": 2, "hemolyzed": 1}

    rows = list(csv.DictReader(lines))
    assert len(rows) == 40
    assert first == {
        row["subject"]: (row["class"] == "positive", row["Troponin T: value"])
        for row in rows
        if row["Troponin T: value"]
    }
    assert set(re.findall(r"```csv\n(.*?)```", text, re.DOTALL)[0].splitlines()) <= set(lines)


@needs_curl
def test_the_export_and_both_kinds_of_message_give_the_documented_figures(service):
    export, hl7, fhir, dataset = answers(section("Two markers"), service)
    assert export["curves"] == hl7["curves"] == fhir["curves"]
    assert all(documented_row(curve) in PAGE for curve in export["curves"])
    assert {entry["reason"]: entry["count"] for entry in export["inputs"][0]["set_aside"]} == {
        "subject_without_outcome": 1,
        "subject_without_results": 1,
        "repeated": 2,
    }
    assert [(test["name"], test["title"]) for test in dataset["tests"]] == [
        ("1988-5", "CRP"),
        ("33959-8", "Procalcitonin"),
    ]


@needs_curl
def test_the_dataset_command_shows_the_outcomes(service):
    (dataset,) = answers((ROOT / "docs/input.md").read_text(), service)
    assert [label["label"] for label in dataset["columns"][1]["labels"]] == ["no", "yes"]
