import logging

import pytest

from roclab.logs import JsonFormatter
from roclab_service.http.problems import answer_error
from tests.service.calls import problem, quick_spec, send_raw


@pytest.mark.parametrize("path", ["/nothing", "/v1/nothing", "/v1//jobs", "/docs/nothing.js"])
def test_an_unknown_path_is_a_problem(service, path):
    assert problem(service.client.get(path), 404)["code"] == "not_found"


def test_a_wrong_method_is_a_problem_that_lists_the_right_ones(service):
    answer = service.client.get("/v1/analyses")
    assert problem(answer, 405)["code"] == "method_not_allowed"
    assert "POST" in answer.headers["Allow"]


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"Jane-Doe,4.2\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\nHost: localhost\r\nJane-Doe 4.2: x\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: -1\r\n\r\n", 400),
        (b"GET /" + b"a" * 5000 + b" HTTP/1.1\r\nHost: localhost\r\n\r\n", 414),
        (b"GET / HTTP/1.1\r\nHost: localhost\r\nX: " + b"a" * 9000 + b"\r\n\r\n", 431),
    ],
    ids=["line", "header", "length", "long path", "long header"],
)
def test_what_gunicorn_refuses_is_a_problem_too_and_is_not_logged(service, request_bytes, status):
    answered, document = send_raw(service, request_bytes)
    assert (answered, document["code"]) == (status, "malformed_request")
    assert "jane-doe" not in service.log.lower()


def test_faults_are_reported_together_with_their_places(service):
    spec = quick_spec() | {"confidence": 95, "marker": "x"}
    errors = problem(service.client.post("/v1/analyses", json=spec), 422)["errors"]
    assert {error["pointer"] for error in errors} == {"/confidence", "/marker"}


@pytest.mark.parametrize("query", ["limit=0", "limit=ten", "limit=1.5", "limit=true", "page=2"])
def test_a_bad_query_is_named(service, query):
    document = problem(service.client.get(f"/v1/jobs?{query}"), 422)
    assert document["code"] == "invalid_query"
    assert query.split("=")[0] in document["detail"]


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("POST", "/v1/analyses"),
        ("POST", "/v1/analyses/points.csv"),
        ("GET", "/v1/jobs/any/report.pdf"),
        ("GET", "/v1/batches/any/summary.csv"),
        ("DELETE", "/v1/datasets/any"),
    ],
)
def test_a_query_is_refused_where_it_would_have_no_effect(service, method, path):
    document = problem(service.client.request(method, f"{path}?curves=1"), 422)
    assert document["code"] == "invalid_query"
    assert "curves" in document["detail"]


def test_an_unexpected_error_shows_its_message_to_neither_caller_nor_log(caplog):
    with caplog.at_level(logging.ERROR):
        answer = answer_error(ValueError("Jane Doe"))
    assert (answer.status_code, answer.json["code"]) == (500, "internal_error")
    assert "Jane Doe" not in answer.data.decode() + JsonFormatter().format(caplog.records[0])
