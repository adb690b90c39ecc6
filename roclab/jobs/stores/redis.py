"""The shared store: one Redis, for any number of API and worker machines."""

import math
import os
import re
import ssl
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import orjson
from redis import AuthenticationError, ConnectionPool, Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError, OutOfMemoryError
from redis.retry import Retry

from roclab.jobs.errors import StoreFullError, StoreUnavailableError
from roclab.jobs.stores.base import (
    STORE_TIMEOUT,
    UNSCRUBBED,
    Change,
    Space,
    logged,
    require_known_format,
)
from roclab.jobs.stores.redis_url import connection_options
from roclab.settings import SetupError

PREFIX = "roclab:"
CHANNEL = PREFIX + "announcements"
LARGE_BYTES = 2**19  # a commit of more than this may rightly take longer than STORE_TIMEOUT
RESERVE = 0.2  # of maxmemory. At the limit Celery's worker exits and no job can finish.
SCRUB_PAUSE_SECONDS = 5
DURABLE = {
    "appendonly": "yes",
    "appendfsync": "always",
    "no-appendfsync-on-rewrite": "no",
    "maxmemory-policy": "noeviction",
}
MEMORY = re.compile(rb"\n(maxmemory|used_memory):(\d+)")
ACL = "~roclab:* &roclab:* +@all -@dangerous +info +config|get +bgrewriteaof +bgsave"

# ARGV[1] lists the comparisons and the commands. They name each key by its place in KEYS, and each
# value by its place in ARGV, or by 0 if it is absent. So values reach Redis without being encoded.
COMMIT = """
local expected, commands = unpack(cjson.decode(ARGV[1]))
for _, pair in ipairs(expected) do
    if redis.call('GET', KEYS[pair[1]]) ~= (ARGV[pair[2]] or false) then return 0 end
end
for _, command in ipairs(commands) do
    if command[1] ~= 'PUBLISH' then command[2] = KEYS[command[2]] end
    if command[1] == 'SET' then command[3] = ARGV[command[3]] end
    redis.call(unpack(command))
end
return 1
"""
MEMBERS = """
local found = {}
for place, key in ipairs(KEYS) do found[place] = redis.call('ZRANGE', key, 0, -1, 'WITHSCORES') end
return found
"""


class RedisStore:
    def __init__(self, url: str, *, trusted: bool = False) -> None:
        options = connection_options(url)
        self._trusted = trusted
        self._redis = _client(options)
        self._slow_redis = _client(options | {"socket_timeout": 60})
        self._commit = self._redis.register_script(COMMIT)
        self._members = self._redis.register_script(MEMBERS)

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        with _translating_errors():
            return list(self._redis.mget([PREFIX + key for key in keys])) if keys else []

    def scan(
        self, index: str, *, low: float = -math.inf, high: float = math.inf, limit: int
    ) -> list[tuple[str, float]]:
        with _translating_errors():
            found = self._redis.zrangebyscore(_index(index), low, high, 0, limit, withscores=True)
        return [(member.decode(), score) for member, score in found]

    def members(self, *indexes: str) -> list[dict[str, float]]:
        with _translating_errors():
            found = self._members([_index(name) for name in indexes])
        return [
            dict(zip(map(bytes.decode, f[::2]), map(float, f[1::2]), strict=True)) for f in found
        ]

    def count(self, index: str) -> int:
        with _translating_errors():
            return int(self._redis.zcard(_index(index)))

    def commit(self, change: Change) -> bool:
        client = self._slow_redis if change.size > LARGE_BYTES else self._redis
        with _translating_errors():
            return bool(self._commit(*_script_arguments(change), client=client))

    def announcements(self) -> Iterator[str]:
        with _translating_errors(), self._redis.pubsub() as subscription:
            subscription.subscribe(CHANNEL)
            while True:
                if message := subscription.get_message(timeout=None):
                    yield message["data"].decode() if message["type"] == "message" else ""

    def space(self) -> Space:
        with _translating_errors():
            # redis-py's own `info` parses every line, which takes longer than the round trip.
            memory = dict(MEMORY.findall(self._redis.execute_command("INFO memory")))
        if not (limit := int(memory.get(b"maxmemory", 0))):
            return Space(math.inf, math.inf, 0)
        return Space(limit - int(memory[b"used_memory"]), limit, RESERVE * limit)

    def scrub(self) -> None:
        """Have Redis write its log and snapshot afresh, since they keep deleted values."""
        [mark] = self.read([UNSCRUBBED])
        if not mark:
            return
        self.require_durable()  # a Redis that did not load its log would replace it with nothing
        with _translating_errors():
            # Writing all of Redis out is costly, so erasures share one rewrite and it rests after.
            took = self._redis.info("persistence").get("aof_last_rewrite_time_sec", 0)
            pause = max(SCRUB_PAUSE_SECONDS, 10 * took)
            with suppress(OutOfMemoryError):
                if not self._redis.set(PREFIX + "scrubbing", 1, nx=True, ex=pause):
                    return
            try:
                self._rewrite("BGREWRITEAOF", "aof_last_bgrewrite_status")
                if self._redis.config_get("save").get("save"):
                    self._rewrite("BGSAVE", "rdb_last_bgsave_status")
            except ResponseError as error:
                # A managed Redis keeps these commands to itself.
                if not self._trusted or "in progress" in str(error):
                    raise
        self.commit(Change(expected={UNSCRUBBED: mark}, values={UNSCRUBBED: None}))

    def require_durable(self) -> None:
        """Look each time, since Redis may have been restarted with other settings."""
        with _translating_errors():
            self._check_configuration()

    def check(self) -> None:
        try:
            with _translating_errors():
                self._check_configuration()
                self._check_permissions()
        except StoreUnavailableError as error:
            match cause := error.__cause__:
                case SetupError():
                    raise cause from None
                case AuthenticationError():
                    raise SetupError("Redis refuses the password in ROCLAB_REDIS_URL.") from None
                case NoPermissionError():
                    raise SetupError(f"Redis says: {cause}. Give roclab's user: {ACL}") from None
                case RedisError(__context__=ssl.SSLCertVerificationError() as reason):
                    raise SetupError(
                        f"Redis's certificate is not trusted: {reason.verify_message}. For a "
                        "private authority, add ssl_ca_certs=/path/ca.pem to ROCLAB_REDIS_URL."
                    ) from None
            raise

    def _check_configuration(self) -> None:
        questions = self._redis.pipeline(transaction=False).get(PREFIX + "format")
        for name in () if self._trusted else DURABLE:
            questions.config_get(name)
        found, *answers = questions.execute(raise_on_error=False)
        if isinstance(found, RedisError):
            raise found
        require_known_format(int(found or 0))
        required = [f"{name} {value}" for name, value in DURABLE.items()]
        if any(isinstance(answer, RedisError) for answer in answers):
            raise SetupError(
                f"Redis will not show its configuration. Make sure that it has "
                f"{', '.join(required)}, or their equivalent, and then set ROCLAB_TRUST_REDIS=true."
            )
        actual = [f"{name} {value}" for answer in answers for name, value in answer.items()]
        if answers and (wrong := [each for each in required if each not in actual]):
            raise SetupError(f"This Redis could lose accepted jobs. Give it: {', '.join(wrong)}.")

    def _check_permissions(self) -> None:
        """Try the kinds of command that an ACL may forbid, Celery's included."""
        self._commit(*_script_arguments(Change()))
        self._redis.info("memory")
        self._redis.publish(CHANNEL, "probe")
        self._redis.brpop([PREFIX + "nothing"], 0.01)

    def _rewrite(self, command: str, outcome: str) -> None:
        self._await_rewrite()  # one already under way may have begun before the erasure
        self._redis.execute_command(command)
        if self._await_rewrite()[outcome] != "ok":
            raise RedisError(f"{command} failed; Redis's own log says why")

    def _await_rewrite(self) -> Any:
        busy = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
        while any(map((persistence := self._redis.info("persistence")).get, busy)):
            time.sleep(0.1)
        return persistence


