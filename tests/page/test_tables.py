"""Tables as they are read, and the remedies for what is wrong in them."""

import io
import re

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.page.visitor import ILL, ROWS, WELL, from_columns, table

pytestmark = pytest.mark.slow
STATES = [state for state, _ in ROWS[1:]]


def preview(user):
    return user.page.get_by_role("region", name="The table as it was read")


def test_a_workbook_lists_its_sheets_and_asks_about_hidden_rows(user):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for sheet, rows in [(workbook.active, ROWS[:6]), (workbook.create_sheet("Ward 3"), ROWS)]:
        for row in rows:
            sheet.append(row)
    sheet.row_dimensions[3].hidden = True
    workbook.save(content)
    user.drop({"wards.xlsx": content.getvalue()})
    expect(user.control("Sheet").locator("option")).to_have_text(["Choose…", "Sheet", "Ward 3"])
    user.select("Sheet", "Ward 3")
    user.click("Hidden rows: Use them", user.alert)
    user.outcome()
    user.tick()
    user.sees_auc(0.9)


def test_the_preview_shows_the_header_that_was_taken(user):
    user.paste(table([("Ward 3", "March"), *ROWS]))
    expect(preview(user).get_by_role("columnheader").nth(1)).to_contain_text("Ward 3")
    user.open("How to read the table")
    user.type("Row of the headings", "2")
    user.sees("9 rows · headings in row 2")
    expect(preview(user).get_by_role("columnheader")).to_have_text(
        ["Row", "statetext", "crpnumbers"]
    )
    expect(preview(user).get_by_role("row").nth(1)).to_have_text("3ill9")


def test_a_table_without_a_header_loses_no_patient(user):
    user.paste(table(ROWS[1:]))
    user.click("The table has no headings")
    user.outcome("column 1")
    user.tick("column 2")
    assert user.result()["curves"][0]["cases"]["analyzed"] == 9


def test_an_error_points_at_the_cell(user):
    user.paste("Ward 3\n\n" + table([*ROWS[:3], ("ill", "6..0"), *ROWS[4:]]))
    expect(preview(user)).to_contain_text("Not numbers: “6..0”")
    user.outcome()
    user.tick()
    expect(user.alert).to_contain_text("Row 6, column “crp”")
    user.click("Go to the cell")
    user.page.keyboard.type("6")
    expect(user.alert).to_be_empty()
    user.sees_auc(0.9)


@pytest.mark.parametrize(
    ("cell", "remedy", "auc"),
    [
        ("ND", "Values that mean no result: ND", 18 / 20),
        ("9999", "Values that are real results: 9999", 18 / 24),
        ("<2", "Results beyond a limit: Tie all within the widest limit", 22 / 24),
    ],
)
def test_one_click_applies_the_remedy_that_an_error_names(user, cell, remedy, auc):
    user.study(table([*ROWS, ("well", cell)]))
    expect(user.alert).to_contain_text(cell)
    expect(user.alert).not_to_contain_text(re.compile('"(missing|real|recode|levels|censored)"'))
    user.click(remedy, user.alert)
    user.sees_auc(auc)


def test_an_error_leads_to_the_controls_for_units_and_signs(user):
    values = [f"{value} mg/L" for value in ILL + WELL[:-1]] + ["0.05 mg/dL"]
    user.study(from_columns({"state": STATES, "crp": values}))
    user.alert.get_by_role("button", name="Conversions").click()
    user.type("mg/dL is multiplied by", "10")
    user.type("Unit", "mg/L")
    user.sees_auc(0.9)

    user.click("Start again")
    user.click("Remove them")
    columns = {"state": STATES, "crp": ILL + WELL, "pct": ILL + WELL, "flag": [""] * 8 + ["<"]}
    user.study(from_columns(columns))
    user.click("Column of < and > signs…", user.alert)
    user.select("Column of < and > signs", "flag")
    assert user.result()["curves"][0]["cases"]["censored"] == 1


def test_a_marker_that_is_mostly_nd_is_listed_and_can_be_recoded(user):
    values = [*range(1, 61), *["ND"] * 90]
    user.study(from_columns({"state": ["ill"] * 75 + ["well"] * 75, "crp": values}))
    user.sees("“crp” holds “ND”")
    user.type("ND stands for", "<1")
    user.sees_auc(0.9)


def test_ordinal_labels_are_put_in_order_and_rules_read_as_words(user):
    user.study(from_columns({"state": STATES, "crp": ["2+", "2+", "1+", 0, "1+", 0, 0, 0, 0]}))
    order = user.group("Order of the labels")
    for label in ("0", "2+", "1+"):
        expect(user.alert).to_be_empty()
        user.click(label, order)
    user.click("Move 1+ up")
    assert user.saved_spec()["markers"][0]["levels"] == [0, "1+", "2+"]
    user.select("Purpose of the cutoff", "Prespecified: I give the cutoff")
    user.select("Cutoff", "2+")
    user.await_results()
    assert user.counts() == [2, 0, 2, 5]


def test_the_rules_at_both_ends_of_a_censored_marker_can_be_read(user):
    user.study(table([*ROWS[:-1], ("well", "<1")]))
    user.await_results()
    for key in ("Home", "End"):
        user.slider.press(key)
        expect(user.page.locator(".rule")).not_to_contain_text(re.compile("never|≥ <"))


def test_a_value_can_be_missing_in_one_column_alone(user):
    user.paste(from_columns({"state": [1] * 5 + [0] * 5, "crp": [0, *ILL, *WELL]}))
    user.outcome(positive="1")
    user.tick()
    user.open("More about crp")
    user.type("Add a value", "0", user.marker("crp"))
    cases = user.result()["curves"][0]["cases"]
    assert (cases["positive"], cases["negative"], cases["excluded"]) == (4, 5, 1)


def test_a_file_that_is_no_table_is_explained(user):
    user.drop({"scan.pdf": b"%PDF-1.7"})
    expect(user.alert).to_contain_text("a PDF")
