"""The shared store: one Redis, for any number of API and worker machines."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import orjson
from redis import AuthenticationError, Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.retry import Retry

from roclab.jobs.errors import StoreUnavailableError
from roclab.jobs.stores.base import FORMAT, PATIENCE, Change, require_known_format
from roclab.settings import SetupError

PREFIX = "roclab:"
CHANNEL = PREFIX + "announcements"
UNSCRUBBED = "unscrubbed"
LARGE_BYTES = 16 * 2**20  # past this, a commit may rightly take longer than PATIENCE
FULLEST = 0.8  # of maxmemory. At the limit Celery's worker exits and no job can finish.
SCRUB_PAUSE_SECONDS = 5
REQUIRED = {
    "appendonly": "yes",
    "appendfsync": "always",
    "no-appendfsync-on-rewrite": "no",
    "maxmemory-policy": "noeviction",
}

# ARGV[1] lists the keys to compare and the commands to run. In it, a number stands for the
# argument in that place, and 0 for "absent": so values reach Redis without being encoded.
COMMIT = """
local expected, commands = unpack(cjson.decode(ARGV[1]))
for key, place in pairs(expected) do
    if redis.call('GET', key) ~= (ARGV[place] or false) then return 0 end
end
for _, command in ipairs(commands) do
    if command[1] == 'SET' then command[3] = ARGV[command[3]] end
    redis.call(unpack(command))
end
return 1
"""


class RedisStore:
    def __init__(self, url: str, *, trusted: bool = False) -> None:
        self._trusted = trusted
        self._checked = False
        self._redis = _client(url, PATIENCE)
        self._patient_redis = _client(url, 60)
        self._commit = self._redis.register_script(COMMIT)

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        with _reaching():
            return list(self._redis.mget([PREFIX + key for key in keys])) if keys else []

    def scan(
        self, index: str, *, low: float = -math.inf, high: float = math.inf, limit: int
    ) -> list[tuple[str, float]]:
        with _reaching():
            found = self._redis.zrangebyscore(_index(index), low, high, 0, limit, withscores=True)
        return [(member.decode(), score) for member, score in found]

    def count(self, index: str) -> int:
        with _reaching():
            return int(self._redis.zcard(_index(index)))

    def commit(self, change: Change) -> bool:
        client = self._patient_redis if change.size > LARGE_BYTES else self._redis
        with _reaching():
            return bool(self._commit(args=_script_arguments(change), client=client))

    def announcements(self) -> Iterator[str]:
        with _reaching(), self._redis.pubsub() as subscription:
            subscription.subscribe(CHANNEL)
            while True:
                if message := subscription.get_message(timeout=None):
                    yield message["data"].decode() if message["type"] == "message" else ""

    def require_room(self, size: int) -> None:
        if not self._checked:  # Redis was down when this process started
            try:
                self.check()
            except SetupError as error:
                raise StoreUnavailableError(str(error)) from None
        with _reaching():
            memory = self._redis.info("memory")
        # Redis holds the bytes twice for a moment: as they arrive, and as they are kept.
        if 0 < FULLEST * memory.get("maxmemory", 0) < memory["used_memory"] + 2 * size:
            raise StoreUnavailableError("The job store's memory is nearly full.")

    def scrub(self) -> None:
        """Redis's log and snapshot keep deleted values until they are written afresh."""
        [mark] = self.read([UNSCRUBBED])
        if not mark:
            return
        with _reaching():
            # Writing all of Redis out is costly, so erasures share one rewrite and it rests after.
            took = self._redis.info("persistence").get("aof_last_rewrite_time_sec", 0)
            pause = max(SCRUB_PAUSE_SECONDS, 10 * took)
            if not self._redis.set(PREFIX + "scrubbing", 1, nx=True, ex=pause):
                return
            try:
                self._write_afresh("BGREWRITEAOF", "aof_last_bgrewrite_status")
                if self._redis.config_get("save").get("save"):
                    self._write_afresh("BGSAVE", "rdb_last_bgsave_status")
            except ResponseError:
                if not self._trusted:  # a managed Redis keeps these commands to itself
                    raise
        self.commit(Change(expected={UNSCRUBBED: mark}, values={UNSCRUBBED: None}))

    def check(self) -> None:
        try:
            if not self._trusted:
                self._check_configuration()
            if (found := self._redis.get(PREFIX + "format")) is None:
                self._redis.set(PREFIX + "format", FORMAT, nx=True)
            else:
                require_known_format(int(found))
        except AuthenticationError:
            raise SetupError("Redis refuses the password in ROCLAB_REDIS_URL.") from None
        except RedisError as error:
            raise StoreUnavailableError("The job store is not answering.") from error
        self._checked = True

    def _check_configuration(self) -> None:
        try:
            actual = {name: self._redis.config_get(name).get(name) for name in REQUIRED}
        except ResponseError:
            actual = {}
        wrong = [f"{name} {value}" for name, value in REQUIRED.items() if actual.get(name) != value]
        if not actual:
            raise SetupError(
                f"Redis will not show its configuration. Make sure that it has {', '.join(wrong)}, "
                "or their equivalent, and then set ROCLAB_TRUST_REDIS=true."
            )
        if wrong:
            raise SetupError(f"This Redis could lose accepted jobs. Give it: {', '.join(wrong)}.")

    def _write_afresh(self, command: str, outcome: str) -> None:
        self._await_writing()  # one already under way may have begun before the erasure
        self._redis.execute_command(command)
        if self._await_writing()[outcome] != "ok":
            raise StoreUnavailableError("The job store could not rewrite its files.")

    def _await_writing(self) -> Any:
        busy = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
        while any(map((persistence := self._redis.info("persistence")).get, busy)):
            time.sleep(0.1)
        return persistence


def _client(url: str, timeout: float) -> Any:
    try:
        return Redis.from_url(
            url,
            socket_timeout=timeout,
            socket_connect_timeout=PATIENCE,
            socket_keepalive=True,
            retry=Retry(NoBackoff(), 0),
            max_connections=10_000,
        )
    except ValueError:
        raise SetupError("ROCLAB_REDIS_URL must look like redis://host:6379/0.") from None


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise StoreUnavailableError("The job store is not answering, or is full.") from error


def _index(name: str) -> str:
    return f"{PREFIX}index:{name}"


def _script_arguments(change: Change) -> list[bytes]:
    arguments = [b""]

    def place(value: bytes | None) -> int:
        if value is None:
            return 0
        arguments.append(value)
        return len(arguments)

    expected = {PREFIX + key: place(value) for key, value in change.expected.items()}
    values = change.values | ({UNSCRUBBED: os.urandom(8)} if change.erases else {})
    # A full Redis refuses only a script's first write. With deletions first, it can be emptied.
    commands: list[tuple[object, ...]] = [
        ("DEL", PREFIX + key) for key, value in values.items() if value is None
    ]
    commands += [
        ("SET", PREFIX + key, place(value)) for key, value in values.items() if value is not None
    ]
    commands += [
        ("ZREM", _index(name), member)
        if score is None
        else ("ZADD", _index(name), str(score), member)
        for (name, member), score in change.scores.items()
    ]
    commands += [
        ("ZINCRBY", _index(name), str(amount), member)
        for (name, member), amount in change.increments.items()
    ]
    commands += [("PUBLISH", CHANNEL, announcement) for announcement in change.announcements]
    arguments[0] = orjson.dumps([expected, commands])
    return arguments
