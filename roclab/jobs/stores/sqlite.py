"""The embedded store: one SQLite file, shared by the processes of one machine.

Erased values are overwritten with zeros, which pass through the write-ahead log. So that this
works on a full disk, a commit erases only a little at once. It hides the rest in the trash, which
`scrub` empties in small steps.
"""

import fcntl
import math
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from roclab.jobs.errors import StoreFullError, StoreUnavailableError
from roclab.jobs.stores import notifications
from roclab.jobs.stores.base import (
    FORMAT,
    STORE_TIMEOUT,
    UNSCRUBBED,
    Change,
    Space,
    logged,
    require_known_format,
)
from roclab.settings import SetupError

Outcome = TypeVar("Outcome")
Action = Callable[[sqlite3.Connection], Outcome]

PAGE_BYTES = 4096
STEP_BYTES = 2**20  # the most that one transaction overwrites with zeros
RESERVE_BYTES = 64 * 2**20
BALLAST_BYTES = 8 * 2**20  # a file that gives way to an erasure when others have filled the disk
TRASH = "trash"  # an index of deleted keys, by how many of their bytes are zeros already
# When SQLite moves rows between pages it leaves copies that secure_delete never finds. A page of
# padding puts each value wholly on overflow pages, which are zeroed when they are freed.
SCHEMA = f"""
    PRAGMA page_size = {PAGE_BYTES};
    PRAGMA auto_vacuum = INCREMENTAL;
    PRAGMA journal_mode = WAL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (
        key TEXT PRIMARY KEY, padding BLOB DEFAULT (zeroblob({PAGE_BYTES})), value BLOB NOT NULL
    );
    CREATE TABLE IF NOT EXISTS members (
        name TEXT, member TEXT, score REAL NOT NULL, PRIMARY KEY (name, member)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS members_by_score ON members (name, score, member);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
FAILURES = OSError, sqlite3.DatabaseError, SetupError
SET_SCORE = "REPLACE INTO members VALUES (?, ?, ?)"
REMOVE_MEMBER = "DELETE FROM members WHERE name = ? AND member = ?"


class SqliteStore:
    """A process that has used this store must not fork, as SQLite's locks do not survive that."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._listeners, self._ballast = (
            folder,
            folder / "listeners",
            folder / "ballast",
        )
        self._threads = threading.local()

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        return self._run(partial(_read, keys))

    def scan(
        self, index: str, *, low: float = -math.inf, high: float = math.inf, limit: int
    ) -> list[tuple[str, float]]:
        return self._query(
            "SELECT member, score FROM members WHERE name = ? AND score BETWEEN ? AND ? "
            "ORDER BY score, member LIMIT ?",
            (index, low, high, limit),
        )

    def members(self, *indexes: str) -> list[dict[str, float]]:
        found: dict[str, dict[str, float]] = {index: {} for index in indexes}
        query = f"SELECT name, member, score FROM members WHERE name IN ({_marks(indexes)})"
        for index, member, score in self._query(query, indexes):
            found[index][member] = score
        return list(found.values())

    def count(self, index: str) -> int:
        return int(self._query("SELECT count(*) FROM members WHERE name = ?", (index,))[0][0])

    def commit(self, change: Change) -> bool:
        write = self._erase if change.erases else self._write
        if not write(partial(_apply, change)):
            return False
        if change.announcements:
            notifications.publish(self._listeners, change.announcements)
        if change.erases:
            with suppress(StoreUnavailableError):  # the mark stays, for the sweeper
                self.scrub()
        return True

    def announcements(self) -> Iterator[str]:
        try:
            yield from notifications.subscribe(self._listeners)
        except FAILURES as error:
            raise _translated(error) from error

    def space(self) -> Space:
        [(free_pages,)] = self._query("PRAGMA freelist_count")
        disk = self._run(lambda _: shutil.disk_usage(self._folder))
        # Free pages are of use only while the disk has room for the write-ahead log.
        reusable = free_pages * PAGE_BYTES if disk.free > RESERVE_BYTES / 4 else 0
        return Space(disk.free + reusable, disk.total, RESERVE_BYTES)

    def scrub(self) -> None:
        [mark] = self.read([UNSCRUBBED])
        while self.scan(TRASH, limit=1):
            self._erase(_empty_some_trash)
        if mark:
            while self._erase(_shrink_file):
                pass
            self._erase(_empty_log)  # which has the old images of the zeroed pages
            unmark = Change(expected={UNSCRUBBED: mark}, values={UNSCRUBBED: None})
            self._erase(partial(_apply, unmark))

    def require_durable(self) -> None:
        """SQLite is always durable, so this only makes sure that an erasure would find room."""
        ballast = self._ballast
        with suppress(OSError):
            if not ballast.exists() and shutil.disk_usage(self._folder).free > 2 * BALLAST_BYTES:
                ballast.touch(mode=0o600, exist_ok=False)
                ballast.write_bytes(os.urandom(BALLAST_BYTES))  # zeros could be compressed

    def check(self) -> None:
        try:
            with suppress(FileNotFoundError):
                if shutil.disk_usage(self._folder).free < STEP_BYTES:  # opening needs a little
                    self._ballast.unlink()
            _wait_for_lock(self._connect, seconds=10).close()
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"The store in {self._folder} cannot be opened: {error}") from None
        self.require_durable()

    def _query(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self._run(lambda database: database.execute(statement, parameters).fetchall())

    def _erase(self, action: Action[Outcome]) -> Outcome:
        """Write, and if the disk is full, make room and write again."""
        try:
            return self._write(action)
        except StoreFullError:
            self._ballast.unlink(missing_ok=True)
            self._write(_empty_log)
            return self._write(action)

    def _write(self, action: Action[Outcome]) -> Outcome:
        def locked(database: sqlite3.Connection) -> Outcome:
            with _write_lock(self._folder):
                return action(database)

        return self._run(locked)

    def _run(self, action: Action[Outcome]) -> Outcome:
        try:
            if not hasattr(self._threads, "database"):
                self._threads.database = _wait_for_lock(self._connect)
            return _wait_for_lock(partial(action, self._threads.database))
        except FAILURES as error:
            raise _translated(error) from error

    def _connect(self) -> sqlite3.Connection:
        path = self._folder / "jobs.sqlite3"
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):  # the log takes its permissions from this file
            path.touch(mode=0o600, exist_ok=False)
        database = sqlite3.connect(path, timeout=0, isolation_level=None)
        try:
            database.execute("PRAGMA secure_delete = ON")
            database.execute(f"PRAGMA journal_size_limit = {BALLAST_BYTES}")
            require_known_format(found := database.execute("PRAGMA user_version").fetchone()[0])
            if found < FORMAT:
                with _write_lock(self._folder):
                    database.executescript(SCHEMA)
        except BaseException:
            database.close()
            raise
        return database


