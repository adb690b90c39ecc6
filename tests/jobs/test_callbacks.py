"""Callbacks, against a receiver on loopback."""

import base64
import hmac
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import orjson
import pytest

from roclab.errors import InputError
from roclab.jobs import callbacks
from roclab.settings import Settings, SetupError
from tests.support.bench import SMALL, Bench
from tests.support.processes import eventually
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
    calling.submit_batch([SMALL] * 3, callback_url=receiver.url)
    calling.jobs.delete("lab", calling.submit(callback_url=receiver.url).id)
    work_and_call(calling)
    assert [orjson.loads(body)["type"] for _, _, body in receiver.received] == ["batch.succeeded"]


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
    with pytest.raises(InputError, match="callback_not_allowed"):
        callbacks.require_listed(url, Settings(callback_urls=(receiver.url,)))


@pytest.mark.parametrize("secret", ["", "password", "whsec_c2hvcnQ="])
def test_callbacks_need_a_proper_secret(receiver, secret):
    with pytest.raises(SetupError, match="ROCLAB_CALLBACK_SECRET"):
        callbacks.check_settings(Settings(callback_urls=(receiver.url,), callback_secret=secret))
