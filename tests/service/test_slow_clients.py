"""Clients that send or read slowly, or stall, against a real API process."""

import http.client
import json
import socket
from contextlib import suppress

import pytest

from tests.service.calls import KEY_ENTRIES, bearer, connect, post_head, quick_spec
from tests.support.processes import Roclab, eventually

pytestmark = pytest.mark.slow

HALF_A_HEAD = b"GET /healthz HTTP/1.1\r\nHost: local"


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    """An API whose deadlines never pass during a test."""
    settings = {"api_processes": 1, "api_keys": KEY_ENTRIES, "socket_timeout": 600}
    with Roclab(tmp_path_factory.mktemp("patient"), "api", **settings) as running:
        yield running


def answer_on(connection):
    answer = http.client.HTTPResponse(connection)
    answer.begin()
    return answer.status, json.load(answer)


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        HALF_A_HEAD,
        post_head("nobody", "Content-Length: 100") + b"{",
        b"GET /docs/swagger-ui-bundle.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 4,
    ],
    ids=["nothing", "half the headers", "half the body", "never reads"],
)
def test_stalled_clients_without_a_key_hold_few_threads(patient, cleanup, sent):
    [process] = patient.children()
    for _ in range(200):
        cleanup.enter_context(connect(patient)).sendall(sent)
    assert patient.client.get("/healthz", headers={"Connection": "close"}).status_code == 200
    answer = patient.client.post("/v1/analyses", json=quick_spec(), headers=bearer("ward"))
    assert answer.status_code == 200
    if sent in (b"", HALF_A_HEAD):
        assert process.num_threads() < 150
    if b"swagger" in sent:
        eventually(lambda: patient.log.count("dropped a client") >= 200 - 64)


def test_new_connections_take_the_place_of_stalled_ones(tmp_path, cleanup):
    api = Roclab(tmp_path, "api", api_processes=1, socket_timeout=600)
    api.command = ["sh", "-c", 'ulimit -n 100 && exec "$@"', "sh", *api.command]
    cleanup.enter_context(api)
    for _ in range(200):
        cleanup.enter_context(connect(api)).sendall(HALF_A_HEAD)
    with connect(api) as connection:
        connection.sendall(HALF_A_HEAD + b"host\r\n\r\n")
        assert answer_on(connection)[0] == 200


@pytest.mark.parametrize(
    "start",
    [HALF_A_HEAD, post_head("lab", "Content-Length: 100000")],
    ids=["headers", "body"],
)
def test_a_client_that_is_never_silent_still_meets_the_deadline(guarded, start):
    with connect(guarded) as connection:
        connection.sendall(start)
        connection.settimeout(0.1)

        def send_a_byte_and_look():
            with suppress(TimeoutError):
                return connection.recv(1, socket.MSG_PEEK)
            connection.sendall(b" ")
            return None

        eventually(send_a_byte_and_look)
        status, document = answer_on(connection)
    assert (status, document["code"]) == (408, "request_timeout")
    assert "ROCLAB_SOCKET_TIMEOUT" in document["detail"]


def test_a_client_that_stops_reading_is_dropped(guarded):
    spec = quick_spec(2000)
    body = json.dumps(spec | {"markers": spec["markers"] * 400}).encode()
    with connect(guarded) as connection:
        connection.sendall(post_head("lab", f"Content-Length: {len(body)}") + body)
        eventually(lambda: "dropped a client that read too slowly" in guarded.log)
        with pytest.raises(http.client.IncompleteRead):
            answer_on(connection)


def test_requests_that_come_in_pieces_or_together_are_all_answered(patient):
    whole = HALF_A_HEAD + b"host\r\n\r\n"
    with connect(patient) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(whole + whole[:-1])
        assert answer_on(connection)[0] == 200
        connection.sendall(whole[-1:])
        assert answer_on(connection)[0] == 200
