"""All that a store must do, and transactions on top of that.

A store holds values under keys, and indexes: named sets of members, sorted by a score. It knows
nothing of jobs, so the rules for them are written once.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from roclab.settings import SetupError

FORMAT = 1  # of the keys, the indexes and the records; raise it together with a migration
PATIENCE = 1.4  # seconds for which a store may stay silent before it counts as unavailable
VALUES_PER_READ = 20

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


@dataclass
class Change:
    """Writes that happen together or not at all. None stands for "absent" throughout."""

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


class Store(Protocol):
    """Connects lazily, may be shared by threads, and raises StoreUnavailableError."""

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        """The values as of one moment."""

    def scan(
        self, index: str, *, low: float = -math.inf, high: float = math.inf, limit: int
    ) -> list[tuple[str, float]]:
        """The first members with a score from `low` to `high`, by score and then by name."""

    def count(self, index: str) -> int:
        """How many members the index has."""

    def commit(self, change: Change) -> bool:
        """Apply the change, unless a key differs from what it expects."""

    def announcements(self) -> Iterator[str]:
        """What any process's commits announce from now on. Starts with "" once it listens."""

    def require_room(self, size: int) -> None:
        """Refuse so many new bytes unless accepted jobs would still have room to finish."""

    def scrub(self) -> None:
        """Remove from the files what erasing changes have deleted, if any is left."""

    def check(self) -> None:
        """Raise SetupError if the store could lose jobs or is in an unknown format."""


def require_known_format(found: int) -> None:
    if found != FORMAT:
        raise SetupError(
            f"The store is in format {found}, and this roclab reads format {FORMAT}. "
            "Upgrade roclab, or give it another store."
        )


def read_each(store: Store, keys: Sequence[str]) -> Iterator[bytes | None]:
    """Many large values, a few at a time, so that no read holds the store up."""
    for start in range(0, len(keys), VALUES_PER_READ):
        yield from store.read(keys[start : start + VALUES_PER_READ])


class Transaction:
    """Collects a change that holds only if nothing it has read has changed since."""

    def __init__(self, store: Store, conflicts: int = 0) -> None:
        self.store = store
        self.conflicts = conflicts  # how often this step has already lost to another
        self.change = Change()

    def read(self, *keys: str) -> list[bytes | None]:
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
