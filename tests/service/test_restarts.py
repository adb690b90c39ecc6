"""What happens when the service's own processes are killed."""

from contextlib import suppress

import httpx
import psutil
import pytest

from tests.service.calls import quick_spec
from tests.support.processes import Roclab, eventually

pytestmark = pytest.mark.slow


def test_metrics_need_no_folder_and_outlast_an_api_process(tmp_path, cleanup):
    api, temporary = Roclab(tmp_path, "api", api_processes=1), tmp_path / "temporary"
    temporary.mkdir()
    api.env["TMPDIR"] = str(temporary)
    cleanup.enter_context(api)
    series = 'roclab_http_requests_total{method="POST"'

    def analyse():
        with suppress(httpx.TransportError):
            return api.client.post("/v1/analyses", json=quick_spec()).raise_for_status()

    for count in (1, 2):
        eventually(analyse)
        eventually(lambda count=count: api.metric(series) == count)
        assert list(temporary.iterdir()) == []
        api.children()[0].kill()


def test_nothing_outlives_a_supervisor_that_is_killed(start_roclab):
    service = start_roclab(api_processes=1, worker_processes=1)
    family = service.children(recursive=True)
    service.process.kill()

    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    eventually(lambda: not any(map(is_alive, family)))
