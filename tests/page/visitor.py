"""What a person does on the page, and a small synthetic study whose figures are easy to count."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

ILL, WELL = [9, 7, 6, 3], [5, 4, 2, 1, 0.5]  # 18 of the 20 pairs are in order: an AUC of 0.9
ROWS = [("state", "crp"), *(("ill", v) for v in ILL), *(("well", v) for v in WELL)]


def table(rows=ROWS, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


class Visitor:
    def __init__(self, page, service):
        self.page, self.service = page, service
        self.complaints, self.requests, self.created = [], [], []
        page.on("pageerror", self.complaints.append)
        page.on("console", self._hear)
        page.on("request", lambda request: self.requests.append(request))
        page.on("response", self._note_creation)
        self.headers = page.goto(service.url).headers
        self.slider = page.get_by_role("slider", name="Threshold")
        self.alert = page.get_by_role("alert")

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def control(self, label):
        return self.page.get_by_label(label, exact=True)

    def select(self, label, option):
        self.control(label).select_option(label=option)

    def paste(self, text):
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.control("Table").press("Control+a")
        self.control("Table").press("Control+v")

    def drop(self, files):
        transfer = self.page.evaluate_handle(
            """files => {
                const transfer = new DataTransfer();
                for (const [name, bytes] of Object.entries(files))
                    transfer.items.add(new File([new Uint8Array(bytes)], name));
                return transfer;
            }""",
            {name: list(content) for name, content in files.items()},
        )
        self.page.dispatch_event("main", "drop", {"dataTransfer": transfer})

    def choose(self, marker="crp", direction="Higher", outcome="state", positive="ill (4)"):
        self.select("Outcome", outcome)
        self.select("Positive label", positive)
        self.tick(marker, direction)

    def tick(self, marker, direction="Higher"):
        self.control(marker).check()
        self.select(f"Direction of {marker}", f"{direction} is positive")

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def await_bands(self):
        expect(self.page.locator("#results:not([inert]) #status")).to_contain_text("bands from")

    def counts(self):
        """tp, fp, fn and tn."""
        return [int(text) for text in self.page.locator(".two-by-two b").all_inner_texts()]

    def download(self, label):
        with self.page.expect_download() as download:
            self.click(label)
        return download.value.path().read_bytes()

    def copy_curl(self):
        self.click("Copy as curl")
        self.sees("Copied")
        return self.page.evaluate("navigator.clipboard.readText()")

    def _hear(self, line):
        if line.type in ("error", "warning") and "Failed to load" not in line.text:
            self.complaints.append(line.text)

    def _note_creation(self, response):
        if response.status in (201, 202):
            self.created.append(response.headers["location"])
