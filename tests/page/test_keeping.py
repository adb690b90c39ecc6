"""Work is not lost unasked, no setting acts unseen, and nothing outlives the tab."""

import json

import pytest
from playwright.sync_api import expect

from tests.page.visitor import ROWS, table
from tests.service.calls import KEY_ENTRIES, KEYS
from tests.support.processes import eventually

pytestmark = pytest.mark.slow
STORED = """async () => localStorage.length + sessionStorage.length + document.cookie.length
    + (await indexedDB.databases()).length + (await caches.keys()).length"""


def stored_jobs(user):
    user.page.wait_for_timeout(20)  # lets Playwright deliver its events
    return {path for path in user.jobs if user.service.client.get(path).is_success}


def test_the_work_outlasts_a_reload_and_a_visit_elsewhere_and_nothing_stays_stored(user):
    user.drop({"ward.csv": table().encode()})
    user.outcome()
    user.tick()
    user.await_results()
    user.page.reload()
    user.sees_auc(0.9)
    user.page.goto(f"{user.service.url}/healthz")
    user.page.go_back()
    user.sees_auc(0.9)
    user.sees("ward.csv")
    assert user.page.evaluate(STORED) == 0
    eventually(lambda: stored_jobs(user) == {user.jobs[-1]})
    assert not any(request.url.endswith("/v1/datasets") for request in user.requests)
    # Whatever a closing tab wrote, reopening it would bring back. A cookie would tell of it.
    user.page.evaluate("() => { Storage.prototype.setItem = () => document.cookie = 'wrote=1' }")
    user.page.close(run_before_unload=True)
    eventually(lambda: user.service.client.get(user.jobs[-1]).status_code == 404)
    assert user.page.context.cookies() == []


def test_a_table_that_is_too_large_to_carry_over_is_not_left_unasked(user, tmp_path):
    (path := tmp_path / "large.csv").write_text(table([*ROWS, *ROWS[1:] * 30_000]))
    user.choose_file(path)
    user.outcome()
    with user.page.expect_event("dialog") as question:
        user.page.evaluate("setTimeout(() => location.reload())")
    assert question.value.type == "beforeunload"
    question.value.dismiss()
    user.sees("large.csv")


def test_an_example_or_a_stray_drop_asks_first(user):
    user.drop({"ward.csv": table().encode()})
    user.outcome()
    user.tick()
    expect(user.control("Table")).to_have_count(0)  # so a typed space cannot replace the file
    user.click("Two tests")
    user.page.keyboard.press("Enter")  # Cancel has the focus
    user.click("+ Add a separate sample")
    user.paste(table())
    user.drop({"stray.csv": b"a,b\n1,2\n"})
    user.sees("What should be done with “stray.csv”?")
    user.page.keyboard.press("Escape")
    user.click("Remove", user.page.get_by_role("region", name="Sample 2"))
    user.click("Remove them")
    user.sees_auc(0.9)


def test_the_choices_outlast_a_mistyped_heading_or_separator(user):
    user.study()
    for typo in ("stat\tcrp", "state\tcr", "state crp"):
        user.paste(table().replace("state\tcrp", typo))
        expect(user.results).to_be_hidden()
        user.paste(table())
        user.sees_auc(0.9)


def test_settings_that_were_made_for_another_table_are_in_view(user):
    user.study()
    user.open("How to read the table")
    user.type("Add a value", "3")
    user.setup.get_by_text("How to read the table").click()
    user.paste(table([ROWS[0], *ROWS[:0:-1]]))
    user.sees_auc(1)
    setting = "Values that mean no result, in every column: 3"
    expect(user.setup.locator("summary").first).to_contain_text(setting)
    expect(user.group("Settings in force")).to_have_text(setting)
    user.click("Clear them")
    user.outcome()
    user.tick()
    user.sees_auc(0.9)


def test_an_example_leaves_no_choice_behind_for_own_data(user):
    user.click("Two tests")
    user.await_results()
    user.paste(table([("Sepsis", "CRP (mg/L)"), ("yes", 1), ("no", 2)]))
    user.sees("Choose the column that holds the outcome")
    expect(user.setup.locator("input:checked")).to_have_count(0)
    expect(user.setup).not_to_contain_text("Synthetic:")


def test_a_spec_is_saved_and_loaded_and_a_key_without_a_control_is_shown(user, tmp_path):
    user.study()
    user.select("Purpose of the cutoff", "Screening: miss few patients")
    spec, result = user.saved_spec(), user.result()
    user.click("Start again")
    user.click("Remove them")
    user.paste(table())
    for name, content in {"odd": spec | {"markers": 5}, "more": spec | {"novelty": 1}}.items():
        (tmp_path / name).write_text(json.dumps(content))
    user.choose_file(tmp_path / "odd", "Load saved choices")
    user.sees("not a spec")
    user.page.keyboard.press("Escape")
    user.choose_file(tmp_path / "more", "Load saved choices")
    expect(user.alert).to_contain_text("novelty")
    user.click("Remove", user.group("From the loaded spec: novelty"))
    assert user.result() == result


def test_a_lost_network_is_retried_with_the_same_job(visit, start_roclab):
    user = visit(start_roclab("api", api_processes=1))

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    user.page.route("**/v1/jobs", lose_the_answer, times=1)
    user.study()
    user.sees("Retrying")
    user.sees("Waiting for a worker")
    user.slider.press("Home")  # the quick figures are there already
    user.page.context.set_offline(True)
    user.sees("Retrying")
    start_roclab("worker", worker_processes=1)
    user.page.context.set_offline(False)
    user.await_results()
    expect(user.slider).to_be_focused()
    assert user.counts() == [0, 0, 4, 5]

    user.page.context.set_offline(True)
    with user.page.expect_download() as download:
        user.click("Report as HTML")
        expect(user.page.get_by_text("Retrying")).to_be_in_viewport()
        user.page.context.set_offline(False)
    assert b"<html" in download.value.path().read_bytes()
    assert len(user.service.client.get("/v1/jobs").json()["jobs"]) == len(user.jobs) == 1


def test_a_key_is_asked_for_used_and_never_shown_or_stored(visit, start_roclab):
    user = visit(start_roclab(api_keys=KEY_ENTRIES, api_processes=1, worker_processes=1))
    user.sees("This service needs a key")
    user.click("Two tests")
    user.type("API key", "ключ")
    user.sees("does not know this key")
    user.type("API key", KEYS["lab"])
    user.await_results()
    assert b"Synthetic" in user.download("Report as HTML")
    command = user.copy_curl()
    assert "Bearer $ROCLAB_API_KEY" in command
    assert KEYS["lab"] not in command
    assert not any(KEYS["lab"] in request.url for request in user.requests)
    user.page.reload()
    user.sees("This service needs a key")
