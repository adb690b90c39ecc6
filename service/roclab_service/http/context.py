"""What views share: the service's parts, and the state of the request in hand."""

import math
import threading
import time
from contextlib import ExitStack
from contextvars import ContextVar
from typing import cast

from flask import current_app

from roclab.jobs import Jobs
from roclab.settings import Settings
from roclab_service.http.guards import Budget, Places, RateLimit
from roclab_service.http.metrics import RequestMetrics
from roclab_service.options import HttpOptions
from roclab_service.process.forker import Forker

LOCAL_OWNER = ""  # the one owner of a service without keys
SMALL_BYTES = 2**21  # a request that needs more memory than this is a large one
TURNS = 4  # how many requests of one key and one kind are worked on at once


class KeyShare:
    """What one key may use of an API process, whatever the other keys do."""

    def __init__(self, settings: Settings, options: HttpOptions, turn_bytes: int) -> None:
        wait = options.max_wait_seconds
        self.requests = Places(options.max_open_requests, "open requests")
        self.long_polls = Places(options.max_long_polls, "long polls")
        self.arriving = Budget(2 * settings.limits.body_bytes, wait)
        # Quick analyses have turns of their own, so that a store that hangs does not stop them.
        self.quick_turns, self.store_turns, self.large_turns = (
            Budget(TURNS * turn_bytes, wait) for _ in range(3)
        )


class Service:
    """The parts that live as long as the app. They are made before the API processes fork."""

    def __init__(
        self, settings: Settings, options: HttpOptions, jobs: Jobs, metrics: RequestMetrics
    ) -> None:
        self.settings, self.options, self.jobs = settings, options, jobs
        self.limits, self.request_metrics = settings.limits, metrics
        owners = set(options.owners.values()) or {LOCAL_OWNER}
        self.rate_limit = RateLimit(options.max_requests_per_minute, owners)
        self.turn_bytes = self.limits.inflated_bytes // 16
        self.shares = {name: KeyShare(settings, options, self.turn_bytes) for name in owners}
        # All keys share this memory, for the requests that need more than a turn comes with.
        self.working = Budget(self.limits.inflated_bytes // 2, options.max_wait_seconds)
        self.forker: Forker | None = None
        self.stopping = threading.Event()


class RequestState:
    """Who sent the request in hand, and what it holds."""

    def __init__(self) -> None:
        self.started = time.perf_counter()
        self.owner = LOCAL_OWNER
        self.body: bytes | None = None
        self.payload: object = None  # kept, since freeing millions of values delays the answer
        self.room: float = math.inf  # the memory that the request may use in its turn
        self.turn = ExitStack()  # what it holds while it is worked on
        self.held = ExitStack()  # what it holds until its answer has been sent

    def end_turn(self) -> None:
        self.body = self.payload = None
        self.turn.close()


current_state: ContextVar[RequestState] = ContextVar("request_state")
request_state = current_state.get


def current() -> Service:
    """The service that is answering the request in hand."""
    return cast(Service, current_app.extensions["roclab"])


def owner() -> str:
    """The name of the caller's key, which its jobs, batches and datasets belong to."""
    return request_state().owner


def key_share() -> KeyShare:
    """The share of the caller's key."""
    return current().shares[owner()]
