import json

import pytest
from playwright.sync_api import expect

from roclab_service.routes import examples
from tests.service.calls import KEYS
from tests.support.browser import browser  # noqa: F401


@pytest.fixture
def page(browser, guarded):  # noqa: F811
    """The explorer. It must use only its own service, and break no rule of its policy."""
    page, complaints, fetched = browser.new_page(), [], []
    page.on("pageerror", complaints.append)
    page.on("console", lambda line: "Security Policy" in line.text and complaints.append(line.text))
    page.on("request", lambda request: fetched.append(request.url))
    policy = page.goto(f"{guarded.url}/docs").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    yield page
    page.close()
    assert complaints == []
    assert all(url.startswith(guarded.url) for url in fetched)


def choose(page, summary):
    page.locator("nav").get_by_text(summary).click()
    expect(page.locator("h1")).to_have_text(summary)


def send(page):
    page.get_by_role("button", name="Send").click()
    return page.get_by_role("status")


def test_every_route_has_a_page(page):
    page.wait_for_selector("nav a")
    for link in page.locator("nav a").all():
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        expect(page.locator(".answers")).to_be_visible()


def test_a_schema_unfolds(page):
    choose(page, "Analyse a study now")
    page.locator("summary", has_text="Marker[]").first.click()
    expect(page.get_by_text('"higher" | "lower"').first).to_be_visible()


def test_a_call_needs_the_key_and_its_id_carries_over(page):
    choose(page, "Submit a job")
    expect(send(page)).to_contain_text("401")
    page.get_by_label("API key").fill(KEYS["lab"])
    expect(send(page)).to_contain_text("Location: /v1/jobs/")
    choose(page, "Cancel a job")
    expect(send(page)).to_contain_text('"status": "canceled"')


def test_a_file_takes_the_place_of_data_and_its_text_stays_text(page):
    name = "<img src=x>"
    page.get_by_label("API key").fill(KEYS["lab"])
    choose(page, "Analyse a study now")
    markers = [{"column": name, "direction": "higher"}]
    page.locator("textarea").fill(json.dumps(examples.STUDY | {"markers": markers}))
    table = f"sepsis,{name}\nyes,2\nno,1\n".encode()
    page.get_by_label("A file").set_input_files(
        {"name": "study.csv", "mimeType": "text/csv", "buffer": table}
    )
    expect(send(page)).to_contain_text(f'"marker": "{name}"')
