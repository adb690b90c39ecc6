"""What is stored of a job, a batch and a dataset, and under which keys and indexes.

A record's `owner` is the name of the API key that made it.
"""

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
from roclab.jobs.stores.base import FORMAT, Store, Transaction
from roclab.schemas.problems import Problem

# Indexes, with their members and scores. Those marked "owned" exist once for each owner.
READY = "ready"  # owned: jobs with a piece to hand out, by turn
CALLBACKS = "callbacks"  # owned: keys of records, by when their callback is next due
QUEUED = "queued"  # jobs not yet started, by acceptance
RUNNING = "running"  # jobs under way, by acceptance
LEASES = "leases"  # "<job id> <token> <owner>", by how often the lease has been renewed
OPEN_BATCHES = "open batches"  # by how many of their jobs have not ended
EXPIRY = "expiry"  # keys of records, by when they are to be erased
WORKERS = "workers"  # worker processes, by when they count as gone

# Indexes of owners, by how much each has of something.
READY_JOBS = "ready jobs by owner"
QUEUED_JOBS = "queued jobs by owner"
PENDING_CALLBACKS = "pending callbacks by owner"
STORED_BYTES = "stored bytes by owner"

# Attachments are values that are too large to be read with every look at their record.
CONTENT = "content"  # a dataset's bytes, a job's study, or a batch's items
RESULT = "result"

ID = re.compile(r"[0-9a-f]{34}")
RECORD_BYTES = 4096  # what a record counts for in STORED_BYTES, without its attachments
ALL = 10**9  # the limit of a scan that should return every member

Scores = dict[tuple[str, str], float]  # by index and member


