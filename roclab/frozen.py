"""Changing a frozen result."""

from typing import Any, TypeVar

Frozen = TypeVar("Frozen")


def amended(original: Frozen, /, **changes: Any) -> Frozen:
    """`dataclasses.replace` at a tenth of its cost, for one that neither checks nor caches.

    Each part amends the result in turn, and a study may have thousands of curves and pairs.
    """
    copy = object.__new__(type(original))
    members = vars(original) | changes
    if len(members) > len(vars(original)):
        raise TypeError(f"{type(original).__name__} lacks {changes.keys() - vars(original).keys()}")
    object.__setattr__(copy, "__dict__", members)
    return copy
