"""What the tests of the HTTP face share."""

import http.client
import json
import socket
import subprocess
import sys
from pathlib import Path

from roclab_service.options import key_digest
from tests.support.studies import synthetic_spec

ROOT = Path(__file__).parents[2]
JSON = {"Content-Type": "application/json"}
KEYS = {"lab": "key-of-the-lab", "ward": "key-of-the-ward"}
KEY_ENTRIES = ",".join(f"{name}:{key_digest(key)}" for name, key in KEYS.items())


def bearer(name):
    return {"Authorization": f"Bearer {KEYS[name]}"}


def quick_spec(rows=40):
    return {key: value for key, value in synthetic_spec(rows).items() if key != "bootstrap"}


def problem(answer, status):
    """The answer's problem, checked for the parts that all have."""
    assert answer.status_code == status, answer.text
    assert answer.headers["Content-Type"] == "application/problem+json"
    document = answer.json()
    assert document["status"] == status
    assert document["detail"]
    return document


def connect(service):
    """A connection whose small buffer soon makes the service wait, if nothing is read."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    connection.settimeout(60)
    connection.connect(("127.0.0.1", service.port))
    return connection


def post_head(name, length, path="/v1/analyses"):
    """The start of a request with JSON, under the key of that name."""
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Authorization: Bearer {KEYS.get(name)}\r\n{length}\r\n\r\n"
    ).encode()


def send_raw(service, request, *, hang_up=False):
    """The status and document that answer bytes which no client library would send."""
    with socket.create_connection(("127.0.0.1", service.port), timeout=20) as connection:
        connection.sendall(request)
        if hang_up:
            connection.shutdown(socket.SHUT_WR)
        answer = http.client.HTTPResponse(connection)
        answer.begin()
        assert answer.headers["Content-Type"] == "application/problem+json"
        return answer.status, json.load(answer)


def roclab(*arguments, **options):
    command = [sys.executable, "-m", "roclab_service", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)
