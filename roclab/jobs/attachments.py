"""Studies, outputs, results and datasets, which are stored beside their record.

A large one is written and read in chunks, so that it never holds the store up for others. Its
chunks are staged first, and become part of the record in one small commit. Staged chunks that no
commit has taken are erased.
"""

import io
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Self

from roclab.jobs.errors import MissingDataError, StoreUnavailableError
from roclab.jobs.records import ALL, Record
from roclab.jobs.stores.base import Change, Store, Transaction, atomic

CHUNK_BYTES = 2**20 - 64  # with Redis's header, a chunk then fills its allocation exactly
INLINE_BYTES = 8 * 2**20  # the most that goes into the commit of the records themselves
VALUES_PER_READ = 8
STAGED = "staged"  # an index of the names of staged chunks, by when they count as abandoned
ABANDONED_SECONDS = 300

# Called with the size of each chunked attachment before it is read, so that it can wait for memory.
before_reading: ContextVar[Callable[[int], None] | None] = ContextVar("reading", default=None)

Staged = bytes | str  # the value itself, or the name of its chunks: "<size>-<random>"


class Staging:
    """Stages values. At the end of its `with` block, it erases those that were not attached."""

    def __init__(self, store: Store, require_room: Callable[[int], None]) -> None:
        self._store = store
        self._require_room = require_room
        self._inline_bytes = 0
        self._names: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(StoreUnavailableError):  # they will be found abandoned
            for name in self._names:
                _discard(self._store, name)

    def stage(self, value: bytes) -> Staged:
        if len(value) <= min(CHUNK_BYTES, INLINE_BYTES - self._inline_bytes):
            self._inline_bytes += len(value)
            return value
        name = f"{len(value)}-{secrets.token_hex(10)}"
        self._names.append(name)
        for start, key in _chunk_keys(name).items():
            self._require_room(len(value) - start)  # others may be filling the store too
            change = Change(
                expected={_marker(name): b"" if start else None},
                values={_marker(name): b"", key: value[start : start + CHUNK_BYTES]},
                scores={(STAGED, name): time.time() + ABANDONED_SECONDS},
            )
            if not self._store.commit(change):
                raise _abandoned()
        return name


def attach(transaction: Transaction, record: Record, name: str, value: Staged) -> None:
    """Add or replace an attachment. The caller must then save the record."""
    change = transaction.change
    _delete_chunks(change, record, name)
    change.values[f"{record.key}:{name}"] = value if isinstance(value, bytes) else None
    if isinstance(value, str):
        if not _unstage(transaction, value):
            raise _abandoned()
        record.chunked[name] = value


def detach(transaction: Transaction, record: Record, names: Iterable[str]) -> None:
    """Delete attachments. The caller must then save the record."""
    for name in names:
        transaction.change.values[f"{record.key}:{name}"] = None
        _delete_chunks(transaction.change, record, name)


def size_of(value: Staged) -> int:
    return len(value) if isinstance(value, bytes) else int(value.partition("-")[0])


def read(store: Store, record: Record, names: Sequence[str]) -> Iterator[bytes]:
    """Yield attachments, or raise MissingDataError if one has gone since the record was read."""
    return read_each(store, [(record, name) for name in names])


def read_each(store: Store, places: Sequence[tuple[Record, str]]) -> Iterator[bytes]:
    """The same for attachments of several records."""
    for start in range(0, len(places), VALUES_PER_READ):
        some = places[start : start + VALUES_PER_READ]
        values = store.read([f"{record.key}:{name}" for record, name in some])
        for (record, name), value in zip(some, values, strict=True):
            chunks = record.chunked.get(name)
            yield read_chunks(store, chunks) if chunks else _found(value)


def read_chunks(store: Store, name: str) -> bytes:
    if wait_for_memory := before_reading.get():
        wait_for_memory(size_of(name))
    whole = io.BytesIO()  # unlike a join, this holds the value only once
    for key in _chunk_keys(name).values():
        whole.write(_found(*store.read([key])))
    return whole.getvalue()


def discard_abandoned(store: Store) -> None:
    """Erase the chunks of writers that died before their commit."""
    for name, _ in store.scan(STAGED, high=time.time(), limit=ALL):
        _discard(store, name)


@atomic
def _discard(transaction: Transaction, name: str) -> None:
    if _unstage(transaction, name):
        transaction.change.values |= dict.fromkeys(_chunk_keys(name).values())
        transaction.change.erases = True


def _unstage(transaction: Transaction, name: str) -> bool:
    """Take the chunks' marker. Only one commit can, so they are attached or erased, never both."""
    if transaction.read([_marker(name)]) == [None]:
        return False
    transaction.change.values[_marker(name)] = None
    transaction.change.scores[STAGED, name] = None
    return True


def _delete_chunks(change: Change, record: Record, attachment: str) -> None:
    if name := record.chunked.pop(attachment, None):
        change.values |= dict.fromkeys(_chunk_keys(name).values())


def _chunk_keys(name: str) -> dict[int, str]:
    return {start: f"chunk:{name}:{start}" for start in range(0, size_of(name) or 1, CHUNK_BYTES)}


def _marker(name: str) -> str:
    return f"staged:{name}"


def _found(value: bytes | None) -> bytes:
    if value is None:
        raise MissingDataError
    return value


def _abandoned() -> StoreUnavailableError:
    return StoreUnavailableError("The job store took too long over a large value.")
