"""The commands in the manual run, and say what it says they do."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/laboratory.md").read_text()

needs_curl = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")


def answers(page, service):
    for command in re.findall(r"```sh\n(curl .*?)```", page, re.DOTALL):
        local = command.replace("http://127.0.0.1:8000", service.url)
        local = local.replace("curl", "curl --fail-with-body --noproxy '*'")
        done = subprocess.run(local, shell=True, cwd=ROOT, capture_output=True, check=True)
        yield json.loads(done.stdout)


def test_the_spec_on_the_page_is_the_example():
    assert (ROOT / "examples/lab/export.json").read_text() in PAGE


@needs_curl
def test_the_export_and_both_kinds_of_message_give_the_documented_figures(service):
    export, hl7, fhir, dataset = answers(PAGE, service)
    assert export["curves"] == hl7["curves"] == fhir["curves"]
    for curve in export["curves"]:
        cases, (cutoff,) = curve["cases"], curve["cutoffs"]
        assert (
            f"| {curve['name']} | {cases['analyzed']} | {cases['excluded']} "
            f"| {curve['auc']['estimate']:.3f} | ≥ {cutoff['threshold']} {curve['scale']['unit']} |"
        ) in PAGE
    assert {entry["reason"]: entry["count"] for entry in export["inputs"][0]["set_aside"]} == {
        "subject_without_outcome": 1,
        "subject_without_results": 1,
        "repeated": 2,
    }
    assert [test["name"] for test in dataset["tests"]] == ["1988-5", "33959-8"]


@needs_curl
def test_the_dataset_command_shows_the_outcomes(service):
    (dataset,) = answers((ROOT / "docs/input.md").read_text(), service)
    assert [label["label"] for label in dataset["columns"][1]["labels"]] == ["no", "yes"]
