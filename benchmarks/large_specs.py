"""Search for small requests that cause much work, under the default limits.

    python -m benchmarks.large_specs [FIRST_SEED [COUNT]]

Each request must be answered, within the documented memory and within twice the limit on its time,
or be refused within a second. The exit code is 1 if one was not.
"""

import sys
import tempfile
from pathlib import Path

from roclab.limits import Limits
from tests.service.large_specs import cap_memory, large_request, send
from tests.support.processes import Roclab

MOST_ROWS = 200_000
HEADROOM = 2_300_000_000  # the 2.5 GB of docs/deploying.md, less what an idle process has


def main(first: int = 0, count: int = 300) -> int:
    limits, faults = Limits(), 0
    with (
        tempfile.TemporaryDirectory() as folder,
        Roclab(Path(folder), "api", api_processes=1) as api,
    ):
        cap_memory(*api.children(), HEADROOM)
        for seed in range(first, first + count):
            path, body = large_request(seed, MOST_ROWS)
            answer, seconds = send(api, path, body)
            allowed = 2 * (limits.request_seconds + limits.step_seconds * path.endswith(".pdf"))
            code = ""
            if answer.status_code == 422:
                code = answer.json()["code"]
                allowed = 1 if code in ("limit_exceeded", "needs_job") else allowed
            elif answer.status_code == 202:
                api.client.delete(answer.headers["Location"])
            is_sound = (
                answer.status_code in (200, 202, 422)
                and seconds <= allowed
                and len(answer.content) <= limits.result_bytes
            )
            faults += not is_sound
            print(
                f"{seed:5} {path:24} {len(body) / 1e6:6.2f} MB in, {answer.status_code} {code:15}"
                f"{seconds:6.2f} s, {len(answer.content) / 1e6:6.1f} MB out",
                "" if is_sound else "FAULT",
                flush=True,
            )
    print(f"{faults} faults in {count} requests")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
