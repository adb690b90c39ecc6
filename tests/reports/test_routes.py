import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import psutil
import pytest

from roclab.reports.requests import MEDIA_TYPES
from roclab_service.process.renderer import MOST_WAITING
from tests.reports.readers import csv_rows, svg_texts
from tests.reports.studies import BOOTSTRAP, OUTCOME, markers
from tests.service.calls import KEY_ENTRIES, bearer, problem
from tests.support.processes import eventually

SPEC = markers(["marker", "other"])
RENDERINGS = {
    "report.html": ("text/html; charset=utf-8", b"<!doctype html>"),
    "report.pdf": ("application/pdf", b"%PDF"),
    "report.xlsx": ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", b"PK"),
    "plots/roc.svg": ("image/svg+xml; charset=utf-8", b"<svg"),
    "plots/predictive-values.png": ("image/png", b"\x89PNG"),
    "plots/forest.pdf": ("application/pdf", b"%PDF"),
    "report.docx": (MEDIA_TYPES["docx"], b"PK"),
    "report.json": ("application/json", b'{"title"'),
    "points.json": ("application/json", b'{"curves"'),
    "plots/roc.tiff": ("image/tiff", b"II*"),
    "points.csv": ("text/csv; charset=utf-8", b"\xef\xbb\xbfcurve,"),
}


@pytest.fixture(scope="module")
def job(service):
    return service.run_job(SPEC | {"bootstrap": BOOTSTRAP})["links"]["self"]


def renderers(service):
    return [
        p
        for p in service.children(recursive=True)
        if "roclab_service.process.renderer" in p.cmdline()
    ]


def plot(service):
    return service.client.post("/v1/analyses/plots/roc.svg", json=SPEC)


@pytest.mark.parametrize("path", RENDERINGS)
def test_a_job_and_a_quick_analysis_give_each_rendering(service, job, path):
    media_type, start = RENDERINGS[path]
    jobs = service.client.get("/v1/jobs").json()
    for answer in (
        service.client.get(f"{job}/{path}"),
        service.client.post(f"/v1/analyses/{path}", json=SPEC),
    ):
        assert (answer.status_code, answer.headers["Content-Type"]) == (200, media_type)
        assert answer.content.startswith(start)
        assert answer.headers["Content-Disposition"].endswith(path.rpartition("/")[2])
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in answer.headers["Content-Security-Policy"]
    assert service.client.get("/v1/jobs").json() == jobs


def test_a_file_is_rendered_as_json_is(service):
    spec = {"outcome": OUTCOME, "markers": [{"column": "x", "direction": "higher"}]}
    files = {"file": ("study.csv", "ill;x\nyes;2,5\nno;1\n"), "spec": (None, json.dumps(spec))}
    rows = csv_rows(service.client.post("/v1/analyses/points.csv", files=files).content)
    assert [row["threshold"] for row in rows] == ["", "2.5", "1"]


def test_the_query_chooses_curves(service, job):
    texts = svg_texts(service.client.get(f"{job}/plots/threshold.svg?curves=2").content)
    assert "other" in texts
    assert "marker" not in texts
    assert "2026" in svg_texts(
        service.client.get(f"{job}/plots/roc.svg?title=2026&bands=none").content
    )


@pytest.mark.parametrize(
    ("path", "status", "code"),
    [
        ("plots/pie.svg", 404, "not_found"),
        ("report.odt", 404, "not_found"),
        ("plots/calibration.svg", 422, "plot_unavailable"),
        ("plots/roc.svg?curves=3", 422, "invalid_query"),
        ("plots/roc.svg?curves=first", 422, "invalid_query"),
        ("plots/roc.png?dpi=5", 422, "invalid_query"),
        ("plots/roc.tiff?dpi=1200&width=400", 422, "limit_exceeded"),
        ("plots/roc.svg?bands=simultaneous", 422, "plot_unavailable"),
        ("points.json?curve=3", 422, "invalid_query"),
    ],
)
def test_what_cannot_be_made_is_a_problem(service, job, path, status, code):
    assert problem(service.client.get(f"{job}/{path}"), status)["code"] == code


def test_a_quick_rendering_refuses_what_needs_a_job(service):
    answer = service.client.post("/v1/analyses/report.html", json=SPEC | {"compare": {}})
    assert problem(answer, 422)["code"] == "needs_job"


def test_a_job_without_a_finished_result_is_a_409_and_another_keys_is_a_404(start_roclab):
    client = start_roclab("api", api_keys=KEY_ENTRIES, api_processes=1).client
    client.headers.update(bearer("lab"))
    links = client.post("/v1/jobs", json=SPEC | {"bootstrap": BOOTSTRAP}).json()["links"]
    for path in RENDERINGS:
        answer = client.get(f"{links['self']}/{path}")
        assert problem(answer, 409)["code"] == "not_finished"
        assert "Retry-After" in answer.headers
    provisional = client.get(f"{links['self']}/report.json?provisional=true").json()
    assert provisional["sections"][0]["heading"] == "Findings"
    problem(client.get(links["report"], headers=bearer("ward")), 404)
    client.post(links["cancel"])
    assert problem(client.get(links["report"]), 409)["code"] == "no_result"


def test_the_renderer_starts_on_demand_yields_is_replaced_and_ends_with_its_parent(start_roclab):
    service = start_roclab("api", api_processes=1)
    assert renderers(service) == []
    assert plot(service).status_code == 200
    (first,) = renderers(service)
    assert first.nice() > first.parent().nice()

    first.kill()
    eventually(lambda: first.status() == psutil.STATUS_ZOMBIE and first.num_threads() == 1)
    assert plot(service).status_code == 200

    (second,) = renderers(service)
    second.parent().kill()
    eventually(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)


def test_a_stuck_renderer_stalls_no_analysis_and_its_queue_is_bounded(start_roclab):
    service = start_roclab("api", api_processes=1)
    plot(service)
    (renderer,) = renderers(service)
    renderer.suspend()
    with ThreadPoolExecutor(MOST_WAITING + 1) as threads:
        answers = as_completed([threads.submit(plot, service) for _ in range(MOST_WAITING + 1)])
        try:
            assert problem(next(answers).result(), 503)["code"] == "busy"
            assert service.client.post("/v1/analyses", json=SPEC).status_code == 200
        finally:
            renderer.kill()
        # Only the rendering that was under way is lost with the process.
        assert sorted(a.result().status_code for a in answers) == [200] * (MOST_WAITING - 1) + [503]


@pytest.mark.slow
def test_the_service_starts_without_the_drawing_libraries():
    code = "import sys, roclab_service.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "reportlab", "xlsxwriter", "PIL", "docx"} & set(loaded)
