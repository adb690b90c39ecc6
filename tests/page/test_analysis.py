"""From a table to its figures."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.page.visitor import ILL, ROWS, WELL, table


@pytest.mark.parametrize(
    ("example", "curves", "design"),
    [("Paired", 2, "paired"), ("Independent", 2, "unpaired"), ("Grouped", 3, "unpaired")],
)
def test_an_example_is_analysed_and_says_that_it_is_synthetic(user, example, curves, design):
    user.click(example)
    user.await_bands()
    expect(user.page.locator(".plot .band")).to_have_count(curves)
    expect(user.control("Comparisons").get_by_text(design).first).to_have_text(f"{design}DeLong")
    expect(user.page.locator("#results")).to_contain_text("Synthetic")


def test_nothing_is_chosen_for_pasted_data(user):
    user.paste(table())
    user.sees("Choose the column that holds the outcome")
    user.select("Outcome", "state")
    user.sees("Say which label means")
    user.select("Positive label", "ill (4)")
    user.control("crp").check()
    user.sees("Say which values of “crp” indicate")
    assert not any(request.url.endswith("/v1/jobs") for request in user.requests)
    user.select("Direction of crp", "Higher is positive")
    user.sees("AUC 0.900")
    user.select("Direction of crp", "Lower is positive")
    user.sees("AUC 0.100")


def test_an_example_leaves_no_choice_behind_for_own_data(user):
    user.click("Paired")
    user.await_bands()
    user.paste(table([("Sepsis", "CRP (mg/L)"), ("yes", 1), ("no", 2)]))
    user.sees("Choose the column that holds the outcome")
    user.select("Outcome", "Sepsis")
    user.control("CRP (mg/L)").check()
    expect(user.control("Positive label")).to_have_value("Choose…")
    expect(user.control("Direction of CRP (mg/L)")).to_have_value("Direction…")
    expect(user.page.locator("#results")).to_be_hidden()


def test_the_curve_comes_at_once_and_the_band_after_a_progress_bar(visit, start_roclab):
    user = visit(start_roclab("api"))
    user.click("Paired")
    expect(user.page.locator(".plot .line")).to_have_count(2)
    expect(user.control("Cutoffs")).to_be_visible()
    expect(user.page.get_by_role("progressbar")).to_be_visible()
    expect(user.page.get_by_role("button", name="Report, PDF")).to_be_disabled()
    expect(user.page.locator(".band")).to_have_count(0)
    user.slider.press("Home")
    start_roclab("worker")
    user.await_bands()
    expect(user.page.locator(".band")).to_have_count(2)
    expect(user.page.get_by_role("progressbar")).to_be_hidden()
    expect(user.slider).to_be_focused()
    assert user.counts() == [80, 160, 0, 0]


@pytest.mark.parametrize(("direction", "sign"), [("Higher", 1), ("Lower", -1)])
def test_the_keyboard_walks_every_threshold_with_its_own_table(user, direction, sign):
    user.paste(table())
    user.choose(direction=direction)
    user.await_bands()
    user.slider.press("Home" if sign > 0 else "End")
    for threshold in sorted(ILL + WELL, key=lambda value: sign * value):
        tp, fp = (sum(sign * v >= sign * threshold for v in values) for values in (ILL, WELL))
        expect(user.page.locator("output")).to_have_text(f"{'≥' if sign > 0 else '≤'} {threshold}")
        assert user.counts() == [tp, fp, 4 - tp, 5 - fp]
        user.slider.press("ArrowRight" if sign > 0 else "ArrowLeft")
    assert user.counts() == [0, 0, 4, 5]


def test_the_mouse_drags_the_threshold_and_hands_over_to_the_keyboard(user):
    user.paste(table())
    user.choose()
    user.await_bands()
    assert user.counts() == [3, 0, 1, 5]  # Youden's
    user.page.locator(".handle").hover()
    user.page.mouse.down()
    square = user.page.locator(".chance").bounding_box()
    user.page.mouse.move(square["x"] + 0.6 * square["width"], square["y"], steps=3)
    user.page.mouse.up()
    assert user.counts() == [4, 3, 0, 2]
    user.page.keyboard.press("ArrowRight")
    assert user.counts() == [4, 2, 0, 3]


def test_the_legend_picks_the_curve(user):
    user.click("Paired")
    user.await_bands()
    user.control("Curve").get_by_text("Albumin").click()
    expect(user.page.locator("output")).to_contain_text("≤")


def test_a_dropped_workbook_is_read_by_the_service(user):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        workbook.active.append(row)
    workbook.save(content)
    user.drop({"ward.xlsx": content.getvalue()})
    user.choose()
    user.sees("AUC 0.900")
    user.sees("ward.xlsx · 9 rows")


def test_two_dropped_files_are_independent_samples(user):
    european = table(separator=";").replace(".", ",").encode("utf-16")
    user.drop({"north.csv": table(separator=",").encode(), "south.csv": european})
    for sample in user.page.locator(".sample").all():
        sample.get_by_label("Outcome").select_option("state")
        sample.get_by_label("Positive label").select_option("ill (4)")
        sample.get_by_label("crp", exact=True).check()
        sample.get_by_label("Direction of crp").select_option("Higher is positive")
    user.await_bands()
    expect(user.control("Comparisons")).to_contain_text("against crp (south)unpairedDeLong180.000")


def test_a_third_label_must_be_placed_and_is_counted(user):
    user.paste(table([*ROWS, ("unsure", 8)]))
    user.select("Outcome", "state")
    user.tick("crp")
    user.select("ill (4)", "Positive")
    user.select("well (5)", "Negative")
    user.sees("Say of each label")
    user.select("unsure (1)", "Left out")
    user.sees("AUC 0.900")
    user.sees("1 other outcome")


def test_an_ordinal_marker_takes_its_levels(user):
    user.paste(table([("state", "dip"), ("ill", "2+"), ("ill", "trace"), ("well", "neg")]))
    user.choose("dip", positive="ill (2)")
    user.control("Levels of dip: lowest first, one a line").fill("neg\ntrace\n2+")
    expect(user.page.locator("output")).to_have_text("≥ trace")


def test_a_prevalence_changes_the_predictive_values(user):
    user.paste(table())
    user.choose()
    user.page.get_by_text("Prevalence and other options").click()
    user.page.get_by_label("Prevalence, in percent").fill("20")
    user.page.keyboard.press("Enter")
    user.sees("a prevalence of 20%")
    expect(user.control("Cutoffs")).to_contain_text(f"{0.8 / (0.8 + 0.2 * 0.25):.1%}")


def test_a_phone_needs_no_sideways_scrolling(visit, service):
    user = visit(service, viewport={"width": 340, "height": 700}, has_touch=True, is_mobile=True)
    user.click("Grouped")
    user.await_bands()
    expect(user.page.locator(".plot")).to_be_in_viewport()
    too_wide = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
    assert user.page.locator("html, .card, .scroller").evaluate_all(too_wide) == 0
    assert user.page.evaluate("innerWidth") == 340


def test_one_case_in_a_class_shows_no_band_and_no_interval_for_the_threshold(user):
    user.paste(table([("state", "crp"), ("ill", 5), ("well", 1), ("well", 2), ("well", 7)]))
    user.choose(positive="ill (1)")
    expect(user.page.locator("#status")).to_have_text("Done")
    expect(user.page.locator(".plot .band")).to_have_count(0)
    expect(user.page.locator("[data-heading='Positive if']")).to_have_text("≥ 5")
