"""`roclab submit` through lost answers, interruptions, limits and keys."""

import shutil
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.client.wards import OUT, arguments, saved, submit, summary
from tests.service.calls import KEY_ENTRIES, KEYS
from tests.support.processes import Roclab, eventually, free_port

pytestmark = pytest.mark.usefixtures("desk")


def batches_accepted(service):
    return service.log.count("batch accepted")


@pytest.fixture
def relay(service, cleanup):
    """Passes calls on to the service. `mishap(method, path)` may return "lose" or a status."""

    def start(mishap):
        class Relay(BaseHTTPRequestHandler):
            def pass_on(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                answer = service.client.request(
                    self.command, self.path, content=body, headers=dict(self.headers)
                )
                if (fate := mishap(self.command, self.path)) == "lose":
                    return
                self.send_response(fate or answer.status_code)
                self.send_header("Content-Type", "text/html" if fate else "application/json")
                self.end_headers()
                self.wfile.write(answer.content)

            do_GET = do_POST = do_DELETE = pass_on  # noqa: N815

        server = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Relay))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        cleanup.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    return start


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"max_studies": 3, "max_queue_depth": 2, "max_body_bytes": 100_000}
    sizes = {"api_processes": 1, "worker_processes": 1}
    with Roclab(tmp_path_factory.mktemp("strict"), api_keys=KEY_ENTRIES, **limits, **sizes) as one:
        yield one


def test_lost_answers_are_asked_for_again_and_make_one_batch(service, relay):
    fates = {"POST": ["lose", 502, 429], "GET": [503], "DELETE": ["lose"]}
    before = batches_accepted(service)
    run = submit(relay(lambda method, _: fates[method] and fates[method].pop()))
    assert (run.exit_code, batches_accepted(service)) == (0, before + 1)
    assert not any(fates.values())


def test_a_run_that_gave_up_amid_its_reports_fetches_only_the_rest(service, relay):
    reports = []

    def fail_the_second_report(_method, path):
        if path.endswith(".xlsx") and path not in reports:
            reports.append(path)
        if path in reports[1:]:
            return eventually(lambda: list(OUT.glob("*/report.xlsx"))) and 503
        return None

    before = batches_accepted(service)
    run = submit(relay(fail_the_second_report), "--patience", "0", report="xlsx")
    assert (run.exit_code, (OUT / "summary.csv").exists()) == (3, False)
    [first] = OUT.glob("*/report.xlsx")
    written = first.stat().st_mtime_ns
    assert submit(service.url, report="xlsx").exit_code == 0
    assert (len(list(OUT.glob("*/report.xlsx"))), first.stat().st_mtime_ns) == (2, written)
    assert batches_accepted(service) == before + 1


def test_a_report_that_cannot_be_made_fails_its_study_and_keeps_the_result(relay):
    run = submit(relay(lambda _, path: path.endswith(".xlsx") and 500), report="xlsx")
    assert run.exit_code == 1
    assert saved("ward-a")["curves"]


def test_a_batch_whose_files_have_since_changed_is_erased(service, relay):
    paths = []
    url = relay(lambda method, path: method == "GET" and (paths.append(path) or 503))
    assert submit(url, "--patience", "0").exit_code == 3
    batch = "/".join(paths[0].partition("?")[0].split("/")[:4])
    assert service.client.get(batch).status_code == 200
    shutil.copy("wards/ward-b.csv", "wards/ward-a.csv")
    assert submit(service.url).exit_code == 0
    assert service.client.get(batch).status_code == 404
    assert saved("ward-a")["curves"][0]["auc"] == saved("ward-b")["curves"][0]["auc"]


def test_an_interrupted_or_killed_run_resumes_its_batch(start_roclab):
    api = start_roclab("api", api_processes=1)
    for stop, exit_code in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        posts = api.log.count("POST")
        process = subprocess.Popen(["roclab", *arguments(api.url)])
        eventually(lambda posts=posts: api.log.count("POST") > posts)
        process.send_signal(stop)
        assert process.wait(10) == exit_code
    start_roclab("worker", worker_processes=1)
    assert (submit(api.url).exit_code, batches_accepted(api)) == (0, 1)


def test_a_service_that_stays_down_ends_the_run():
    run = submit(f"http://127.0.0.1:{free_port()}", "--patience", "0.3")
    assert run.exit_code == 3
    assert "Run the same command to resume" in run.stderr


@pytest.mark.parametrize(
    ("status", "message"), [(200, "other than roclab"), (404, "404 Not Found")]
)
def test_another_server_at_the_url_is_told_apart(relay, status, message):
    run = submit(relay(lambda *_: status))
    assert run.exit_code == 3
    assert message in run.stderr


def test_a_missing_key_is_named(strict):
    run = submit(strict.url)
    assert run.exit_code == 3
    assert "ROCLAB_API_KEY" in run.stderr


def test_batches_shrink_to_the_limits_and_only_a_file_past_them_fails(strict, monkeypatch):
    monkeypatch.setenv("ROCLAB_API_KEY", KEYS["lab"])
    for number in range(5):
        shutil.copy("wards/ward-a.csv", f"wards/copy-{number}.csv")
    Path("wards/huge.csv").write_text("sepsis,crp,albumin\n" + "yes,1,2\n" * 1_000_000)
    run = submit(strict.url)
    assert "7 of 8 studies succeeded" in run.stdout
    [failed] = [row for row in summary() if row["status"] == "failed"]
    assert (failed["study"], "ROCLAB_MAX_BODY_BYTES" in failed["error"]) == ("huge", True)
    assert not any(KEYS["lab"] in file.read_text() for file in OUT.rglob("*.json"))
