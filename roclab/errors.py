"""Faults in what a caller sent, worded for the caller."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

MOST_FAULTS = 50


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong, where it is, and how to mend it."""

    message: Annotated[str, "What is wrong and how to mend it."]
    pointer: Annotated[str | None, "JSON pointer to the key of the request."] = None
    column: Annotated[str | None, "The column of the data."] = None
    row: Annotated[
        int | None, "From 1: the data row of JSON, or the line or sheet row of a file."
    ] = None


class InputError(Exception):
    """The input cannot be analysed as it stands.

    `str(error)` is the message for the caller. It may quote patient values, so it must never be
    logged. `repr(error)` and `error.args` hold only the code.

    Attributes:
        code: A stable word for programs to act on, such as "unknown_column".
        faults: Each thing that is wrong, with its `message`, `pointer`, `column` and `row`.
    """

    def __init__(self, code: str, faults: Fault | Iterable[Fault]) -> None:
        super().__init__(code)
        self.code = code
        self.faults = (faults,) if isinstance(faults, Fault) else tuple(islice(faults, MOST_FAULTS))

    @property
    def errors(self) -> tuple[Fault, ...]:
        """The faults, under the name that the message and the service's answer give them."""
        return self.faults

    def __str__(self) -> str:
        first, *others = self.faults
        place = f"{first.pointer}: " if first.pointer else ""
        more = f" ({len(others)} more in errors.)" if others else ""
        return f"{place}{first.message}{more}"

    def __reduce__(self) -> tuple[object, ...]:
        return InputError, (self.code, self.faults)


class FaultCollector:
    """Runs several checks and reports their faults together, under the first one's code."""

    def __init__(self) -> None:
        self._errors: list[InputError] = []

    def add(self, code: str, fault: Fault) -> None:
        self._errors.append(InputError(code, fault))

    def __enter__(self) -> None:
        """Collect the InputError that ends the block, if one does."""

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, InputError):
            self._errors.append(error)
        return isinstance(error, InputError)

    def raise_any(self) -> None:
        if self._errors:
            distinct = dict.fromkeys(fault for error in self._errors for fault in error.faults)
            raise InputError(self._errors[0].code, distinct)
