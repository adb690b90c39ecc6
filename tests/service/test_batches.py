import csv
import io
import json

import pytest

from tests.service.calls import bearer, problem, quick_spec

DEFAULTS = {
    "outcome": {"column": "ill", "positive": 1},
    "markers": [{"column": "x", "direction": "higher"}],
    "cutoffs": [{"method": "youden"}, {"method": "min_sensitivity", "target": 1}],
    "bootstrap": {"replicates": 200, "seed": 1},
}
# Of the nine pairs of a positive and a negative case, eight are in the right order.
DATA = {"ill": [0, 0, 0, 1, 1, 1], "x": [-6, -5, -3, -4, -2, -1]}
FORMULA = '=HYPERLINK("x"),\nµ'
STUDIES = [
    {"id": "plain", "data": DATA},
    {"id": "no column", "data": {"ill": [0, 1], "y": [1, 2]}},
    {"id": "unknown key", "data": DATA, "colour": "red"},
    {
        "id": FORMULA,
        "data": DATA,
        "markers": [{"column": "x", "direction": "lower", "name": "@sum"}],
        "bootstrap": None,
    },
]


@pytest.fixture(scope="module")
def batch(service):
    body = {"defaults": DEFAULTS, "studies": STUDIES}
    answer = service.client.post("/v1/batches?wait=30", json=body)
    assert answer.status_code == 202, answer.text
    return answer.json()


def test_a_bad_study_fails_alone_and_points_to_where_the_key_was_written(batch):
    items = batch["items"]
    assert [item["id"] for item in items] == [study["id"] for study in STUDIES]
    assert [item["status"] for item in items] == ["succeeded", "failed", "failed", "succeeded"]
    assert items[1]["error"]["errors"][0]["pointer"] == "/defaults/markers/0/column"
    assert items[2]["error"]["errors"][0]["pointer"] == "/studies/2/colour"


def test_items_come_in_pages(service, batch):
    first = service.client.get(batch["links"]["self"], params={"limit": 3}).json()
    last = service.client.get(first["links"]["next"]).json()
    assert (len(first["items"]), first["counts"]["total"]) == (3, 4)
    assert first["items"] + last["items"] == batch["items"]
    assert "next" not in last["links"]


def test_results_come_a_line_each_and_equal_those_of_single_jobs(service, batch):
    lines = service.client.get(batch["links"]["results"]).content.splitlines()
    plain, refused, _, overriding = map(json.loads, lines)
    assert plain["result"] == service.run_job(DEFAULTS | {"data": DATA})["result"]
    assert refused == batch["items"][1] | {"result": None}
    assert overriding["result"]["curves"][0]["auc"]["estimate"] == pytest.approx(1 / 9)
    assert overriding["result"]["curves"][0]["band"] is None


@pytest.mark.parametrize("kind", ["application/x-ndjson", "application/octet-stream"])
def test_results_have_the_type_that_was_asked_for(service, batch, kind):
    answer = service.client.get(batch["links"]["results"], headers={"Accept": kind})
    assert answer.headers["Content-Type"] == kind


@pytest.fixture(scope="module")
def summary(service, batch):
    text = service.client.get(batch["links"]["summary"]).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_the_summary_has_a_row_for_each_curve_and_cutoff_and_each_failure(summary):
    youden, screening, refused, *_ = summary
    assert len(summary) == 6
    assert float(youden["auc"]) == pytest.approx(8 / 9)
    assert (screening["operator"], float(screening["threshold"])) == (">=", -4)
    assert [screening[cell] for cell in ("tp", "fp", "tn", "fn")] == ["3", "1", "2", "0"]
    figures = [name for name in screening if name.startswith(("sensitivity", "lr_", "ppv", "npv"))]
    assert figures
    assert [name for name in ("group", "error", *figures) if not screening[name]] == [
        "group",
        "error",
    ]
    assert (refused["status"], refused["auc"]) == ("failed", "")
    assert '"x"' in refused["error"]


def test_text_in_the_summary_is_never_a_formula(summary):
    assert (summary[-1]["study"], summary[-1]["curve"]) == (f"'{FORMULA}", "'@sum")


def test_each_study_of_a_multipart_batch_names_its_file(service):
    studies = [{"id": name, "file": name} for name in ("a", "b")]
    answer = service.client.post(
        "/v1/batches?wait=30",
        data={"spec": json.dumps({"defaults": DEFAULTS, "studies": studies})},
        files={"a": "ill,x\n0,1\n1,2\n", "b": "ill,x\n0,2\n1,1\n"},
    )
    lines = service.client.get(answer.json()["links"]["results"]).content.splitlines()
    assert [json.loads(line)["result"]["curves"][0]["auc"]["estimate"] for line in lines] == [1, 0]


@pytest.mark.parametrize(
    ("body", "code", "pointer"),
    [
        ({}, "invalid_spec", "/studies"),
        ({"studies": []}, "invalid_spec", "/studies"),
        ({"studies": 3}, "invalid_spec", "/studies"),
        ({"studies": [3]}, "invalid_spec", "/studies/0"),
        ({"studies": [quick_spec()]}, "invalid_spec", "/studies/0"),
        ({"studies": [{"id": ["a"]}]}, "invalid_spec", "/studies/0/id"),
        ({"studies": [{"id": "a"}], "defaults": []}, "invalid_spec", "/defaults"),
        ({"studies": [{"id": "a"}], "default": {}}, "invalid_spec", "/default"),
        ({"studies": [{"id": "a"}, {"id": "a"}]}, "duplicate_id", "/studies/1/id"),
        ({"studies": [{"id": name} for name in "abcdef"]}, "limit_exceeded", "/studies"),
    ],
)
def test_a_batch_whose_studies_cannot_be_told_apart_is_refused_whole(guarded, body, code, pointer):
    document = problem(guarded.client.post("/v1/batches", json=body, headers=bearer("lab")), 422)
    assert (document["code"], document["errors"][0]["pointer"]) == (code, pointer)


def test_batches_are_listed_newest_first_to_their_own_key(guarded):
    def listed(key, **query):
        return guarded.client.get("/v1/batches", params=query, headers=bearer(key)).json()

    batch = {"studies": [{"id": "a"} | quick_spec()]}
    older, newer = (
        guarded.client.post("/v1/batches", json=batch, headers=bearer("lab")).json()["id"]
        for _ in range(2)
    )
    page = listed("lab", limit=1)
    assert [(each["id"], each["counts"]["total"]) for each in page["batches"]] == [(newer, 1)]
    assert listed("lab", cursor=page["next_cursor"])["batches"][0]["id"] == older
    assert listed("ward")["batches"] == []


@pytest.mark.parametrize(("first", "retry"), [("k", '"k"'), ('"q"', "q"), ('a"\\', '"a\\"\\\\"')])
@pytest.mark.parametrize("route", ["jobs", "batches"])
def test_an_idempotency_key_is_the_same_with_and_without_quotes(service, route, first, retry):
    body = quick_spec() if route == "jobs" else {"studies": [{"id": "a"} | quick_spec()]}

    def submit(key):
        headers = {"Idempotency-Key": key}
        return service.client.post(f"/v1/{route}", json=body, headers=headers).headers["Location"]

    made = submit(first)
    assert submit(retry) == made
    service.client.delete(made)