def _client(options: dict[str, Any]) -> Any:
    options = {"socket_timeout": STORE_TIMEOUT, "socket_connect_timeout": STORE_TIMEOUT} | options
    if "path" in options:
        options.pop("socket_keepalive", None)
    else:
        options.setdefault("socket_keepalive", True)
    # A commit must not be sent twice, so nothing is retried at this level.
    pool = ConnectionPool(retry=Retry(NoBackoff(), 0), max_connections=10_000, **options)
    return Redis(connection_pool=pool)


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except OutOfMemoryError as error:
        raise logged(StoreFullError(), "Redis has reached its maxmemory") from error
    except SetupError as error:
        raise logged(StoreUnavailableError(str(error)), error) from error
    except RedisError as error:
        raise logged(StoreUnavailableError("The job store is not answering."), error) from error


def _index(name: str) -> str:
    return f"{PREFIX}index:{name}"


def _script_arguments(change: Change) -> tuple[list[str], list[bytes]]:
    keys: dict[str, int] = {}
    arguments = [b""]

    def key(name: str) -> int:
        return keys.setdefault(name, len(keys) + 1)

    def argument(value: bytes | None) -> int:
        if value is None:
            return 0
        arguments.append(value)
        return len(arguments)

    expected = [(key(PREFIX + name), argument(value)) for name, value in change.expected.items()]
    values = change.values | ({UNSCRUBBED: os.urandom(8)} if change.erases else {})
    # A full Redis refuses only a script's first write. With deletions first, it can be emptied.
    deleted = [name for name, value in values.items() if value is None or change.erases]
    commands: list[tuple[object, ...]] = [("DEL", key(PREFIX + name)) for name in deleted]
    commands += [
        ("SET", key(PREFIX + name), argument(value))
        for name, value in values.items()
        if value is not None
    ]
    commands += [
        ("ZREM", key(_index(name)), member)
        if score is None
        else ("ZADD", key(_index(name)), str(score), member)
        for (name, member), score in change.scores.items()
    ]
    commands += [
        ("ZINCRBY", key(_index(name)), str(amount), member)
        for (name, member), amount in change.increments.items()
    ]
    commands += [("PUBLISH", CHANNEL, announcement) for announcement in change.announcements]
    arguments[0] = orjson.dumps([expected, commands])
    return list(keys), arguments
