import pytest

from tests.service.calls import KEY_ENTRIES
from tests.support.processes import Roclab


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """One API process with keys and small limits. It has no worker, so its jobs stay queued."""
    with Roclab(
        tmp_path_factory.mktemp("guarded"),
        "api",
        api_keys=KEY_ENTRIES,
        api_processes=1,
        max_body_bytes=3_000_000,
        max_inflated_bytes=20_000_000,
        max_long_polls=2,
        max_wait_seconds=2,
        max_studies=5,
        socket_timeout=1,
    ) as running:
        yield running
