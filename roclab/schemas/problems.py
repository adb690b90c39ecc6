"""The one shape that every error takes: RFC 9457 problem details."""

from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, Self

from roclab.errors import Fault, InputError


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What went wrong, as RFC 9457 problem details."""

    type: Annotated[str, "Always `about:blank`; `code` tells problems apart."] = "about:blank"
    title: Annotated[str, "The name of the HTTP status."]
    status: Annotated[int, "The HTTP status."]
    code: Annotated[str, "A stable word for programs to act on, such as `invalid_spec`."]
    detail: Annotated[str, "What is wrong, in plain words."]
    errors: Annotated[tuple[Fault, ...], "Each fault in the input and where it is, up to 50."] = ()

    @classmethod
    def of(cls, status: int, code: str, detail: str, faults: Sequence[Fault] = ()) -> Self:
        title = HTTPStatus(status).phrase
        return cls(title=title, status=status, code=code, detail=detail, errors=tuple(faults))

    @classmethod
    def of_input(cls, error: InputError) -> Self:
        return cls.of(422, error.code, str(error), error.faults)
