"""Results on the screen and on their way out."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page.visitor import ILL, PHONE, ROWS, WELL, from_columns, table

pytestmark = pytest.mark.slow
AWKWARD = ["<img src=x onerror=alert(1)>", "=1+1", "Ферритин µ", "it's $(echo a) `b` !c \\n"]
TOO_WIDE = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"


def test_the_page_shows_the_report_as_it_stands_and_hides_no_column(visit, service):
    user = visit(service, viewport={"width": 1200, "height": 800})
    user.click("Two tests")
    user.await_results()
    report = service.client.get(f"{user.jobs[-1]}/report.json").json()
    for section in report["sections"][1:]:
        user.open(section["heading"])
    tables = [b["table"] for section in report["sections"] for b in section["blocks"] if b["table"]]
    cells = [cell for one in tables for row in one["rows"] for cell in row]
    shown = user.results.locator(".figures tbody :is(th, td)").all_text_contents()
    assert shown == [" ".join(filter(None, [cell["text"], cell["detail"]])) for cell in cells]
    expect(user.results.locator(".caption", has_text="omnibus")).to_have_count(0)
    expect(user.results.get_by_role("img")).to_have_count(len(report["plots"]) - _unplaced(report))
    for width in (1200, 1400):
        user.page.set_viewport_size({"width": width, "height": 800})
        assert user.page.locator("html, .card, .answer .scroller").evaluate_all(TOO_WIDE) == 0
    policy = user.headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self'; style-src 'self'" in policy


def _unplaced(report):
    placed = {b["figure"]["kind"] for s in report["sections"] for b in s["blocks"] if b["figure"]}
    return len({plot["kind"] for plot in report["plots"]} - placed)


def test_the_keyboard_alone_does_a_study_and_walks_every_threshold(user):
    keyboard = user.page.keyboard

    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(60):
            keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError("Tab never reaches it")

    tab_to(user.control("Table"))
    keyboard.insert_text(table())
    tab_to(user.control("Outcome"))
    keyboard.press("ArrowDown")
    for label in ("ill4", "crp", "Higher is positive"):
        tab_to(user.control(label))
        keyboard.press("Space")
    tab_to(user.slider)
    keyboard.press("Home")
    for threshold in sorted(ILL + WELL, reverse=True):
        keyboard.press("ArrowRight")
        tp, fp = (sum(value >= threshold for value in values) for values in (ILL, WELL))
        assert user.counts() == [tp, fp, 4 - tp, 5 - fp]
    tab_to(user.results.get_by_text("All thresholds"))
    keyboard.press("Enter")
    expect(user.page.get_by_role("region", name="Thresholds").locator("tbody tr")).to_have_count(10)


def test_a_click_on_a_download_takes_what_was_just_typed_and_keeps_the_threshold(user):
    user.study()
    user.await_results()
    guides = user.page.locator(".guides").bounding_box()  # from the axis up to sensitivity 3/4
    user.page.locator(".handle").hover()
    user.page.mouse.down()
    side = guides["height"] / 0.75
    user.page.mouse.move(guides["x"] + 0.6 * side, guides["y"] - 0.25 * side, steps=3)
    user.page.mouse.up()
    assert user.counts() == [4, 3, 0, 2]

    user.open("Prevalence and confidence level")
    user.control("Prevalence").fill("20")
    assert b"prevalence of 20" in user.download("Report as HTML")
    assert user.counts() == [4, 3, 0, 2]

    user.open("All thresholds")
    user.open("Check or repeat")
    marks = {
        "Report as PDF": b"%PDF",
        "Report as Word": b"PK",
        "Report as Excel": b"PK",
        "Save the roc plot as PNG": b"PNG",
        "Save every curve’s thresholds as CSV": b"sensitivity",
        "Save the list of cases as CSV": b"class",
    }
    for label, mark in marks.items():
        assert mark in user.download(label)[:400]


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_awkward_names_stay_text_on_the_page_and_in_the_shell(user, tmp_path):
    rows = [(AWKWARD[state == "ill"], *[value] * len(AWKWARD)) for state, value in ROWS[1:]]
    text = table([("sepsis", *AWKWARD), *rows])
    (path := tmp_path / "Ann's ward; 1,2.csv").write_text(text)
    user.choose_file(path)
    for number in (1, 2, 3):
        sample = user.page.get_by_role("region", name=f"Sample {number}" if number > 1 else "Data")
        if number > 1:
            user.click("+ Add a separate sample")
            user.paste(text)
        user.outcome("sepsis", AWKWARD[1], within=sample)
        for name in AWKWARD if number == 1 else AWKWARD[:1]:
            user.tick(name, within=sample)
    user.open("Bands and resampling")
    user.type("Resamples", "200")
    result = user.result()
    assert result["provenance"]["seed"] == 1
    expect(user.control("Curve").locator("option")).to_contain_text(AWKWARD)
    assert user.page.locator("img[src=x]").count() == 0

    command = user.copy_curl()
    assert "\t" not in command  # which a terminal would take for a key
    shell = subprocess.run(
        ["sh"], input=command.encode(), cwd=tmp_path, capture_output=True, check=True
    )
    assert json.loads(shell.stdout)["result"] == result


def test_twelve_curves_of_200_000_rows_on_a_phone(visit, service, tmp_path):
    random, size = np.random.default_rng(1), 200_000
    is_ill = random.random(size) < 0.2
    columns = {"state": np.where(is_ill, "ill", "well")}
    columns |= {
        f"m{n}": (random.normal(size=size) * 10 + n * is_ill).astype(int) for n in range(12)
    }
    (path := tmp_path / "large.csv").write_text(
        from_columns({k: v.tolist() for k, v in columns.items()})
    )
    spec = {
        "outcome": {"column": "state", "positive": "ill"},
        "markers": [{"column": name, "direction": "higher"} for name in list(columns)[1:]],
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    user = visit(service, **PHONE)
    user.choose_file(tmp_path / "spec.json", "Load saved choices")
    user.choose_file(path)
    user.await_results()
    user.click("Show")
    user.select("Curve", "m11")
    expect(user.page.get_by_role("table", name="2×2 table of m11")).to_be_visible()
    tp, fp, fn, tn = counts = user.counts()
    assert (tp + fn, fp + tn) == (is_ill.sum(), size - is_ill.sum())
    assert user.page.locator("html, .card, .two-by-two td").evaluate_all(TOO_WIDE) == 0

    (figure := user.page.locator(".overlay")).scroll_into_view_if_needed()
    box, before = figure.bounding_box(), user.page.evaluate("scrollY")
    touch = user.page.context.new_cdp_session(user.page)
    for kind, rise in [("touchStart", 0), ("touchMove", 40), ("touchMove", 90), ("touchEnd", None)]:
        points = [] if rise is None else [{"x": 250, "y": max(box["y"], 0) + 150 - rise}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    user.page.wait_for_function("before => scrollY > before", arg=before)
    assert user.counts() == counts


def test_on_a_phone_an_error_is_announced_where_the_user_is(visit, service):
    user = visit(service, **PHONE)
    user.study(table([*ROWS, ("well", "ND")]))
    expect(user.page.locator("#bar")).to_contain_text("Something needs mending")
    user.click("Show")
    expect(user.alert.get_by_role("heading")).to_be_in_viewport()
