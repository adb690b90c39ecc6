"""The calls of docs/clients.md, run as they are printed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.client.wards import crp_auc
from tests.service.calls import ROOT

pytestmark = pytest.mark.usefixtures("desk")
SECTIONS = re.split(r"^## ", (ROOT / "docs/clients.md").read_text(), flags=re.MULTILINE)[1:]
BLOCKS = {
    section.partition("\n")[0]: re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL)
    for section in SECTIONS
}
INTERPRETERS = {"sh": ["sh", "-e"], "python": [sys.executable], "r": ["Rscript"]}
NEEDS = {"curl": "curl --version && jq --version", "R": "Rscript -e 'library(httr)'"}


@pytest.mark.parametrize("section", BLOCKS)
def test_a_documented_call_prints_the_right_auc(section, service):
    if section in NEEDS and subprocess.run(NEEDS[section], shell=True).returncode:
        pytest.skip(f"this failed: {NEEDS[section]}")
    output = ""
    for language, code in BLOCKS[section]:
        Path("script").write_text(code.replace("http://127.0.0.1:8000", service.url))
        output = subprocess.check_output([*INTERPRETERS[language], "script"], text=True)
    printed = float(re.search(r"0\.\d+", output)[0])
    assert printed == pytest.approx(crp_auc(), abs=5e-4)