def new_id() -> str:
    """Return the microseconds and 80 random bits, so that ids sort by age and cannot be guessed."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(10)}"


def owned(index: str, owner: str) -> str:
    return f"{index}:{owner}"


def owner_totals(store: Store, index: str) -> dict[str, float]:
    """Return the owners that have any of what the index counts, with how much each has."""
    return dict(store.scan(index, low=1, limit=ALL))


def listing_score(record_id: str) -> int:
    """Return a score that sorts ids from the newest to the oldest."""
    return -int(record_id[:14], 16)


@dataclass(kw_only=True)
class Record:
    """Something that belongs to an API key until it expires. Times are seconds since 1970."""

    kind: ClassVar[str]
    plural: ClassVar[str]

    id: str = field(default_factory=new_id)
    format: int = FORMAT
    owner: str
    created_at: float
    expires_at: float
    stored_bytes: int = 0
    chunked: dict[str, str] = field(default_factory=dict)  # attachments' names, to their chunks'

    @classmethod
    def key_of(cls, record_id: str) -> str:
        return f"{cls.kind}:{record_id}"

    @classmethod
    def listing(cls, owner: str, status: Status | None = None) -> str:
        """Return the name of the index that lists an owner's records of this kind."""
        return owned(f"{status} {cls.plural}" if status else cls.plural, owner)

    @property
    def key(self) -> str:
        return self.key_of(self.id)

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= time.time()

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        return cls(**cls._members({"format": 1} | orjson.loads(stored)))

    @classmethod
    def _members(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return stored

    def scores(self) -> Scores:
        """Return where the record stands in which indexes. That follows from the record alone."""
        return {
            (EXPIRY, self.key): self.expires_at,
            (self.listing(self.owner), self.id): listing_score(self.id),
        }

    def totals(self) -> dict[str, float]:
        """Return what the record adds to its owner's totals."""
        return {STORED_BYTES: RECORD_BYTES + self.stored_bytes}

    def attachments(self) -> Iterator[str]:
        """Yield the names of the attachments that the record may have."""
        yield CONTENT


AnyRecord = TypeVar("AnyRecord", bound=Record)


@dataclass(kw_only=True)
class DatasetRecord(Record):
    kind, plural = "dataset", "datasets"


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

    def scores(self) -> Scores:
        scores = super().scores()
        if self.callback_due is not None:
            scores[owned(CALLBACKS, self.owner), self.key] = self.callback_due
        return scores

    def totals(self) -> dict[str, float]:
        return super().totals() | {PENDING_CALLBACKS: self.callback_due is not None}


@dataclass
class Lease:
    """One worker's hold on one piece. Only its token can complete the piece."""

    piece: int
    token: str
    renewals: int = 0
    is_shared: bool = False  # whether the worker holds other jobs under the same token


@dataclass(kw_only=True)
class JobRecord(Submission):
    kind, plural = "job", "jobs"

    batch: str | None = None
    release: str = __version__  # of the roclab that cut the job into pieces
    pieces: int
    turn: float = 0
    handed_out: int = 0  # pieces below this number are leased, returned or done
    leases: list[Lease] = field(default_factory=list)
    returned: list[int] = field(default_factory=list)
    done: int = 0
    losses: list[int] = field(default_factory=list)  # a piece, each time its worker vanished
    seconds: float = 0  # of CPU time that workers have spent on the pieces that are done
    error: Problem | None = None

    @classmethod
    def _members(cls, stored: dict[str, Any]) -> dict[str, Any]:
        if stored["format"] == 1:  # its workers are gone, and the next one starts it over
            stored["returned"] += [lease["piece"] for lease in stored["leases"]]
            stored |= {"leases": [], "release": ""}
        leases = [Lease(**lease) for lease in stored["leases"]]
        return stored | {"leases": leases, "error": _decode_problem(stored["error"])}

    @property
    def has_piece_ready(self) -> bool:
        return not self.status.ended and (bool(self.returned) or self.handed_out < self.pieces)

    def lease_name(self, lease: Lease) -> str:
        return f"{self.id} {lease.token} {self.owner}"

    def scores(self) -> Scores:
        scores = {}
        if self.batch is None:  # a batch lists its jobs, and erases them
            scores = super().scores()
            scores[self.listing(self.owner, self.status), self.id] = listing_score(self.id)
        if self.has_piece_ready:
            scores[owned(READY, self.owner), self.id] = self.turn
        if not self.status.ended:
            scores[QUEUED if self.status is Status.QUEUED else RUNNING, self.id] = self.created_at
        return scores | {(LEASES, self.lease_name(each)): each.renewals for each in self.leases}

    def totals(self) -> dict[str, float]:
        is_queued = self.status is Status.QUEUED
        return super().totals() | {READY_JOBS: self.has_piece_ready, QUEUED_JOBS: is_queued}

    def outputs(self) -> list[str]:
        return [output_name(piece) for piece in range(self.handed_out)]

    def attachments(self) -> Iterator[str]:
        yield from (CONTENT, RESULT, *self.outputs())


def output_name(piece: int) -> str:
    return f"output:{piece}"


@dataclass(kw_only=True)
class BatchRecord(Submission):
    """A batch's status tells only whether and how it has ended. Its jobs know the rest."""

    kind, plural = "batch", "batches"

    canceled: bool = False
    counts: dict[str, int] | None = None  # of its studies by status, when it ended


def decode(key: str, stored: bytes) -> Record:
    """Decode a record of whichever kind its key names."""
    kinds = (DatasetRecord, JobRecord, BatchRecord)
    return next(kind for kind in kinds if key.startswith(kind.key_of(""))).decode(stored)


def load(source: Store | Transaction, kind: type[AnyRecord], record_id: str) -> AnyRecord | None:
    return next(iter(load_all(source, kind, [record_id])), None)


def load_all(source: Store | Transaction, kind: type[AnyRecord], ids: list[str]) -> list[AnyRecord]:
    """Load those of the records that still exist."""
    return [kind.decode(each) for each in source.read(list(map(kind.key_of, ids))) if each]


def save(transaction: Transaction, record: Record, *, remove: bool = False) -> None:
    """Write or remove a new or loaded record, and bring the indexes into line with it."""
    change = transaction.change
    stored = change.values.get(record.key) or change.expected.get(record.key)
    old = record.decode(stored) if stored else None
    before, totals = (old.scores(), old.totals()) if old else ({}, {})
    if old and old.format < FORMAT:  # it may be missing from today's indexes
        before, totals = dict.fromkeys(before, math.nan), {}
    after, record.format = {} if remove else record.scores(), FORMAT
    change.values[record.key] = None if remove else orjson.dumps(record)
    change.scores |= {
        place: after.get(place) for place in before | after if before.get(place) != after.get(place)
    }
    for index, amount in record.totals().items():
        if difference := (0 if remove else amount) - totals.get(index, 0):
            change.add(index, record.owner, difference)


@dataclass(frozen=True)
class Item:
    """A study of a batch: the caller's id for it, and its job or why it was refused."""

    id: str
    job: str | None = None
    error: Problem | None = None


def decode_items(stored: bytes) -> list[Item]:
    return [
        Item(item["id"], item["job"], _decode_problem(item["error"]))
        for item in orjson.loads(stored)
    ]


def _decode_problem(members: dict[str, Any] | None) -> Problem | None:
    if members is None:
        return None
    members["errors"] = tuple(Fault(**fault) for fault in members["errors"])
    return Problem(**members)