@contextmanager
def _write_lock(folder: Path) -> Iterator[None]:
    """Let one connection at a time commit or checkpoint.

    SQLite up to 3.51.2 can lose commits if one connection checkpoints while another writes.
    A writer waits for the second lock while it holds the first, so that a process that writes
    many chunks cannot take the second again ahead of it.
    """
    with ExitStack() as files:
        locks = []
        for name in ("next-writer.lock", "writer.lock"):
            locks.append(os.open(f"{folder}/{name}", os.O_RDWR | os.O_CREAT, 0o600))
            files.callback(os.close, locks[-1])
            _wait_for_lock(partial(fcntl.flock, locks[-1], fcntl.LOCK_EX | fcntl.LOCK_NB))
        fcntl.flock(locks[0], fcntl.LOCK_UN)
        yield


def _wait_for_lock(action: Callable[[], Outcome], seconds: float = STORE_TIMEOUT) -> Outcome:
    """Try again while a lock is taken. SQLite's own pauses are many times as long as a commit."""
    started = time.monotonic()
    while True:
        try:
            return action()
        except (OSError, sqlite3.DatabaseError) as error:
            is_taken = isinstance(error, BlockingIOError | TimeoutError)
            if not is_taken and _code(error) != sqlite3.SQLITE_BUSY:
                raise
            if (waited := time.monotonic() - started) > seconds:
                raise TimeoutError("another process holds a lock on the database") from error
            time.sleep(min(0.0001 + waited / 4, 0.002))


