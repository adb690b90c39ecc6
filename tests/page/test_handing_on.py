"""What leaves the page, and what it leaves behind."""

import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.page.visitor import ROWS, table
from tests.support.processes import eventually

needs_curl = pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
AWKWARD = ["<script>alert(1)</script>", "=1+1", "$_a_$", "Ферритин µ", "it's $(echo a) `b` \\"]


def run_curl(user, folder):
    shell = subprocess.run(
        ["sh"], input=user.copy_curl().encode(), cwd=folder, capture_output=True, check=True
    )
    return json.loads(shell.stdout)["result"]


def shown_result(user):
    return user.service.client.get(user.created[-1]).json()["result"]


def test_the_policy_allows_nothing_inline_or_foreign(user):
    policy = user.headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self'; style-src 'self'" in policy
    assert "unsafe" not in policy
    expect(user.control("API key")).to_be_hidden()


def test_each_download_is_of_its_kind(user):
    user.click("Paired")
    user.await_bands()
    marks = {
        "Report, PDF": b"%PDF",
        "Report, HTML": b"<html",
        "Tables, XLSX": b"PK",
        "Plot, SVG": b"<svg",
        "Plot, PNG": b"PNG",
        "Points, CSV": b"sensitivity",
    }
    for label, mark in marks.items():
        assert mark in user.download(label)[:400]


def test_figures_round_as_python_rounds_them_in_the_reports(user):
    shares = [part / whole for whole in (16, 80, 400, 2000) for part in range(2, whole - 1)]
    shown = user.page.evaluate(
        """async shares => {
            const { decimals, percent } = await import("/static/format.js");
            return shares.map((share) => [percent(share), decimals(3)(share)]);
        }""",
        shares,
    )
    assert shown == [[f"{100 * share:.1f}%", f"{share:.3f}"] for share in shares]


@needs_curl
def test_awkward_names_stay_text_on_the_page_and_in_the_shell(user, tmp_path):
    rows = [(state, *[value] * len(AWKWARD)) for state, value in ROWS[1:]]
    user.paste("END\n" + table([("state", *AWKWARD), *rows]))
    user.choose(AWKWARD[0])
    for name in AWKWARD[1:]:
        user.tick(name)
    expect(user.page.locator(".legend b")).to_have_text(AWKWARD)
    user.await_bands()
    assert run_curl(user, tmp_path) == shown_result(user)


@needs_curl
def test_curl_repeats_a_call_with_two_samples(user, tmp_path):
    user.click("Independent")
    user.await_bands()
    assert run_curl(user, tmp_path) == shown_result(user)


@needs_curl
def test_curl_repeats_a_call_with_a_chosen_file(user, tmp_path):
    path = tmp_path / "Ann's ward; 1,2.csv"
    path.write_text(table(separator=","))
    with user.page.expect_file_chooser() as chooser:
        user.click("Choose a file")
    chooser.value.set_files(path)
    user.choose()
    user.await_bands()
    assert run_curl(user, tmp_path) == shown_result(user)


def test_the_page_erases_what_it_stored(user):
    def stored():
        user.page.wait_for_timeout(20)  # lets Playwright deliver its events
        return [path for path in user.created if user.service.client.get(path).is_success]

    for example in ("Paired", "Independent", "Grouped"):
        with user.page.expect_request("**/v1/jobs"):
            user.click(example)
    user.await_bands()
    eventually(lambda: len(stored()) == 1)
    assert len(user.created) == 4 + 3  # datasets and jobs
    user.page.close(run_before_unload=True)
    eventually(lambda: user.service.client.get(user.created[-1]).status_code == 404)
