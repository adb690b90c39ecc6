"""The README's commands, run as written. `.ci/run` runs its test command."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import Roclab

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def answer_to(command, service):
    command = command.replace("localhost:8000", f"localhost:{service.port}")
    return json.loads(subprocess.check_output(["sh", "-c", command], cwd=ROOT))


def shortened(answer, shown):
    if isinstance(shown, dict):
        return {key: shortened(answer[key], part) for key, part in shown.items()}
    if isinstance(shown, list):
        return [shortened(*pair) for pair in zip(answer, shown, strict=True)]
    return round(answer, 3) if isinstance(answer, float) else answer


@pytest.mark.slow
def test_a_fresh_copy_installs_serves_and_gives_the_answer_shown(tmp_path):
    serve, _, analyse = blocks("README.md", "sh")
    shown = json.loads(blocks("README.md", "json")[0])
    copy = shutil.copytree(
        ROOT, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "__pycache__")
    )
    install, start = serve.rsplit("&&", 1)
    subprocess.run(["sh", "-c", install], cwd=copy, check=True)
    service = Roclab(tmp_path)
    service.command = ["sh", "-c", f"cd '{copy}' && exec {start}"]
    with service:
        assert shortened(answer_to(analyse, service), shown) == shown


def test_the_examples_of_the_analyses_page_work(service):
    job, plan = (answer_to(command, service) for command in blocks("docs/analyses.md", "sh"))
    assert len(service.finished(job)["result"]["comparisons"]) == 6
    assert plan["power"] >= 0.9
    spec = json.loads(blocks("docs/analyses.md", "json")[0])
    assert (
        service.client.post("/v1/analyses", json=spec).json()["curves"][0]["auc"]["estimate"] == 1
    )


def test_every_link_in_the_docs_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in slugs, f"{page.name}: {path}#{anchor}"
