import pytest
from playwright.sync_api import expect

from tests.service.calls import KEYS
from tests.support.browser import browser  # noqa: F401

pytestmark = pytest.mark.slow
PATIENT = {"timeout": 30_000}


@pytest.fixture
def page(browser, guarded):  # noqa: F811
    """Swagger UI. It must use only its own service, and break no rule of its policy."""
    page, complaints, fetched = browser.new_page(), [], []
    page.on("pageerror", complaints.append)
    page.on("console", lambda line: "Security Policy" in line.text and complaints.append(line.text))
    page.on("request", lambda request: fetched.append(request.url))
    policy = page.goto(f"{guarded.url}/docs?url=/healthz").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    yield page
    page.close()
    assert complaints == []
    assert all(url.removeprefix("blob:").startswith((guarded.url, "data:")) for url in fetched)


def test_every_operation_is_listed(page, guarded):
    paths = guarded.client.get("/openapi.json").json()["paths"]
    operations = [method for path in paths.values() for method in path if method != "parameters"]
    expect(page.locator(".opblock")).to_have_count(len(operations), **PATIENT)


def test_an_example_can_be_sent_with_a_key(page):
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".auth-container input").fill(KEYS["lab"])
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close").last.click()
    page.get_by_text("Analyse a study now").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"marker": "crp"', **PATIENT)
