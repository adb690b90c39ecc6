"""Headless browsers, for the tests of pages. Import the fixtures where they are needed."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

# Without these, Chromium calls its maker's servers as it starts.
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# A released Firefox cannot yet be told to feign these preferences.
AS_IT_IS = dict.fromkeys(["color_scheme", "reduced_motion", "forced_colors", "contrast"], "null")


@pytest.fixture(scope="module")
def playwright_driver():
    with sync_playwright() as driver:
        yield driver


def _installed(*names):
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"{names[0]} is not on PATH")
    return path


@pytest.fixture(scope="module")
def chromium(playwright_driver):
    return playwright_driver.chromium.launch(executable_path=_installed("chromium"), args=OFFLINE)


@pytest.fixture(scope="module")
def firefox(playwright_driver):
    """The stock browser, which Playwright drives through WebDriver BiDi."""
    path = _installed("firefox", "firefox-esr")
    return playwright_driver.firefox.launch(channel="moz-firefox", executable_path=path)
