"""What a FHIR Observation and an HL7 OBX segment have in common."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

from roclab.tables.formats.clinical import ALIAS_SEPARATOR
from roclab.tables.formats.clinical.identifiers import Id
from roclab.tables.values.absence import NO_RESULT


class Action(Enum):
    """What a record does to the earlier records of the same observation."""

    INTERIM = auto()  # nothing: it is pending or unverified, and gives way to any other
    CONFIRMATION = auto()  # it makes the interim result final
    FINAL = auto()
    CORRECTION = auto()
    RETRACTION = auto()


class ResultStatus(NamedTuple):
    """A status code's meaning, with the reason why a record that has it gives no result."""

    action: Action
    reason: str | None = None


FINAL = ResultStatus(Action.FINAL)
CORRECTED = ResultStatus(Action.CORRECTION)
CANCELED = ResultStatus(Action.CORRECTION, "canceled")
PENDING = ResultStatus(Action.INTERIM, "pending")
PRELIMINARY = ResultStatus(Action.INTERIM, "preliminary")
REJECTED = ResultStatus(Action.CORRECTION, "rejected")
RETRACTED = ResultStatus(Action.RETRACTION, "retracted")


class Concept(NamedTuple):
    """A test, or a coded result."""

    key: str | None  # the first code, or else the wording
    code: Id | None  # the first code and its system
    aliases: str  # every code, alone and as system|code
    wording: str | None


def concept(codes: Sequence[Id], wording: str | None) -> Concept:
    aliases = []
    for code, system, _ in codes:
        aliases += [code, f"{system}|{code}"] if system else [code]
    first = codes[0] if codes else None
    return Concept(first.value if first else wording, first, ALIAS_SEPARATOR.join(aliases), wording)


ObservedValue: TypeAlias = float | str | bool | Concept | None
# The test, value, sign and unit, and why they cannot be read. A named tuple is slow to make.
ObservedResult: TypeAlias = tuple[Concept, ObservedValue, str | None, str | None, str | None]


@dataclass(slots=True)
class ResultRecord:
    """One statement about one observation, which has several results if it has components."""

    file: str
    row: int
    message: int  # the position of its message or resource in the whole input
    observation: Hashable  # shared by the records of one observation; None if it has only this one
    version: tuple[Any, ...]  # as the file writes it
    status: ResultStatus
    subject: Id | None
    encounter: Id | None
    time: str | None
    results: tuple[ObservedResult, ...]

    def mark_unreadable(self, problem: str) -> None:
        """Make the record refuse any study that uses it, if it stands and has a result."""
        self.results = tuple(unreadable(result[0], problem) for result in self.results)


def no_result(reason: str) -> str:
    """The cell that stands in place of a value."""
    return f"{NO_RESULT}: {reason}"


def unreadable(test: Concept, problem: str) -> ObservedResult:
    return test, no_result("unreadable"), None, None, problem
