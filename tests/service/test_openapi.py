import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from tests.service.calls import ROOT, roclab
from tests.support.processes import Roclab

DOCUMENT = yaml.safe_load((ROOT / "openapi.yaml").read_text(encoding="utf-8"))
OPERATIONS = [
    (path, operation)
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
    if method != "parameters"
]
TOOLS = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.slow
def test_the_committed_description_is_current(service):
    printed = roclab("openapi")
    stale = printed.stdout != (ROOT / "openapi.yaml").read_text(encoding="utf-8")
    assert not stale, "run: roclab openapi > openapi.yaml"
    assert printed.stderr == ""  # apispec warns when two documents share a name
    assert service.client.get("/openapi.json").json() == DOCUMENT


def test_every_operation_is_named_and_described_and_every_key_is_typed():
    assert len({operation["operationId"] for _, operation in OPERATIONS}) == len(OPERATIONS)
    assert all(operation["summary"] and operation["description"] for _, operation in OPERATIONS)
    assert [
        f"{name}.{key}"
        for name, schema in DOCUMENT["components"]["schemas"].items()
        for key, member in schema.get("properties", {}).items()
        if not member.keys() & {"type", "anyOf", "$ref"}
    ] == []


@pytest.mark.parametrize(
    ("path", "operation"),
    [pytest.param(*each, id=each[0]) for each in OPERATIONS if "requestBody" in each[1]],
)
def test_each_example_is_accepted_and_answered_as_described(service, path, operation):
    def check(value, content):
        schema = content["application/json"]["schema"] | {"components": DOCUMENT["components"]}
        Draft202012Validator(schema).validate(value)

    content = operation["requestBody"]["content"]
    example = content["application/json"]["example"]
    check(example, content)
    waits = any(parameter["name"] == "wait" for parameter in operation.get("parameters", ()))
    query = {"wait": 30} if waits else {}
    answer = service.client.post(path.format(kind="roc"), json=example, params=query)
    assert answer.is_success, answer.text
    if answer.headers["Content-Type"] == "application/json":
        check(answer.json(), operation["responses"][str(answer.status_code)]["content"])


@pytest.mark.slow
def test_a_client_is_generated_with_nothing_left_out(tmp_path):
    command = ["openapi-python-client", "generate", "--path", ROOT / "openapi.yaml"]
    ran = subprocess.run([*command, "--fail-on-warning"], cwd=tmp_path, env=TOOLS)
    assert ran.returncode == 0


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with Roclab(tmp_path_factory.mktemp("fuzzed"), max_wait_seconds=0.05) as running:
        yield running


@pytest.mark.slow
@pytest.mark.parametrize(
    "scope",
    [
        "--phases examples,fuzzing,stateful --max-examples 8",
        "--phases coverage --exclude-path-regex ^/v1/(analyses|batches$)",  # the same spec again
        "--phases fuzzing --include-path /v1/analyses --mode positive --max-examples 100",
    ],
    ids=["every route", "boundaries", "options"],
)
def test_schemathesis_finds_no_500_and_no_undescribed_answer(impatient, tmp_path, scope):
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,"
        "response_headers_conformance,response_schema_conformance"
    )
    command = ["schemathesis", "run", ROOT / "openapi.yaml", "--url", impatient.url, *scope.split()]
    command += ["--checks", checks, "--seed", "1", "--generation-database", "none"]
    command += ["--suppress-health-check", "all", "--no-color"]
    env = TOOLS | {"SCHEMATHESIS_HOOKS": "tests.service.fuzz_hooks", "PYTHONPATH": str(ROOT)}
    ran = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout
