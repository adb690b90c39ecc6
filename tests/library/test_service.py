"""The library, the client and the service agree, in their results and in their refusals."""

import json
import logging
import pickle

import numpy as np
import pandas as pd
import pytest

import roclab
from roclab.logs import JsonFormatter
from tests.library.studies import EXAMPLES, SPEC, columns
from tests.service.calls import KEY_ENTRIES, KEYS
from tests.support.processes import eventually, free_port

Y, X = columns()
SECRET = "Mustermann"
BAD_CELL = {"y": [0, 1, 0, 1], "x": [1, SECRET, 3, f"{SECRET} again"]}
STUDY = EXAMPLES / "sepsis.csv", EXAMPLES / "study.json"


@pytest.fixture
def client(service):
    with roclab.Client(service.url) as client:
        yield client


@pytest.mark.slow
def test_a_seed_gives_the_services_json_and_renderings(service, client, tmp_path):
    files = dict(zip(("file", "spec"), (path.read_bytes() for path in STUDY), strict=True))
    job = service.finished(service.client.post("/v1/jobs", files=files).json())
    here, there = roclab.analyze(*STUDY), client.analyze(*STUDY)
    assert here.to_dict() == there.to_dict() == job["result"]
    assert str(here) == str(there)
    for path in ("report.html", "report.json", "plots/roc.svg", "points.csv"):
        here.save(file := tmp_path / path.rpartition("/")[2])
        assert file.read_bytes() == service.client.get(f"{job['links']['self']}/{path}").content
    cases = service.client.post("/v1/analyses/cases.csv", files=files).content.decode("utf-8-sig")
    assert roclab.list_cases(*STUDY) == cases


@pytest.mark.slow
def test_frames_give_the_same_result_through_a_client_and_leave_no_job(service, client):
    x = (X / 7).astype("f4")
    x[:3] = np.nan, np.inf, -np.inf
    frame = pd.DataFrame({"id": range(60), "x": x, "mixed": ["<0", -np.inf, *X[2:]]})
    frame["site"] = pd.Categorical(["007", "12"] * 30)
    spec = SPEC | {"long": {"subject": "id"}, "group": "site", "bootstrap": {"seed": 2}}
    keys = {"outcomes": {"id": np.arange(60), "y": Y == 1}}
    jobs = service.client.get("/v1/jobs").json()
    assert (
        client.analyze(frame, spec, **keys).to_dict()
        == roclab.analyze(frame, spec, **keys).to_dict()
    )
    assert service.client.get("/v1/jobs").json() == jobs
    client.analyze(frame, spec, **keys, keep=True)
    assert service.client.get("/v1/jobs").json() != jobs


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{"data": BAD_CELL}, {"data": {"y": [0]}}, {"confidence": 95}])
def test_a_refusal_is_the_services_message_and_stays_out_of_its_log(service, client, keys):
    answer = service.client.post("/v1/jobs", json=SPEC | keys)
    for analyze in (roclab.analyze, client.analyze):
        with pytest.raises(roclab.InputError) as caught:
            analyze(None, SPEC | keys)
        error = pickle.loads(pickle.dumps(caught.value))
        assert (str(error), error.code) == (answer.json()["detail"], answer.json()["code"])
        assert list(map(vars, error.errors)) == answer.json()["errors"]
    eventually(lambda: answer.headers["X-Request-Id"] in service.log)
    assert SECRET not in service.log


def test_a_logged_refusal_quotes_no_value_but_a_traceback_names_the_row():
    with pytest.raises(roclab.InputError, match='row 2, column "x"') as caught:
        roclab.analyze(BAD_CELL, SPEC)
    error = caught.value
    assert SECRET in str(error)
    record = logging.makeLogRecord({"msg": "failed", "exc_info": (type(error), error, None)})
    line = JsonFormatter().format(record)
    assert json.loads(line)["exception"] == "InputError"
    assert SECRET not in line + repr(error)


@pytest.mark.slow
def test_a_key_is_sent_and_its_lack_is_named(start_roclab):
    url = start_roclab(api_keys=KEY_ENTRIES, api_processes=1, worker_processes=1).url
    with roclab.Client(url, KEYS["lab"]) as client:
        assert client.analyze({"y": Y, "x": X}, SPEC).curves[0].cases.total == 60
    with roclab.Client(url) as client, pytest.raises(roclab.ServiceError) as caught:
        client.analyze({"y": Y, "x": X}, SPEC)
    assert caught.value.problem["status"] == 401


def test_a_service_that_stays_down_is_given_up():
    with (
        roclab.Client(f"http://127.0.0.1:{free_port()}", patience=0) as client,
        pytest.raises(roclab.ServiceError, match="Gave up"),
    ):
        client.analyze({"y": Y, "x": X}, SPEC)
