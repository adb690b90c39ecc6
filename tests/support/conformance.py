"""Runs a conformance checker against a real service on each store.

python -m tests.support.conformance CHECKER [SUITE ...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.processes import RedisServer, Roclab


def main(checker, *suites):
    with tempfile.TemporaryDirectory() as name, RedisServer(Path(name, "redis")) as redis:
        for store, settings in (("embedded", {}), ("redis", {"redis_url": redis.url})):
            print(f"On the {store} store:", flush=True)
            with Roclab(Path(name, store), **settings) as service:
                subprocess.run([sys.executable, checker, service.url, *suites], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
