"""The main job, from an installation outside the checkout. It borrows the dependencies."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.service.calls import ROOT
from tests.support.processes import Roclab
from tests.support.studies import synthetic_spec

PACKAGED = ("pyproject.toml", "README.md", ".gitignore", "roclab", "service", "worker")


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options).strip()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The sources as they stand, committed to a repository of their own."""
    if not shutil.which("git"):
        pytest.skip("git is not on PATH")
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", "--git-dir", folder / ".git", "--work-tree", ROOT]
    run("git", "init", "--quiet", folder)
    run(*git, "add", *PACKAGED, cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "Test")
    run("git", "-C", folder, "checkout", "--quiet", ".")
    return folder


def install(source, folder):
    """A new environment with roclab alone in it, and the folder of its packages."""
    venv.create(folder)
    python = folder / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", source)
    packages = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"))
    # A folder named here is searched, but its own .pth files, which lead to the checkout, are not.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return packages


def borrow_compiled_kernels(packages):
    """Saves compiling again. Numba uses a cached kernel only if its source is the same."""
    for cached in (ROOT / "roclab").rglob("*.nb[ic]"):
        shutil.copy(cached, packages / cached.relative_to(ROOT))


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installation_runs_a_job_and_serves_its_pages(origin, repository, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = f"git+{repository.as_uri()}"
    if origin == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", repository)
        [source] = tmp_path.glob("*.whl")
    packages = install(source, tmp_path / "env")
    found = run(tmp_path / "env/bin/python", "-c", "import roclab; print(roclab.__file__)")
    assert Path(found).is_relative_to(packages)

    borrow_compiled_kernels(packages)
    service = Roclab(tmp_path)
    service.command = [tmp_path / "env/bin/roclab", "serve"]
    with service:
        job = service.run_job(synthetic_spec())
        assert job["result"]["curves"][0]["band"]["lower"]
        for path in ("/", "/docs", "/docs/swagger-ui-bundle.js", job["links"]["report"]):
            assert service.client.get(path).status_code == 200
