"""A client that a standard generator makes from openapi.yaml."""

import importlib
import io
import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.client.wards import crp_auc
from tests.service.calls import ROOT

pytestmark = pytest.mark.usefixtures("desk")
WARD = "wards/ward-a.csv"


class Generated:
    def __init__(self, url):
        package = importlib.import_module("generated_client")
        self.client = package.Client(url, raise_on_unexpected_status=True)
        self.models = importlib.import_module("generated_client.models")

    def call(self, operation, *arguments, **options):
        module = importlib.import_module(f"generated_client.api.{operation}")
        return module.sync_detailed(*arguments, client=self.client, **options).parsed

    def file(self, path):
        types = importlib.import_module("generated_client.types")
        return types.File(io.BytesIO(Path(path).read_bytes()))

    def spec(self, **keys):
        return self.models.Spec(
            outcome=self.models.Outcome(column="sepsis", positive="yes"),
            markers=[
                self.models.Marker(column="crp", direction="higher"),
                self.models.Marker(column="albumin", direction="lower"),
            ],
            **keys,
        )


@pytest.fixture(scope="module")
def api(service, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    command = ["openapi-python-client", "generate", "--fail-on-warning", "--meta", "none"]
    command += ["--path", ROOT / "openapi.yaml", "--output-path", folder / "generated_client"]
    command += ["--config", ROOT / "examples/clients/generator.yaml"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        patch.setenv("no_proxy", "127.0.0.1")
        subprocess.run(command, check=True)
        patch.syspath_prepend(folder)
        yield Generated(service.url)


def test_every_operation_can_be_imported(api):
    package = importlib.import_module("generated_client.api")
    modules = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    operations = [importlib.import_module(one.name) for one in modules if not one.ispkg]
    assert len(operations) == (ROOT / "openapi.yaml").read_text().count("operationId:")


def test_an_upload_and_a_job_come_back_typed_and_whole(api, service):
    models = api.models
    body = models.CreateDatasetFilesBody(file=api.file(WARD))
    dataset = api.call("datasets.create_dataset", body=body)
    assert [column.name for column in dataset.columns] == ["sepsis", "crp", "albumin"]
    spec = api.spec(dataset=dataset.id, bootstrap=models.Bootstrap(), compare=models.Compare())
    job = api.call("jobs.create_job", body=spec, idempotency_key=dataset.id)
    assert api.call("jobs.create_job", body=spec, idempotency_key=dataset.id).id == job.id
    job = api.call("jobs.get_job", job.id, wait=60)
    curve = job.result.curves[0]
    assert curve.auc.estimate == pytest.approx(crp_auc())
    assert (len(curve.band.lower), job.result.comparisons[0].design) == (101, "paired")
    assert curve.cutoffs[0].bootstrap.sensitivity.ci[1] <= 1
    assert job.result.to_dict() == service.client.get(f"/v1/jobs/{job.id}").json()["result"]
    assert api.call("renderings.get_job_report_pdf", job.id).payload.read(4) == b"%PDF"
    assert api.call("jobs.delete_job", job.id) is None
    assert api.call("jobs.get_job", job.id).code == "not_found"


def test_inline_data_goes_as_columns(api):
    columns = {"sepsis": ["yes", "no", "no"], "crp": [9, "<0.6", None], "albumin": [30, 41, 25]}
    spec = api.spec(data=api.models.Columns.from_dict(columns))
    result = api.call("analyses.create_analysis", body=spec)
    assert [curve.auc.estimate for curve in result.curves] == [1, 0.5]


def test_a_file_goes_with_its_spec(api):
    body = api.models.CreateAnalysisFilesBody(file=api.file(WARD), spec=api.spec())
    result = api.call("analyses.create_analysis", body=body)
    assert result.curves[0].auc.estimate == pytest.approx(crp_auc())


def test_a_batch_of_files_keeps_its_defaults_and_types_its_problems(api):
    models = api.models
    studies = [
        models.BatchStudy(id="a", file="a"),
        models.BatchStudy(id="bad", file="a", group="nowhere"),
    ]
    spec = models.BatchSpec(defaults=api.spec(confidence=0.9), studies=studies)
    body = models.CreateBatchFilesBody(spec=spec)
    body["a"] = api.file(WARD)
    batch = api.call("batches.create_batch", body=body)
    batch = api.call("batches.get_batch", batch.id, wait=60)
    assert [item.status for item in batch.items] == ["succeeded", "failed"]
    assert batch.items[1].error.errors[0].pointer == "/studies/1/group"
    lines = api.call("batches.get_batch_results", batch.id).payload
    result = models.Result.from_dict(json.loads(lines.readline())["result"])
    assert result.curves[0].auc.estimate == pytest.approx(crp_auc())
    assert result.provenance.spec.confidence == 0.9
    assert "bad,failed," in api.call("batches.get_batch_summary", batch.id)
