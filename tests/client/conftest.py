import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.service.calls import ROOT


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A copy of the examples as the working folder, with this environment's programs on PATH."""
    folder = shutil.copytree(ROOT / "examples/clients", tmp_path / "desk")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("ROCLAB_URL", "ROCLAB_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    return folder
