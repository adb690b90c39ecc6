"""All that a store must do, and transactions on top of that.

A store holds values under keys, and indexes: named sets of members, sorted by a score. It knows
nothing of jobs, so the rules for them are written once.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Concatenate, NamedTuple, ParamSpec, Protocol, TypeVar

from roclab.jobs.errors import StoreUnavailableError
from roclab.settings import SetupError

log = logging.getLogger(__name__)

FORMAT = 2  # of the keys, the indexes and the records; raise it together with upgrade.py
STORE_TIMEOUT = 1.4  # seconds for which a store may stay silent before it counts as unavailable
UNSCRUBBED = "unscrubbed"  # this key exists while the store's files may hold erased values
LOG_REPEAT_SECONDS = 10
RETRY_SECONDS = 0.5

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


@dataclass
class Change:
    """Writes that happen together or not at all. None means that a key or member is absent."""

    expected: dict[str, bytes | None] = field(default_factory=dict)
    values: dict[str, bytes | None] = field(default_factory=dict)
    scores: dict[tuple[str, str], float | None] = field(default_factory=dict)  # by index, member
    increments: dict[tuple[str, str], float] = field(default_factory=dict)
    announcements: list[str] = field(default_factory=list)
    durable: bool = False  # must outlive a power cut; the rest can be worked out again
    erases: bool = False  # what it deletes must leave the store's files too

    def add(self, index: str, member: str, amount: float) -> None:
        self.increments[index, member] = self.increments.get((index, member), 0) + amount

    @property
    def size(self) -> int:
        return sum(len(value) for value in self.values.values() if value)


class Space(NamedTuple):
    """A store's room, in bytes. The reserve is kept free so that accepted jobs can finish."""

    free: float
    capacity: float
    reserve: float


class Store(Protocol):
    """A store connects at its first use, may be shared by threads, and logs why it fails.

    Every method raises StoreUnavailableError if the store cannot be reached.
    """

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        """Return the values as they stood at one moment."""

    def scan(
        self, index: str, *, low: float = -math.inf, high: float = math.inf, limit: int
    ) -> list[tuple[str, float]]:
        """Return the first members that score from `low` to `high`, by score and then name."""

    def members(self, *indexes: str) -> list[dict[str, float]]:
        """Return all the members of some short indexes, with their scores, in one round trip."""

    def count(self, index: str) -> int:
        """Return the number of members of the index."""

    def commit(self, change: Change) -> bool:
        """Apply the change, unless a key differs from what it expects."""

    def announcements(self) -> Iterator[str]:
        """Yield "" once listening has begun, and then what any process's commits announce."""

    def space(self) -> Space:
        """Return how much room the store has."""

    def scrub(self) -> None:
        """Remove from the store's files whatever they still hold of erased values."""

    def require_durable(self) -> None:
        """Raise StoreUnavailableError if a write that is accepted now could be lost."""

    def check(self) -> None:
        """Raise SetupError for anything that the operator must mend before roclab starts."""


def require_known_format(found: int) -> None:
    if found > FORMAT:
        raise SetupError(
            f"The store is in format {found}, and this roclab reads formats up to {FORMAT}. "
            "Upgrade roclab, or give it another store."
        )


_last_logged: dict[str, float] = {}


def logged(error: StoreUnavailableError, cause: object) -> StoreUnavailableError:
    """Log the cause of an error, unless it was logged a moment ago, and return the error."""
    now, text = time.monotonic(), str(cause)
    for old in [each for each, at in _last_logged.copy().items() if now - at > LOG_REPEAT_SECONDS]:
        _last_logged.pop(old, None)
    if text not in _last_logged:
        _last_logged[text] = now
        log.warning("the store is unavailable", extra={"cause": text})
    return error


def retry(
    action: Callable[[], Outcome], give_up: Callable[[StoreUnavailableError], bool]
) -> Outcome:
    """Try an action again and again while the store is unavailable."""
    while True:
        try:
            return action()
        except StoreUnavailableError as error:
            if give_up(error):
                raise
            time.sleep(RETRY_SECONDS)


class Transaction:
    """Collects a change, which applies only if nothing that was read for it has changed since."""

    def __init__(self, store: Store, conflicts: int = 0) -> None:
        self.store = store
        self.conflicts = conflicts  # how often this step has already lost to another
        self.change = Change()

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        seen = self.change.expected
        if unseen := [key for key in keys if key not in seen]:
            seen.update(zip(unseen, self.store.read(unseen), strict=True))
        return [self.change.values.get(key, seen[key]) for key in keys]


def atomic(
    step: Callable[Concatenate[Transaction, Arguments], Outcome],
) -> Callable[Concatenate[Store, Arguments], Outcome]:
    """Run a step in a transaction of its own, and again whenever another got there first."""

    @wraps(step)
    def run(store: Store, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        conflicts = 0
        while True:
            transaction = Transaction(store, conflicts)
            outcome = step(transaction, *args, **kwargs)
            change = transaction.change
            if not (change.values or change.scores) or store.commit(change):
                return outcome
            conflicts += 1

    return run
