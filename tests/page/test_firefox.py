"""The main path in Firefox. Playwright cannot drive a released Firefox, so Marionette does."""

import os
import shutil

import pytest

from tests.page.visitor import table
from tests.support.processes import eventually, free_port

pytestmark = pytest.mark.slow
marionette = pytest.importorskip("marionette_driver.marionette")


@pytest.fixture
def firefox(tmp_path):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not on PATH")
    browser = marionette.Marionette(
        bin=os.path.realpath(path),
        headless=True,
        port=free_port(),
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "gecko.log"),
        prefs={"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)},
    )
    try:
        browser.start_session({"strictFileInteractability": False})
        browser.timeout.implicit = 90
        yield browser
    finally:
        browser.cleanup()


def test_a_study_from_a_file_to_its_report(firefox, service, tmp_path):
    def find(path):
        return firefox.find_element("xpath", path)

    def counts():
        return [cell.text for cell in firefox.find_elements("css selector", ".two-by-two b")]

    (path := tmp_path / "ward.csv").write_text(table())
    firefox.navigate(service.url)
    find("//*[@class='table-box']//input[@type='file']").send_keys(str(path))
    find("//label[.='Outcome']/../select/option[.='state']").click()
    for label in ("ill", "crp", "Higher is positive"):
        find(f"//label[text()='{label}']/input").click()
    find("//*[@role='status'][.='The results are ready.']")
    assert find("//td[@data-heading='AUC']").text.startswith("0.900")
    assert counts() == ["3", "0", "1", "5"]
    assert find("//figure//img").rect == find("//figure//*[@class='overlay']").rect

    find("//option[starts-with(., 'Screening')]").click()
    eventually(lambda: counts() == ["4", "2", "0", "3"], 90)
    find("//button[.='PDF']").click()
    report = tmp_path / "roclab-report.pdf"
    eventually(lambda: report.exists() and report.read_bytes().startswith(b"%PDF"), 90)

    if firefox.execute_script("return 'onpageswap' in window"):
        firefox.refresh()
        find("//*[@role='status'][.='The results are ready.']")
        assert counts() == ["4", "2", "0", "3"]
    else:  # Marionette answers the browser's question itself, so see whether it would be asked
        leaving = "return window.dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        assert not firefox.execute_script(leaving)
