"""Choosing the cases through the service: outcomes, several files and the list of cases."""

import csv
import json

import pytest

from tests.tables.test_long import messages

MARKERS = [{"column": "x", "direction": "higher"}]
SPEC = {"outcome": {"column": "y", "positive": 1}, "markers": MARKERS}


def post(service, path, spec, *files, outcomes=None):
    parts = [("file", (f"{number}.csv", text)) for number, text in enumerate(files, 1)]
    parts += [("outcomes", ("outcomes.csv", outcomes))] if outcomes else []
    return service.client.post(f"/v1/{path}", files=[*parts, ("spec", json.dumps(spec))])


def listed(service, spec, *files, **parts):
    answer = post(service, "analyses/cases.csv", spec, *files, **parts)
    assert answer.headers["Content-Type"] == "text/csv; charset=utf-8", answer.text
    return answer.content.decode("utf-8-sig").splitlines()


def classes(service, outcome, table, **spec):
    rows = csv.DictReader(listed(service, {"outcome": outcome, "markers": MARKERS} | spec, table))
    return [row["class"] or row["left_out"] for row in rows]


GLUCOSE = "x,y\n1,140\n2,139\n3,>400\n4,<20\n5,\n"


def test_an_outcome_by_threshold(service):
    outcome = {"column": "y", "positive": {"min": 140}}
    expected = ["positive", "negative", "positive", "negative", "missing_outcome"]
    assert classes(service, outcome, GLUCOSE) == expected
    assert classes(service, outcome | {"negative": {"max": 99}}, GLUCOSE)[1] == "other_outcome"


@pytest.mark.parametrize(
    ("outcome", "code", "row"),
    [
        ({"positive": {"min": 500}}, "uncertain_order", 4),
        ({"positive": {"min": 140}, "negative": {"max": 140}}, "invalid_spec", 2),
        ({"positive": {"min": 140}, "negative": 0}, "invalid_spec", None),
        ({"positive": {}}, "invalid_spec", None),
        ({"positive": 140, "any": True}, "invalid_spec", None),
    ],
)
def test_an_outcome_that_cannot_be_decided_is_refused(service, outcome, code, row):
    spec = {"outcome": {"column": "y"} | outcome, "markers": MARKERS}
    problem = post(service, "analyses", spec, GLUCOSE).json()
    assert (problem["code"], problem["errors"][0]["row"]) == (code, row)


@pytest.mark.parametrize(
    ("outcome", "third"),
    [
        ({"positive": 9}, "negative"),
        ({"positive": {"min": 9}}, "negative"),
        ({"positive": 9, "negative": 1}, "other_outcome"),
    ],
)
def test_a_subject_is_positive_if_any_row_is(service, outcome, third):
    table = "id,x,y\na,1,1\na,,9\nb,2,2\nb,,1\nc,3,3\nd,4,\n"
    outcome = {"column": "y", "any": True} | outcome
    found = classes(service, outcome, table, long={"subject": "id"})
    assert found == ["positive", "negative", third, "missing_outcome"]


def test_the_list_has_every_row_of_every_file_and_keeps_text_inert(service):
    spec = SPEC | {"group": "site", "where": [{"column": "site", "not_in": ["trial"]}]}
    first, second = "x,y,site\n-1.5,1,=a\n9,1,trial\n", "site,y,x\n=a,0,QNS\n,0,<-2\n=a,0,<-2\n"
    assert listed(service, spec, first, second) == [
        "file,row,group,outcome,class,left_out,x: value,x: left_out",
        "1.csv,2,'=a,1,positive,,-1.5,",
        "1.csv,3,,,,filtered_out,,",
        "2.csv,2,'=a,0,negative,,,qns",
        "2.csv,3,,0,negative,missing_group,,missing_group",
        "2.csv,4,'=a,0,negative,,<-2,",
    ]


def test_the_list_names_the_message_of_each_result(service):
    spec = SPEC | {"markers": [{"column": "a", "direction": "higher"}], "long": {"outcomes": {}}}
    files = messages(("p", 1)), messages(("@q", 2), ("r", 3))
    assert listed(service, spec, *files, outcomes="subject,y\np,1\n@q,0\ns,0\n") == [
        "subject,outcome,class,left_out,a: value,a: file,a: row,a: left_out",
        "'@q,0,negative,,2,2.csv,5,",
        "p,1,positive,,1,1.csv,5,",
        "r,,,subject_without_outcome,,,,",
        "s,,,subject_without_results,,,,",
    ]


def test_a_fault_names_its_file_also_in_a_dataset(service):
    files = "x,y\n<5,1\n", "x,y\n9,1\n2,0\n"
    dataset = post(service, "datasets", {}, *files).json()
    assert (dataset["rows"], dataset["first_row"], dataset["files"]) == (3, 2, ["1.csv", "2.csv"])
    assert dataset["id"] in service.client.get("/v1/datasets").text
    for problem in (
        post(service, "analyses", SPEC, *files).json(),
        post(service, "analyses", SPEC | {"dataset": dataset["id"]}).json(),
    ):
        fault = problem["errors"][0]
        assert (fault["row"], fault["message"][:11]) == (2, 'In "1.csv":')
        assert 'row 3 of "2.csv"' in fault["message"]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("x,z\n2,0\n", 'columns: "y", "z"'),
        ("x;y\n2;0\n", "separator"),
        ("x,y\n1,1\n", "is a copy"),
        (messages(("p", 1)), "one table"),
    ],
)
def test_files_that_are_not_parts_of_one_table_are_refused(service, second, cause):
    answer = post(service, "analyses", SPEC, "x,y\n1,1\n", second)
    assert (answer.status_code, cause in answer.json()["errors"][0]["message"]) == (422, True)


def test_a_job_keeps_its_conditions_and_reports_what_they_left_out(service):
    spec = SPEC | {"where": [{"column": "site", "in": ["a", "typo"]}]}
    spec["outcome"] = {"column": "y", "positive": {"min": 1}}
    table = "x,y,site,unit\n1,0,a,g/L\n2,1,a,g/L\n3,0,b,g/L\n"
    job = post(service, "jobs?wait=60", spec, table).json()
    result = job["result"]
    assert result["provenance"]["spec"]["where"][0]["in"] == ["a", "typo"]
    assert result["inputs"][0]["columns"] == [{"role": "unit", "column": "unit", "marker": "x"}]
    assert any('"typo"' in warning["message"] for warning in result["warnings"])
    report = service.client.get(job["links"]["report"]).text
    assert "1 row: filtered out (site)" in report
