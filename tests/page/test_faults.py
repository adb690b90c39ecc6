"""What goes wrong, and how the page lets one mend it."""

from playwright.sync_api import expect

from tests.page.visitor import ROWS, table
from tests.service.calls import KEY_ENTRIES, KEYS


def test_an_error_points_at_the_cell_and_mending_it_keeps_the_choices(user):
    user.paste("Ward 3\n\n" + table([*ROWS[:3], ("ill", "6..0"), *ROWS[4:]]))
    user.choose()
    expect(user.alert).to_contain_text("Row 6, column “crp”")
    expect(user.alert.locator("mark")).to_have_text("6..0")
    user.click("Go to the cell")
    user.page.keyboard.type("6")
    user.sees("AUC 0.900")
    expect(user.alert).to_be_empty()


def test_an_error_in_a_file_names_it_and_a_setting_settles_it(user):
    user.drop({"ward.csv": table([*ROWS, ("well", "ND")], ",").encode()})
    user.choose()
    expect(user.alert).to_contain_text("ward.csv, Row 11, column “crp”")
    user.page.get_by_text("How to read the table").click()
    user.control("Missing values, one a line").fill("ND")
    user.page.keyboard.press("Tab")
    user.sees("1 declared missing")


def test_an_uncertain_order_can_be_collapsed(user):
    user.paste(table([*ROWS, ("well", "<2")]))
    user.choose()
    expect(user.alert).to_contain_text("collapse")
    user.page.get_by_label("Collapse").check()
    user.sees(f"AUC {22 / 24:.3f}")


def test_a_text_can_be_recoded(user):
    user.paste(table([*ROWS, ("well", "ND")]))
    user.choose()
    user.page.get_by_label("Recode crp").fill("ND = <0.1")
    user.sees(f"AUC {22 / 24:.3f}")


def test_a_file_that_is_no_table_is_explained(user):
    user.drop({"scan.pdf": b"%PDF-1.7"})
    expect(user.alert).to_contain_text("a PDF")


def test_bad_options_take_the_old_figures_away(user):
    user.click("Paired")
    user.await_bands()
    user.page.get_by_text("Prevalence and other options").click()
    for keys, message in [("[1]", "not a JSON object"), ('{"confidence": 95}', "/confidence")]:
        user.page.get_by_label("More keys").fill(keys)
        user.page.keyboard.press("Tab")
        expect(user.alert).to_contain_text(message)
        expect(user.page.locator("#results")).to_be_hidden()


def test_a_lost_connection_can_be_tried_again(user):
    user.page.context.set_offline(True)
    user.click("Paired")
    expect(user.alert).to_contain_text("cannot be reached")
    user.page.context.set_offline(False)
    user.click("Try again")
    user.await_bands()


def test_a_key_is_asked_for_used_and_never_shown_or_stored(visit, start_roclab):
    user = visit(start_roclab(api_keys=KEY_ENTRIES, api_processes=1, worker_processes=1))
    user.sees("This service needs a key")
    user.click("Paired")
    for key, answer in [("ключ", "does not know this key"), (KEYS["lab"], "key is accepted")]:
        user.control("API key").fill(key)
        user.click("Use")
        user.sees(answer)
    user.await_bands()
    assert b"Synthetic" in user.download("Report, HTML")
    command = user.copy_curl()
    assert "Bearer $ROCLAB_API_KEY" in command
    assert KEYS["lab"] not in command
    assert user.page.evaluate("localStorage.length + sessionStorage.length") == 0
    assert not any(KEYS["lab"] in request.url for request in user.requests)
