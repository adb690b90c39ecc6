"""What is stored of a job and a batch, and under which keys and indexes."""

import math
import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeVar

import orjson

from roclab import __version__
from roclab.errors import Fault
from roclab.jobs.documents import Status
from roclab.jobs.errors import NotFoundError
from roclab.jobs.stores.base import Store
from roclab.schemas.problems import Problem

# Indexes, with their members and scores.
READY = "ready"  # jobs with a piece to hand out, by turn
QUEUED = "queued"  # jobs not yet started, by acceptance
RUNNING = "running"  # jobs under way, by the end of their first lease
OPEN_BATCHES = "open batches"  # by how many of their jobs have not ended
EXPIRY = "expiry"  # keys of records, by when they are to be erased
CALLBACKS = "callbacks"  # keys of records, by when their callback is next due
WORKERS = "workers"  # worker processes, by when they count as gone

# Attachments: values too large to be read with every look at their record.
CONTENT = "content"  # a dataset's bytes, a job's study, or a batch's items
RESULT = "result"

ID = re.compile(r"[0-9a-f]{34}")


def new_id() -> str:
    """Microseconds and then 80 random bits, so that ids sort by age and cannot be guessed."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(10)}"


def listing(owner: str) -> str:
    """The index of an owner's jobs."""
    return f"jobs:{owner}"


def listing_score(job_id: str) -> int:
    return -int(job_id[:14], 16)


@dataclass(kw_only=True)
class Record:
    """Something that belongs to an API key, for a time. Times are seconds since 1970."""

    kind: ClassVar[str]

    id: str = field(default_factory=new_id)
    owner: str
    created_at: float
    expires_at: float

    @classmethod
    def key_of(cls, record_id: str) -> str:
        return f"{cls.kind}:{record_id}"

    @property
    def key(self) -> str:
        return self.key_of(self.id)

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= time.time()

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        return cls(**orjson.loads(stored))

    def encode(self) -> bytes:
        return orjson.dumps(self)

    def places(self) -> dict[tuple[str, str], float]:
        """Where the record stands in which indexes. They follow from the record alone."""
        return {(EXPIRY, self.key): self.expires_at}

    def attachments(self) -> Iterator[str]:
        """The other keys that go when the record goes."""
        yield self.content_key

    @property
    def content_key(self) -> str:
        return f"{self.key}:{CONTENT}"


Owned = TypeVar("Owned", bound=Record)


def find(
    store: Store, kind: type[Owned], owner: str, record_id: str, attachment: str | None = None
) -> tuple[Owned, bytes | None]:
    """A record that exists for this caller, with one of its attachments as of the same moment."""
    if ID.fullmatch(record_id):
        key = kind.key_of(record_id)
        stored, *attached = store.read([key, f"{key}:{attachment}"] if attachment else [key])
        if stored and (record := kind.decode(stored)).owner == owner and not record.has_expired:
            return record, attached[0] if attached else None
    raise NotFoundError(kind.kind)


@dataclass(kw_only=True)
class DatasetRecord(Record):
    kind = "dataset"


@dataclass(kw_only=True)
class Submission(Record):
    """What jobs and batches have in common."""

    request_id: str | None = None
    idempotency_key: str | None = None
    finished_at: float | None = None
    callback_url: str | None = None
    callback_due: float | None = None
    callback_attempts: int = 0
    status: Status = Status.QUEUED

    def __post_init__(self) -> None:
        self.status = Status(self.status)

    def places(self) -> dict[tuple[str, str], float]:
        due = {} if self.callback_due is None else {(CALLBACKS, self.key): self.callback_due}
        return super().places() | due


@dataclass
class Lease:
    """One worker's hold on one piece. Only its token can complete the piece."""

    piece: int
    token: str
    since: float
    until: float


@dataclass(kw_only=True)
class JobRecord(Submission):
    kind = "job"

    batch: str | None = None
    release: str = __version__  # of the roclab that cut the job into pieces
    pieces: int
    turn: float = 0
    handed_out: int = 0  # pieces below this number are leased, returned or done
    leases: list[Lease] = field(default_factory=list)
    returned: list[int] = field(default_factory=list)
    done: int = 0
    losses: list[int] = field(default_factory=list)  # a piece, each time its worker vanished
    seconds: float = 0  # that workers have spent on the pieces that are done
    error: Problem | None = None

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        members = orjson.loads(stored)
        members["leases"] = [Lease(**lease) for lease in members["leases"]]
        members["error"] = _decode_problem(members["error"])
        return cls(**members)

    @property
    def result_key(self) -> str:
        return f"{self.key}:{RESULT}"

    def output_key(self, piece: int) -> str:
        return f"{self.key}:output:{piece}"

    @property
    def has_piece_ready(self) -> bool:
        return not self.status.ended and (bool(self.returned) or self.handed_out < self.pieces)

    def places(self) -> dict[tuple[str, str], float]:
        places = {}
        if self.batch is None:  # a batch lists its jobs, and erases them
            places = super().places() | {(listing(self.owner), self.id): listing_score(self.id)}
        if self.has_piece_ready:
            places[READY, self.id] = self.turn
        if self.status is Status.QUEUED:
            places[QUEUED, self.id] = self.created_at
        if self.status is Status.RUNNING:
            places[RUNNING, self.id] = min((lease.until for lease in self.leases), default=math.inf)
        return places

    def working_keys(self) -> Iterator[str]:
        """What is needed only until the job ends."""
        yield self.content_key
        yield from map(self.output_key, range(self.handed_out))

    def attachments(self) -> Iterator[str]:
        yield from self.working_keys()
        yield self.result_key


@dataclass(kw_only=True)
class BatchRecord(Submission):
    """Its status only tells whether and how it has ended; its jobs know the rest."""

    kind = "batch"

    canceled: bool = False


def decode(key: str, stored: bytes) -> Record:
    """A record of whichever kind its key names."""
    kinds = (DatasetRecord, JobRecord, BatchRecord)
    return next(kind for kind in kinds if key.startswith(kind.key_of(""))).decode(stored)


@dataclass(frozen=True)
class Item:
    """A study of a batch: the caller's id for it, and its job or why it was refused."""

    id: str
    job: str | None = None
    error: Problem | None = None


def decode_items(stored: bytes | None) -> list[Item]:
    return [
        Item(item["id"], item["job"], _decode_problem(item["error"]))
        for item in orjson.loads(stored or b"[]")
    ]


def _decode_problem(members: dict[str, Any] | None) -> Problem | None:
    if members is None:
        return None
    members["errors"] = tuple(Fault(**fault) for fault in members["errors"])
    return Problem(**members)
