"""What a CSV file needs so that a spreadsheet shows its text as text."""

from typing import TypeVar

Value = TypeVar("Value")

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


def inert(value: Value) -> Value | str:
    """A spreadsheet would run such text as a formula; the apostrophe makes it text."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
