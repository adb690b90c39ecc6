"""Laboratory data through the running service."""

import json

import pytest

from tests.tables.reading import parquet, workbook

COLUMNS = {
    "y": ["ill", "ill", "ill", "ill", "well", "well", "well", "well"],
    "a": [">100", ">100", 4.5, "QNS", "<0.6", "<0.6", 4.5, 100],
}
ROWS = [list(COLUMNS), *map(list, zip(*COLUMNS.values(), strict=True))]
SPEC = {
    "outcome": {"column": "y", "positive": "ill"},
    "markers": [{"column": "a", "direction": "higher"}],
}
FILES = {
    "csv": "".join(f"{y};{a}\r\n" for y, a in ROWS).replace(".", ",").encode("utf-16"),
    "xlsx": workbook(Data=ROWS),
    "parquet": parquet({name: list(map(str, cells)) for name, cells in COLUMNS.items()}),
    "json": json.dumps(COLUMNS).encode(),
}


def upload(service, route, spec=None, **files):
    parts = {name: (f"{name}.bin", content) for name, content in files.items()}
    if spec is not None:
        parts["spec"] = (None, json.dumps(spec))
    return service.client.post(f"/v1/{route}", files=parts)


def figures(result):
    """Everything but the echo of the spec, which says where the table came from."""
    return {**result, "provenance": result["provenance"]["input_sha256"]}


def analyse(service, **spec):
    return service.client.post("/v1/analyses", json={**SPEC, **spec})


def test_censored_results_are_ranked_and_counted(service):
    (curve,) = analyse(service, data=COLUMNS).json()["curves"]
    # Of 3 × 4 pairs, both ">100" beat all four, and 4.5 beats two and ties with one.
    assert curve["auc"]["estimate"] == pytest.approx(10.5 / 12)
    assert curve["points"]["threshold"] == [None, ">100", 100, 4.5, "<0.6"]
    assert curve["cutoffs"][0]["threshold"] == ">100"
    assert [exclusion["reason"] for exclusion in curve["cases"]["exclusions"]] == ["qns"]


@pytest.mark.parametrize("kind", FILES)
def test_every_format_and_door_gives_the_same_result(service, kind):
    expected = figures(analyse(service, data=COLUMNS).json())
    dataset = upload(service, "datasets", file=FILES[kind]).json()
    assert dataset["format"] == kind
    assert figures(upload(service, "analyses", SPEC, file=FILES[kind]).json()) == expected
    assert figures(analyse(service, dataset=dataset["id"]).json()) == expected


def test_a_job_takes_a_file_or_a_dataset(service):
    spec = {**SPEC, "bootstrap": {"replicates": 200, "seed": 1}}
    dataset = upload(service, "datasets", file=FILES["xlsx"]).json()
    from_file = service.finished(upload(service, "jobs", spec, file=FILES["csv"]).json())
    assert from_file["status"] == "succeeded"
    from_dataset = service.run_job({**spec, "dataset": dataset["id"]})
    assert figures(from_dataset["result"]) == figures(from_file["result"])


def test_a_fixed_cutoff_inside_a_censored_range_is_refused(service):
    answer = analyse(service, data=COLUMNS, cutoffs=[{"method": "fixed", "threshold": 0.3}])
    assert (answer.status_code, answer.json()["code"]) == (422, "threshold_in_censored_range")


def test_counts_give_the_result_of_their_expanded_rows(service):
    counted = [("ill", "trace", 3), ("ill", "1+", 9), ("well", "neg", 11), ("well", "trace", 4)]
    spec = {
        **SPEC,
        "markers": [{"column": "a", "direction": "higher", "levels": ["neg", "trace", "1+"]}],
        "bootstrap": {"replicates": 200, "seed": 1},
    }
    rows = [{"y": y, "a": a, "n": n} for y, a, n in counted]
    expanded = [row for row in rows for _ in range(row["n"])]
    curves = service.run_job({**spec, "data": rows, "count": "n"})["result"]["curves"]
    assert curves == service.run_job({**spec, "data": expanded})["result"]["curves"]


def test_a_long_table_gives_the_result_of_the_wide_one(service):
    wide = {
        "id": list("abcdefghijkl"),
        "y": ["ill", "well"] * 6,
        "site": ["north"] * 6 + ["south"] * 6,
        "a": [5, 1, 7, 6, 2, 3, 9, 4, 3, 5, 8, 2],
        "b": [2, 3, 6, 1, 5, 4, 4, 7, 6, 2, 1, 3],
    }
    results = [
        {"id": subject, "test": test, "value": value}
        for test in "ba"
        for subject, value in zip(wide["id"], wide[test], strict=True)
    ]
    subjects = {name: wide[name] for name in ("id", "y", "site")}
    dataset = service.client.post("/v1/datasets", json={"data": subjects}).json()
    layout = {"subject": "id", "test": "test", "value": "value"}
    layout["outcomes"] = {"dataset": dataset["id"]}
    for more in (
        {"group": "site"},
        {"cluster": "id"},
        {"models": [{"name": "m", "predictors": ["a", "b", "site"]}]},
    ):
        curves = analyse(service, data=results[::-1], long=layout, **more).json()["curves"]
        assert curves == analyse(service, data=wide, **more).json()["curves"]


def test_each_sample_can_have_a_file_of_its_own(service):
    samples = [{**SPEC, "name": kind, "file": kind} for kind in ("csv", "xlsx")]
    answer = upload(service, "analyses", {"samples": samples}, csv=FILES["csv"], xlsx=FILES["xlsx"])
    first, second = answer.json()["curves"]
    assert first["auc"] == second["auc"]


def test_a_file_that_nothing_reads_is_refused(service):
    answer = upload(service, "analyses", {**SPEC, "data": COLUMNS}, file=FILES["csv"])
    assert (answer.status_code, answer.json()["code"]) == (422, "unused_file")


def test_a_dataset_can_be_read_again_and_erased(service):
    created = upload(service, "datasets", {"decimal": "."}, file=b'y,a\n1,"1,000"\n0,<5\n0,x\n')
    assert created.status_code == 201
    column = created.json()["columns"][1]
    assert (column["maximum"], column["censored"], column["problems"][0]["row"]) == (1000, 1, 4)

    location = created.headers["Location"]
    assert service.client.get(location).json() == created.json()
    assert service.client.delete(location).status_code == 204
    assert service.client.get(location).status_code == 404
    assert analyse(service, dataset=created.json()["id"]).json()["code"] == "unknown_dataset"


def test_no_patient_value_reaches_the_log(service):
    assert upload(service, "analyses", SPEC, file=b"y,a\nill,Mustermann\n").status_code == 422
    assert "Mustermann" not in service.log
