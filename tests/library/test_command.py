"""`roclab analyze`."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import roclab
from roclab_service.cli.main import main
from tests.library.studies import EXAMPLES


@pytest.fixture(autouse=True)
def _in_the_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples"))


def analyze(words):
    return CliRunner().invoke(main, ["analyze", *words.split()], catch_exceptions=False)


def test_it_prints_and_saves_the_librarys_result():
    run = analyze("sepsis.csv --spec quick.json --out result.json --out points.csv")
    result = roclab.analyze("sepsis.csv", "quick.json")
    assert (run.exit_code, run.stdout) == (0, f"{result}\n")
    assert Path("result.json").read_bytes() == result.to_json()
    assert Path("points.csv").exists()


def test_a_folder_is_one_table_also_when_the_result_is_saved_in_it():
    for _ in range(2):
        analyze("clients/wards --spec clients/spec.json --out clients/wards/all.json")
        result = json.loads(Path("clients/wards/all.json").read_bytes())
        assert result["curves"][0]["cases"]["total"] == 72
        assert analyze("clients/wards --spec clients/spec.json --out clients/wards/all.json").stdout


def test_a_fault_is_shown_with_its_row():
    Path("bad.csv").write_text("sepsis,procalcitonin\nno,1\nyes,\x1b[2Jx\nyes,3\n")
    run = analyze("bad.csv --spec quick.json")
    assert (run.exit_code, run.stdout) == (1, "")
    assert 'row 3, column "procalcitonin"' in run.stderr
    assert "\x1b" not in run.stderr


@pytest.mark.parametrize("out", ["report.doc", "nowhere/report.pdf", "sepsis.csv", "quick.json"])
def test_an_output_that_cannot_or_must_not_be_written_is_refused_first(out):
    before = Path("sepsis.csv").read_bytes()
    run = analyze(f"sepsis.csv --spec quick.json --out {out}")
    assert (run.exit_code, run.stdout, Path("sepsis.csv").read_bytes()) == (2, "", before)
