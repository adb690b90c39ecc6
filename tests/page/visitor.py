"""What a person does on the page, and small synthetic studies whose figures are easy to count."""

import json

import numpy as np
from playwright.sync_api import expect

TIMEOUT = 90_000  # milliseconds; the first report waits for the renderer to start
expect.set_options(timeout=TIMEOUT)

ILL, WELL = [9, 7, 6, 3], [5, 4, 2, 1, 0.5]  # 18 of the 20 pairs are in order: an AUC of 0.9
ROWS = [("state", "crp"), *(("ill", v) for v in ILL), *(("well", v) for v in WELL)]
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


def table(rows=ROWS, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def from_columns(columns):
    return table([columns, *zip(*columns.values(), strict=True)])


def cohort(size=120):
    """Columns for every kind of study."""
    random = np.random.default_rng(1)
    stage = np.arange(size) % 3
    is_ill = stage == 2
    return {
        "id": np.arange(size) // 2,
        "state": np.where(is_ill, "ill", "well"),
        "stage": np.array(["none", "mild", "severe"])[stage],
        "crp": np.exp(1 + stage * 0.8 + random.normal(size=size)).round(2),
        "albumin": (40 - 3 * is_ill + 4 * random.normal(size=size)).round(1),
        "age": random.integers(10, 90, size),
        "site": np.where(np.arange(size) < size // 2, "north", "south"),
        "sex": random.choice(["f", "m"], size),
        "n": random.integers(1, 4, size),
    }


class Visitor:
    def __init__(self, page, service):
        self.page, self.service = page, service
        page.set_default_timeout(TIMEOUT)
        self.complaints, self.requests, self.jobs = [], [], []
        page.on("pageerror", self.complaints.append)
        page.on("console", self._hear)
        page.on("request", lambda request: self.requests.append(request))
        page.on("response", self._note_job)
        self.headers = page.goto(service.url).headers
        self.slider = page.get_by_role("slider", name="Threshold")
        self.alert = page.get_by_role("alert")
        self.results = page.locator("#results")
        self.setup = page.locator("#setup")

    def click(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def control(self, label, within=None):
        return (within or self.page).get_by_label(label, exact=True)

    def group(self, name, within=None):
        return (within or self.page).get_by_role("group", name=name, exact=True)

    def marker(self, name):
        return self.group(f"Marker {name}")

    def select(self, label, option, within=None):
        self.control(label, within).last.select_option(label=option)

    def type(self, label, text, within=None):
        self.control(label, within).last.fill(text)
        self.page.keyboard.press("Enter")

    def pick(self, group, *labels, within=None):
        """Tick some of a column's labels."""
        for label in labels:
            self.group(group, within).last.get_by_label(label).check()

    def open(self, title):
        fold = self.page.locator("summary", has_text=title).last
        if not fold.evaluate("summary => summary.parentElement.open"):
            fold.click(position={"x": 20, "y": 10})

    def paste(self, text, label="Table"):
        self.control(label).last.evaluate(
            """(box, text) => {
                box.focus();
                box.value = text;
                box.dispatchEvent(new InputEvent("input"));
            }""",
            text,
        )

    def drop(self, files, target="header"):
        transfer = self.page.evaluate_handle(
            """files => {
                const transfer = new DataTransfer();
                for (const [name, bytes] of Object.entries(files))
                    transfer.items.add(new File([new Uint8Array(bytes)], name));
                return transfer;
            }""",
            {name: list(content) for name, content in files.items()},
        )
        self.page.dispatch_event(target, "drop", {"dataTransfer": transfer})

    def choose_file(self, path, label="Choose a file"):
        with self.page.expect_file_chooser() as chooser:
            self.click(label)
        chooser.value.set_files(path)

    def outcome(self, column="state", positive="ill", within=None):
        self.select("Outcome", column, within)
        self.pick("The condition is present when", positive, within=within)

    def tick(self, marker="crp", direction="Higher is positive", within=None):
        group = self.group(f"Marker {marker}", within)
        group.get_by_role("checkbox").first.check()
        self.control(direction, group).check()

    def study(self, text=None, marker="crp"):
        """The simplest study there is."""
        self.paste(text or table())
        self.outcome()
        self.tick(marker)

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def await_results(self):
        done = self.page.get_by_role("status").filter(has_text="The results are ready")
        expect(done.or_(self.alert.locator(".problem"))).to_be_attached()
        assert not (problem := self.alert.inner_text()), problem

    def sees_auc(self, auc):
        self.await_results()
        expect(self.page.locator("[data-heading=AUC]").first).to_contain_text(f"{auc:.3f}")

    def result(self):
        """What the service holds for the choices as they are."""
        self.await_results()
        return self.service.client.get(self.jobs[-1]).json()["result"]

    def counts(self):
        """tp, fp, fn and tn."""
        texts = self.page.locator(".two-by-two b").all_inner_texts()
        return [int(text.replace(",", "")) for text in texts]

    def download(self, label):
        with self.page.expect_download() as download:
            self.click(label)
        return download.value.path().read_bytes()

    def saved_spec(self):
        self.await_results()
        return json.loads(self.download("Save the choices"))

    def copy_curl(self):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.open("Check or repeat")
        self.click("Copy as curl")
        self.sees("Copied")
        return self.page.evaluate("navigator.clipboard.readText()")

    def _hear(self, line):
        if line.type in ("error", "warning") and "Failed to load" not in line.text:
            self.complaints.append(line.text)

    def _note_job(self, response):
        if response.status == 202:
            self.jobs.append(response.headers["location"])
