"""The manual's new measure, added to a copy of the package as the manual says."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = """
import roclab
spec = {"outcome": {"column": "sepsis", "positive": "yes"}, "equal_error": True,
        "markers": [{"column": "crp", "direction": "higher"}], "bootstrap": {"seed": 1}}
result = roclab.analyze("sepsis.csv", spec)
found = result.to_dict()["curves"][0]["equal_error"]
assert 0 < found["ci"][0] < found["estimate"] < found["ci"][1] < 0.5
result.save("report.json")
"""


@pytest.mark.slow
def test_one_module_and_one_line_add_a_measure(tmp_path):
    analysis = shutil.copytree(ROOT / "roclab", tmp_path / "roclab") / "analysis"
    shutil.copy(ROOT / "examples/sepsis.csv", tmp_path)
    (module,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/contributing.md").read_text(), re.DOTALL
    )
    (analysis / "measures/equal_error.py").write_text(module)
    registry = (analysis / "registry.py").read_text()
    (analysis / "registry.py").write_text(
        registry.replace('"heights",', '"heights", "equal_error",')
    )
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, check=True)
    assert "The equal error rate." in (tmp_path / "report.json").read_text()
