import codecs
import gzip
import json
import urllib.error
import urllib.request

import pytest

from tests.service.calls import JSON, KEYS, bearer, problem, quick_spec, send_raw

SPEC = quick_spec()
BODY = json.dumps(SPEC).encode()
WITHOUT_DATA = json.dumps({key: value for key, value in SPEC.items() if key != "data"})
CSV = "ill,marker\n" + "".join(f"{a},{b}\n" for a, b in zip(*SPEC["data"].values(), strict=True))
GZIP = {"Content-Encoding": "gzip"}
HEAD = (
    "POST /v1/analyses HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    f"Authorization: Bearer {KEYS['lab']}\r\n"
).encode()


@pytest.fixture
def post(guarded):
    def post(content=None, headers=JSON, **options):
        return guarded.client.post(
            "/v1/analyses", content=content, headers=headers | bearer("lab"), **options
        )

    return post


def chunks(content, size=100_000):
    return (content[start : start + size] for start in range(0, len(content), size))


def test_every_way_of_sending_a_study_gives_the_same_curves(post):
    curves = post(BODY).json()["curves"]
    for answer in (
        post(chunks(BODY, 7)),
        post(gzip.compress(BODY), JSON | GZIP),
        post(chunks(gzip.compress(BODY[:50]) + gzip.compress(BODY[50:]), 7), JSON | GZIP),
        post(codecs.BOM_UTF8 + BODY, {"Content-Type": "Application/JSON; charset=utf-8"}),
        post(BODY, {"Content-Type": "application/fhir+json; fhirVersion=4.0"}),
        post(BODY.ljust(3_000_000)),
        post(headers={}, data={"spec": WITHOUT_DATA}, files={"file": ("a.csv", CSV)}),
        post(headers={}, files={"file": (None, CSV), "spec": ("spec.json", WITHOUT_DATA)}),
        post(headers={}, data={"spec": WITHOUT_DATA}, files={"file": CSV + "\n" * 1_000_000}),
    ):
        assert answer.json()["curves"] == curves


@pytest.mark.parametrize(
    ("content", "headers", "status", "code"),
    [
        (b"", JSON, 400, "malformed_json"),
        (b'{"data": ', JSON, 400, "malformed_json"),
        (b'{"data": "\xff"}', JSON, 400, "malformed_json"),
        (b'{"data": "\\ud800"}', JSON, 400, "malformed_json"),
        (b"[]", JSON, 422, "invalid_spec"),
        (b"null", JSON, 422, "invalid_spec"),
        (BODY, {}, 415, "unsupported_media_type"),
        (BODY, {"Content-Type": "text/plain"}, 415, "unsupported_media_type"),
        (BODY, JSON | {"Content-Encoding": "br"}, 415, "unsupported_encoding"),
        (BODY, JSON | GZIP, 400, "malformed_gzip"),
        (gzip.compress(BODY)[:-9], JSON | GZIP, 400, "malformed_gzip"),
        (BODY, {"Content-Type": "multipart/form-data"}, 400, "malformed_multipart"),
        (BODY, {"Content-Type": "multipart/form-data; boundary=b"}, 400, "malformed_multipart"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_body_is_a_problem_that_names_the_cause(post, content, headers, status, code):
    assert problem(post(content, headers), status)["code"] == code


def test_malformed_json_is_located_and_nan_explained(post):
    detail = problem(post(b'{"data":\n {"x": [1, NaN]}}'), 400)["detail"]
    assert "line 2, column 12" in detail
    assert "write null" in detail


def test_two_specs_are_refused_rather_than_one_dropped(post):
    parts = [("spec", WITHOUT_DATA), ("spec", WITHOUT_DATA), ("file", CSV)]
    assert problem(post(headers={}, files=parts), 400)["code"] == "malformed_multipart"


def test_too_many_parts_are_refused(post):
    answer = post(headers={}, files=[("file", "")] * 10_001)
    assert "10,000 parts" in problem(answer, 413)["detail"]


@pytest.mark.parametrize("way", ["plain", "chunked", "gzip"])
def test_one_byte_past_the_size_limit_is_a_413_that_names_it(post, way):
    body = BODY.ljust(3_000_001)
    content = {"plain": body, "chunked": chunks(body), "gzip": gzip.compress(body)}[way]
    answer = post(content, JSON | (GZIP if way == "gzip" else {}))
    assert "ROCLAB_MAX_BODY_BYTES" in problem(answer, 413)["detail"]
    assert post(BODY).status_code == 200


def test_a_client_that_sends_all_before_reading_still_gets_its_early_refusal(guarded):
    request = urllib.request.Request(f"{guarded.url}/v1/analyses", b" " * 50_000_000, JSON)
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)


@pytest.mark.parametrize(
    ("content", "setting"),
    [
        (b"[" * 33 + b"]" * 33, "ROCLAB_MAX_NESTING"),
        (b'{"a":' * 100_000, "ROCLAB_MAX_NESTING"),
        (b"[" + b"{}," * 900_000 + b"{}]", "ROCLAB_MAX_INFLATED_BYTES"),
    ],
    ids=["lists", "objects", "empty objects"],
)
def test_json_that_is_too_deep_or_too_dense_is_refused_unparsed(post, content, setting):
    assert setting in problem(post(content), 422)["detail"]


@pytest.mark.parametrize(
    ("rest", "hang_up", "status", "code"),
    [
        (b"Content-Length: 9\r\n\r\n{}", True, 400, "incomplete_body"),
        (b"Content-Length: 9\r\n\r\n{}", False, 408, "request_timeout"),
        (b"Content-Length: 99999999999\r\n\r\n", False, 413, "body_too_large"),
        (b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n", True, 400, "incomplete_body"),
        (b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", False, 400, "incomplete_body"),
    ],
)
def test_a_body_that_never_arrives_whole_is_never_analysed(guarded, rest, hang_up, status, code):
    answered, document = send_raw(guarded, HEAD + rest, hang_up=hang_up)
    assert (answered, document["code"]) == (status, code)