def _translated(error: Exception) -> StoreUnavailableError:
    if _code(error) == sqlite3.SQLITE_FULL:
        return logged(StoreFullError(), error)
    return logged(StoreUnavailableError("The job store is locked or failing."), error)


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


def _read(keys: Sequence[str], database: sqlite3.Connection) -> list[bytes | None]:
    query = (
        f"SELECT key, value FROM entries WHERE key IN ({_marks(keys)}) "
        f"AND NOT EXISTS (SELECT 1 FROM members WHERE name = '{TRASH}' AND member = key)"
    )
    found = dict(database.execute(query, keys))
    return [found.get(key) for key in keys]


def _apply(change: Change, database: sqlite3.Connection) -> bool:
    # The log is written in order, so a synced commit also secures all earlier ones.
    database.execute(f"PRAGMA synchronous = {'FULL' if change.durable else 'NORMAL'}")
    database.execute("BEGIN IMMEDIATE")
    with database:
        if _read(list(change.expected), database) != list(change.expected.values()):
            return False
        values = change.values | ({UNSCRUBBED: os.urandom(8)} if change.erases else {})
        _delete([key for key, value in values.items() if value is None], database)
        for key, value in values.items():
            if value is not None:
                database.execute(REMOVE_MEMBER, (TRASH, key))
                database.execute(
                    "INSERT INTO entries (key, value) VALUES (?, ?) "
                    "ON CONFLICT (key) DO UPDATE SET value = excluded.value",
                    (key, value),
                )
        for place, score in change.scores.items():
            if score is None:
                database.execute(REMOVE_MEMBER, place)
            else:
                database.execute(SET_SCORE, (*place, score))
        database.executemany(
            "INSERT INTO members VALUES (?, ?, ?) "
            "ON CONFLICT (name, member) DO UPDATE SET score = score + excluded.score",
            [(*place, amount) for place, amount in change.increments.items()],
        )
    return True


def _delete(keys: Sequence[str], database: sqlite3.Connection) -> None:
    zeroed = 0
    for key in keys:
        for (size,) in database.execute("SELECT length(value) FROM entries WHERE key = ?", (key,)):
            zeroed += size + PAGE_BYTES
            if zeroed > STEP_BYTES:
                database.execute(SET_SCORE, (TRASH, key, 0))
            else:
                database.execute("DELETE FROM entries WHERE key = ?", (key,))
                database.execute(REMOVE_MEMBER, (TRASH, key))


def _empty_some_trash(database: sqlite3.Connection) -> None:
    """Overwrite a little of the trash, and delete the values that earlier steps have zeroed."""
    database.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST")
    try:
        database.execute("BEGIN IMMEDIATE")
        with database:
            left = STEP_BYTES
            for row, key, size, zeroed in database.execute(
                "SELECT entries.rowid, member, length(value), CAST(score AS INTEGER) FROM members "
                "LEFT JOIN entries ON key = member WHERE name = ? ORDER BY score DESC LIMIT 50",
                (TRASH,),
            ).fetchall():
                if zeroed >= (size or 0):
                    database.execute("DELETE FROM entries WHERE key = ?", (key,))
                    database.execute(REMOVE_MEMBER, (TRASH, key))
                elif step := min(size - zeroed, left):
                    with database.blobopen("entries", "value", row) as value:
                        value.seek(zeroed)
                        value.write(bytes(step))
                    database.execute(SET_SCORE, (TRASH, key, zeroed + step))
                    left -= step
    finally:
        database.execute("PRAGMA secure_delete = ON")


def _shrink_file(database: sqlite3.Connection) -> bool:
    """Return some free pages to the disk, and say whether there may be more to return.

    A file that was made in format 1 cannot shrink. It uses its free pages again instead.
    """
    [(before,)] = database.execute("PRAGMA freelist_count")
    if before * PAGE_BYTES < STEP_BYTES:
        return False
    database.executescript(f"PRAGMA incremental_vacuum({STEP_BYTES // PAGE_BYTES})")
    [(after,)] = database.execute("PRAGMA freelist_count")
    return bool(after < before)


def _empty_log(database: sqlite3.Connection) -> None:
    blocked, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if blocked:
        raise BlockingIOError
