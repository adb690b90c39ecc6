"""`roclab submit`: what it reads, writes and says."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.client.wards import OUT, arguments, crp_auc, job_of, roclab, saved, submit, summary
from tests.service.calls import ROOT
from tests.support.studies import synthetic_spec

pytestmark = pytest.mark.usefixtures("desk")
WARD = "wards/ward-a.csv"


def test_results_and_reports_are_saved_and_then_erased_from_the_service(service):
    run = submit(service.url, "--report", "pdf", report="html")
    assert run.exit_code == 0
    for ward in ("ward-a", "ward-b"):
        expected = crp_auc(f"wards/{ward}.csv")
        assert saved(ward)["curves"][0]["auc"]["estimate"] == pytest.approx(expected)
        assert re.search(rf"{ward} +crp +12/24 +{expected:.3f}", run.stdout)
        assert ward in (OUT / ward / "report.html").read_text()
        assert (OUT / ward / "report.pdf").read_bytes().startswith(b"%PDF")
        assert service.client.get(f"/v1/jobs/{job_of(ward)}").status_code == 404
    assert [row["study"] for row in summary()] == ["ward-a", "ward-a", "ward-b", "ward-b"]


def test_jobs_can_be_kept(service):
    submit(service.url, "--keep")
    assert service.client.get(f"/v1/jobs/{job_of('ward-a')}").json()["result"] == saved("ward-a")


def test_a_bad_study_fails_alone_with_its_cell_and_a_rerun_does_only_that(service):
    Path("wards/=typo.csv").write_text("sepsis,crp,albumin\nyes,1,2\nno,1..5,3\nno,2,4\n")
    run = submit(service.url)
    assert run.exit_code == 1
    assert 'Failed: =typo: row 3, column "crp"' in run.stderr
    assert "2 of 3 studies succeeded" in run.stdout
    assert saved("=typo", "status.json")["error"]["errors"][0]["pointer"].startswith("/markers/0")
    assert (summary()[0]["study"], summary()[0]["status"]) == ("'=typo", "failed")
    job = job_of("ward-a")
    shutil.copy(WARD, "wards/=typo.csv")
    run = submit(service.url)
    assert (run.exit_code, job_of("ward-a"), len(summary())) == (0, job, 6)
    assert "Already done: 2 studies" in run.stderr


def test_a_changed_file_or_spec_or_a_lost_result_is_done_again(service):
    submit(service.url, report="xlsx")
    Path(WARD).write_text("sepsis\n")
    (OUT / "ward-b/result.json").unlink()
    assert submit(service.url, report="xlsx").exit_code == 1
    assert os.listdir(OUT / "ward-a") == ["status.json"]
    assert len(saved("ward-b")["curves"]) == 2
    Path("spec.json").write_text(Path("spec.json").read_text().replace("higher", "lower"))
    submit(service.url, report="xlsx")
    flipped = 1 - crp_auc("wards/ward-b.csv")
    assert saved("ward-b")["curves"][0]["auc"]["estimate"] == pytest.approx(flipped)


def test_a_folder_in_the_first_format_is_resumed(service, monkeypatch):
    """The first release wrote it: one study is done, and the other was noted but never sent."""
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/client/folder-v1", "old"))
    Path("results").rename(OUT)
    done, (ticket,) = saved("done"), (OUT / ".roclab-results").iterdir()
    run = submit(service.url)
    assert (run.exit_code, saved("done"), ticket.exists()) == (0, done, False)
    assert "Already done: 1 study" in run.stderr
    assert [(row["study"], row["auc"]) for row in summary()] == [
        ("done", "0.75"),
        ("pending", "1.0"),
    ]


def test_a_folder_yields_each_table_once_under_a_name_of_its_own(service):
    Path("generator.yaml").rename("notes.docx")
    Path("wards/old").mkdir()
    for name in ("old/ward-a.csv", "Ward-B.TXT", "Отделение µ.csv", ".hidden.csv", "~$open.xlsx"):
        shutil.copy(WARD, f"wards/{name}")
    for _ in range(2):  # the second time, the results lie within the folder
        run = submit(service.url, paths=[".", WARD, "wards/../spec.json"])
        assert run.exit_code == 0
        assert "Passed over 1 of other types, such as notes.docx" in run.stderr
    names = ["Ward-B.TXT", "old/ward-a", "ward-a", "ward-b.csv", "Отделение µ"]
    assert [row["study"] for row in summary()[::2]] == [f"wards/{name}" for name in names]


def test_many_files_keep_their_own_results(service):
    spec = {
        "data": {"the files": ["take its place"]},
        "outcome": {"column": "ill", "positive": 1},
        "markers": [{"column": "x", "direction": "higher"}],
        "count": "n",
    }
    Path("spec.json").write_text(json.dumps(spec))
    Path("many").mkdir()
    for size in range(1, 231):
        Path(f"many/{size:03}.csv").write_text(f"ill,x,n\n1,2,{size}\n0,1,3\n")
    run = submit(service.url, paths=["many"])
    assert [(int(row["study"]), int(row["positive"])) for row in summary()] == [
        (size, size) for size in range(1, 231)
    ]
    assert "… and 210 studies more" in run.stdout


def test_without_a_spec_each_file_is_a_whole_one(service):
    Path("whole.json").write_text(json.dumps(synthetic_spec(30)))
    assert roclab(["submit", "whole.json", "--url", service.url, "--report", "none"]).exit_code == 0
    assert saved("whole")["curves"][0]["cases"]["total"] == 30


def test_a_laboratory_export_is_joined_to_its_outcomes(service):
    lab = ROOT / "examples/lab"
    shutil.copy(lab / "export.json", "spec.json")
    run = submit(service.url, "--outcomes", str(lab / "outcomes.csv"), paths=[f"{lab}/results.csv"])
    assert run.exit_code == 0
    assert [row["curve"] for row in summary()] == ["CRP", "Procalcitonin"]


def test_combined_files_are_one_study_that_a_change_to_any_of_them_redoes(service):
    assert submit(service.url, "--combine").exit_code == 0
    assert saved("wards")["curves"][0]["cases"]["total"] == 72
    assert "Already done: 1 study" in submit(service.url, "--combine").stderr
    with Path("wards/ward-b.csv").open("a") as file:
        file.write(Path(WARD).read_text().splitlines()[2].replace(".", "..") + "\n")
    run = submit(service.url, "--combine")
    assert (run.exit_code, 'In "ward-b.csv"' in run.stderr) == (1, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([WARD], "A table needs --spec"),
        (["wards", "--combine"], "--combine needs --spec"),
        ([WARD, "--spec", "generator.yaml"], "line 1, column 1"),
        (["spec.json", "--spec", "spec.json"], "No study found"),
        ([WARD, "--spec", "spec.json", "--out", "wards"], "holds other files"),
        ([WARD, "--spec", "spec.json", "--url", "127.0.0.1:8000"], "The URL must be like"),
    ],
)
def test_bad_arguments_are_explained_before_anything_is_sent(words, message):
    run = roclab(["submit", *words])
    assert (run.exit_code, OUT.exists()) == (2, False)
    assert message in run.stderr


def test_a_terminal_gets_a_progress_bar_and_no_control_character_of_the_user(service):
    shutil.copy(WARD, "wards/\x1b[2J.csv")
    reader, terminal = pty.openpty()
    subprocess.run(
        ["roclab", *arguments(service.url)], stdout=terminal, stderr=terminal, check=True
    )
    os.close(terminal)
    shown = os.read(reader, 2**16).decode()
    os.close(reader)
    assert "####]  100%" in shown
    assert "?[2J" in shown


def test_the_client_starts_without_the_services_libraries():
    modules = "roclab_service.cli.main, roclab_service.cli.submit.submission"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "flask", "celery", "pyarrow", "marshmallow"} & set(loaded)
