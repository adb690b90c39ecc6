"""The embedded store: one SQLite file, shared by the processes of one machine."""

import math
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from roclab.jobs.errors import StoreUnavailableError
from roclab.jobs.stores import bells
from roclab.jobs.stores.base import FORMAT, PATIENCE, Change, require_known_format
from roclab.settings import SetupError

Outcome = TypeVar("Outcome")

RESERVE_BYTES = 64 * 2**20
UNSCRUBBED = "unscrubbed"
# When SQLite moves rows between pages it leaves copies that secure_delete never finds. A page of
# padding puts each value wholly on overflow pages, which are never moved, and zeroed when freed.
SCHEMA = f"""
    PRAGMA page_size = 4096;
    PRAGMA journal_mode = WAL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (
        key TEXT PRIMARY KEY, padding BLOB DEFAULT (zeroblob(4096)), value BLOB NOT NULL
    );
    CREATE TABLE IF NOT EXISTS members (
        name TEXT, member TEXT, score REAL NOT NULL, PRIMARY KEY (name, member)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS members_by_score ON members (name, score, member);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class SqliteStore:
    """A process that has used it must not fork: SQLite's locks do not survive that."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._threads = threading.local()

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        return self._patiently(lambda database: _read(database, keys))

    def scan(
        self, index: str, *, low: float = -math.inf, high: float = math.inf, limit: int
    ) -> list[tuple[str, float]]:
        return self._query(
            "SELECT member, score FROM members WHERE name = ? AND score BETWEEN ? AND ? "
            "ORDER BY score, member LIMIT ?",
            (index, low, high, limit),
        )

    def count(self, index: str) -> int:
        return int(self._query("SELECT count(*) FROM members WHERE name = ?", (index,))[0][0])

    def commit(self, change: Change) -> bool:
        if not self._patiently(lambda database: _apply(database, change)):
            return False
        if change.announcements:
            bells.ring(self._folder / "bells", change.announcements)
        if change.erases:
            with suppress(StoreUnavailableError):  # the mark stays, for the sweeper
                self.scrub()
        return True

    def announcements(self) -> Iterator[str]:
        try:
            yield from bells.listen(self._folder / "bells")
        except OSError as error:
            raise StoreUnavailableError("The job store's folder cannot be written.") from error

    def require_room(self, size: int) -> None:
        self._patiently(lambda _: None)  # makes the folder
        # Data is written twice: to the log, then to the database.
        if shutil.disk_usage(self._folder).free < 2 * size + RESERVE_BYTES:
            raise StoreUnavailableError("The job store's disk is nearly full.")

    def scrub(self) -> None:
        """Deleting has zeroed the pages, but the write-ahead log still has their old images."""
        [mark] = self.read([UNSCRUBBED])
        if mark:
            self._patiently(_empty_the_log)
            self.commit(Change(expected={UNSCRUBBED: mark}, values={UNSCRUBBED: None}))

    def check(self) -> None:
        try:
            self._connect(busy_seconds=10).close()
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"The store in {self._folder} cannot be opened: {error}") from None

    def _query(self, statement: str, parameters: Sequence[object]) -> list[Any]:
        return self._patiently(lambda database: database.execute(statement, parameters).fetchall())

    def _patiently(self, action: Callable[[sqlite3.Connection], Outcome]) -> Outcome:
        """Wait for locks here: SQLite's own pauses are many times as long as a commit."""
        started = time.monotonic()
        while True:
            try:
                if not hasattr(self._threads, "database"):
                    self._threads.database = self._connect(busy_seconds=0)
                return action(self._threads.database)
            except (OSError, sqlite3.DatabaseError) as error:
                busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                waited = time.monotonic() - started
                if not (busy or isinstance(error, TimeoutError)) or waited > PATIENCE:
                    raise StoreUnavailableError("The job store is locked or failing.") from error
                time.sleep(min(0.0001 + waited / 4, 0.005))

    def _connect(self, busy_seconds: float) -> sqlite3.Connection:
        path = self._folder / "jobs.sqlite3"
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):  # the log takes its permissions from this file
            path.touch(mode=0o600, exist_ok=False)
        database = sqlite3.connect(path, timeout=busy_seconds, isolation_level=None)
        try:
            database.execute("PRAGMA secure_delete = ON")
            database.execute(f"PRAGMA journal_size_limit = {RESERVE_BYTES}")
            if found := database.execute("PRAGMA user_version").fetchone()[0]:
                require_known_format(found)
            else:
                database.executescript(SCHEMA)
        except BaseException:
            database.close()
            raise
        return database


def _read(database: sqlite3.Connection, keys: Sequence[str]) -> list[bytes | None]:
    query = f"SELECT key, value FROM entries WHERE key IN ({','.join('?' * len(keys))})"
    found = dict(database.execute(query, keys))
    return [found.get(key) for key in keys]


def _apply(database: sqlite3.Connection, change: Change) -> bool:
    # The log is written in order, so a synced commit also secures all earlier ones.
    database.execute(f"PRAGMA synchronous = {'FULL' if change.durable else 'NORMAL'}")
    database.execute("BEGIN IMMEDIATE")
    with database:
        if _read(database, list(change.expected)) != list(change.expected.values()):
            return False
        mark = {UNSCRUBBED: os.urandom(8)} if change.erases else {}
        for key, value in (change.values | mark).items():
            if value is None:
                database.execute("DELETE FROM entries WHERE key = ?", (key,))
            else:
                database.execute(
                    "INSERT INTO entries (key, value) VALUES (?, ?) "
                    "ON CONFLICT (key) DO UPDATE SET value = excluded.value",
                    (key, value),
                )
        for place, score in change.scores.items():
            if score is None:
                database.execute("DELETE FROM members WHERE name = ? AND member = ?", place)
            else:
                database.execute("REPLACE INTO members VALUES (?, ?, ?)", (*place, score))
        database.executemany(
            "INSERT INTO members VALUES (?, ?, ?) "
            "ON CONFLICT (name, member) DO UPDATE SET score = score + excluded.score",
            [(*place, amount) for place, amount in change.increments.items()],
        )
    return True


def _empty_the_log(database: sqlite3.Connection) -> None:
    blocked, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if blocked:
        raise TimeoutError
