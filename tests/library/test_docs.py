"""Every example of the tutorial, of the reference and of the docstrings, run as it is printed."""

import doctest
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib import pyplot

from roclab_service.cli.main import main
from tests.library.studies import EXAMPLES, ROOT


def run_page(text, folder, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, folder / "examples"))
    examples = doctest.DocTestParser().get_doctest(text, {}, "page", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    pyplot.close("all")
    assert (failed, attempted) == (0, text.count("\n>>> "))
    for command in re.findall(r"```sh\nroclab (.*)\n```", text):
        assert "Sensitivity" in CliRunner().invoke(main, shlex.split(command)).stdout
    for name in re.findall(r'(?:--out |save(?:fig)?\(")([\w-]+\.\w+)', text):
        assert Path(name).stat().st_size > 1000
    for start in re.findall(r"```csv\n(.*?)```", text, re.DOTALL):
        assert Path("sepsis.csv").read_text().startswith(start)


@pytest.mark.slow
def test_the_tutorial(tmp_path, monkeypatch):
    run_page((ROOT / "docs/tutorial.md").read_text("utf-8"), tmp_path, monkeypatch)


@pytest.mark.slow
def test_the_reference(service, tmp_path, monkeypatch):
    text = (ROOT / "docs/python.md").read_text("utf-8")
    run_page(text.replace("http://127.0.0.1:8000", service.url), tmp_path, monkeypatch)


@pytest.mark.parametrize("name", ["roclab", "roclab.library.functions", "roclab.library.result"])
def test_the_docstrings(name):
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted > failed == 0
