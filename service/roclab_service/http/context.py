"""What views share: the service's parts, and the state of the request in hand."""

import threading
import time
from contextlib import ExitStack
from contextvars import ContextVar
from typing import cast

from flask import current_app

from roclab.jobs import Jobs
from roclab.settings import Settings
from roclab_service.http.guards import Budget, RateLimit
from roclab_service.options import HttpOptions
from roclab_service.process import memory

LOCAL_OWNER = ""
SMALL_BYTES = 2**21  # a request that needs no more takes no turn
FILE_GROWTH = 8  # the memory that reading a text file takes, over its size
PACKED_FILES = (b"PK", b"PAR1", b"\x1f\x8b")  # whose size says nothing of what they unpack to


class Service:
    """The parts that live as long as the app. Made before forking."""

    def __init__(self, settings: Settings, options: HttpOptions, jobs: Jobs) -> None:
        self.settings, self.options, self.jobs = settings, options, jobs
        self.limits = settings.limits
        owners = [LOCAL_OWNER, *options.owners.values()]
        self.rate_limit = RateLimit(options.max_requests_per_minute, owners)
        self.long_polls = threading.BoundedSemaphore(options.max_long_polls)
        self.arriving = Budget(2 * self.limits.body_bytes, options.max_wait_seconds)
        self.working = Budget(self.limits.inflated_bytes // 2, options.max_wait_seconds)
        self.fetching = Budget(2, options.max_wait_seconds)  # datasets, of unknown size till then
        self.stopping = threading.Event()


class Visit:
    """One request: who sent it, and what it holds until its answer has gone out."""

    def __init__(self) -> None:
        self.started = time.perf_counter()
        self.owner = LOCAL_OWNER
        self.held = ExitStack()
        self.has_room = False
        self.payload: object = None  # freeing millions of values can wait for the answer

    def release(self) -> None:
        self.payload = None
        self.held.close()


this_visit: ContextVar[Visit] = ContextVar("visit")
visit = this_visit.get


def current() -> Service:
    return cast(Service, current_app.extensions["roclab"])


def owner() -> str:
    """The name of the caller's key, which its jobs, batches and datasets belong to."""
    return visit().owner


def make_room(parsed_bytes: int, *files: bytes) -> None:
    """Wait until the process has the memory to work on so much, and hold it for this request."""
    working, this = current().working, visit()
    needed = parsed_bytes + sum(
        working.size if file.startswith(PACKED_FILES) else FILE_GROWTH * len(file) for file in files
    )
    # One turn to a request: two that each held some room could wait for each other.
    if needed > SMALL_BYTES and not this.has_room:
        this.held.enter_context(working.holding(needed))
        this.held.callback(memory.tidy, needed)
        this.has_room = True
