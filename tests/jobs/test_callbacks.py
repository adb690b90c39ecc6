"""Callbacks, against a receiver on loopback."""

import base64
import hmac
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import orjson
import pytest

from roclab.errors import InputError
from roclab.jobs import callbacks
from roclab.settings import Settings, SetupError
from tests.support.bench import BAD, SMALL, Bench
from tests.support.processes import eventually, keys_for
from tests.support.studies import synthetic_spec

KEY = bytes(range(32))
SECRET = "whsec_" + base64.b64encode(KEY).decode()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.received.append((self.path, self.headers, body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.statuses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/hooks"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def calling(store, receiver, monkeypatch):
    monkeypatch.setattr(callbacks, "RETRY_SECONDS", (0, 0, 0))
    return Bench(store, callback_urls=(receiver.url,), callback_secret=SECRET)


def work_and_call(bench):
    bench.worker.work()
    callbacks.deliver_due(bench.store, bench.settings, "lab")


@pytest.mark.slow
def test_a_real_worker_sends_a_signed_callback_without_the_result(start_roclab, receiver):
    service = start_roclab(callback_urls=receiver.url, callback_secret=SECRET)
    query = {"callback_url": f"{receiver.url}/7?order=1"}
    job = service.client.post("/v1/jobs", json=synthetic_spec(), params=query).json()
    [(path, headers, body)] = eventually(lambda: receiver.received)
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
    assert (path, headers["webhook-signature"]) == ("/hooks/7?order=1", f"v1,{signature}")
    assert orjson.loads(body) == {
        "type": "job.succeeded",
        "timestamp": service.finished(job)["finished_at"],
        "data": {"id": job["id"], "status": "succeeded", "links": {"self": job["links"]["self"]}},
    }


def test_a_callback_is_retried_under_one_id_and_never_redirected(calling, receiver):
    receiver.statuses += [500, 307]
    calling.submit(callback_url=receiver.url)
    work_and_call(calling)
    assert [path for path, _, _ in receiver.received] == ["/hooks"] * 3
    assert len({headers["webhook-id"] for _, headers, _ in receiver.received}) == 1


def test_a_callback_is_given_up_in_the_end(calling, receiver):
    receiver.statuses += [500] * 10
    calling.submit(callback_url=receiver.url)
    work_and_call(calling)
    assert len(receiver.received) == 4


def test_a_batch_calls_back_once_and_a_deleted_job_not_at_all(calling, receiver):
    calling.submit_batch([SMALL, SMALL, BAD, SMALL], callback_url=receiver.url)
    calling.jobs.delete("lab", calling.submit(callback_url=receiver.url).id)
    work_and_call(calling)
    [notice] = (orjson.loads(body) for _, _, body in receiver.received)
    counts = {"total": 4, "queued": 0, "running": 0, "succeeded": 3, "failed": 1, "canceled": 0}
    assert (notice["type"], notice["data"]["counts"]) == ("batch.succeeded", counts)


@pytest.fixture
def dripping_url():
    """A receiver that never stops sending its answer's headers."""

    def drip():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as caller, suppress(OSError):
                    caller.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                    while caller.send(b"x"):
                        time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"


def test_the_deadline_covers_the_whole_callback(store, dripping_url, monkeypatch, caplog):
    monkeypatch.setattr(callbacks, "TIMEOUT_SECONDS", 0.3)
    bench = Bench(store, callback_urls=(dripping_url,), callback_secret=SECRET)
    bench.submit(callback_url=dripping_url)
    work_and_call(bench)
    assert caplog.records[-1].outcome == "TimeoutError"


@pytest.mark.slow
def test_one_keys_slow_receiver_does_not_delay_anothers(start_roclab, receiver, dripping_url):
    keys, slow, lab = keys_for("slow", "lab")
    urls = f"{receiver.url},{dripping_url}"
    service = start_roclab(
        api_keys=keys, callback_urls=urls, callback_secret=SECRET, worker_processes=1
    )
    for key, url in [(slow, dripping_url)] * 40 + [(lab, receiver.url)]:
        query = {"callback_url": url, "wait": 30}
        service.client.post("/v1/jobs", json=synthetic_spec(40), params=query, headers=key)
    eventually(lambda: receiver.received)
    assert len(service.logged("callback not delivered")) < 30  # so some were still waiting


def test_a_destination_struck_off_the_list_gets_no_more_calls(calling, receiver):
    calling.submit(callback_url=receiver.url)
    work_and_call(Bench(calling.store, callback_secret=SECRET))
    assert receiver.received == []


@pytest.mark.parametrize(
    "template",
    [
        "",
        "{origin}",
        "{origin}/hooks-other",
        "{origin}/hooks/../admin",
        "{origin}/hooks/%2e%2e/admin",
        "{origin}/hooks/..;/admin",
        "{origin}/hooks/a\r\nb",
        "https://{address}/hooks",
        "http://user@{address}/hooks",
        "http://{address}x/hooks",
    ],
)
def test_only_urls_at_or_below_a_listed_one_are_accepted(receiver, template):
    address = f"127.0.0.1:{receiver.server_port}"
    url = template.format(origin=f"http://{address}", address=address)
    with pytest.raises(InputError, check=lambda error: error.code == "callback_not_allowed"):
        callbacks.require_listed(url, Settings(callback_urls=(receiver.url,)))


@pytest.mark.parametrize("secret", ["", "password", "whsec_c2hvcnQ="])
def test_callbacks_need_a_proper_secret(receiver, secret):
    with pytest.raises(SetupError, match="ROCLAB_CALLBACK_SECRET"):
        callbacks.check_settings(Settings(callback_urls=(receiver.url,), callback_secret=secret))
