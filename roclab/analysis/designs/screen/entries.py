"""A screen's entries, which are kept as columns until someone reads them one by one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from roclab.garbage import collection_paused
from roclab.stats.curve.screen import Screen
from roclab.stats.estimates import Interval
from roclab.tables import Label

COLUMN_TYPES = {
    **dict.fromkeys(("marker", "group", "sample"), object),
    **dict.fromkeys(("positive", "negative"), int),
    **dict.fromkeys(("auc", "se", "lower", "upper"), float),
    "method": object,
    **dict.fromkeys(("p_value", "q_value", "rank"), float),
}

Columns = dict[str, np.ndarray]


# These two are not frozen, since that would make a screen's many entries slow to build.
@dataclass
class ScreenedAuc:
    """As a curve's `auc` has them. With one case in a class only the estimate is given."""

    estimate: Annotated[float, "The chance that a positive case outranks a negative one."]
    se: Annotated[float | None, "DeLong's standard error."]
    ci: Annotated[Interval | None, "Not adjusted for the number of markers."]
    method: Annotated[Literal["delong", "jeffreys"] | None, "That of the interval."]
    p_value: Annotated[float | None, "Mann and Whitney's, two-sided and not adjusted."]


@dataclass
class ScreenedMarker:
    """One column of a screen, in one group."""

    marker: Annotated[str, "The column."]
    group: Annotated[Label | None, "Its label in the spec's `group` column."]
    sample: Annotated[str | None, "Its sample's name, with `samples`."]
    positive: Annotated[int, "Cases with the condition that have a result."]
    negative: Annotated[int, "Cases without it that have a result."]
    auc: Annotated[ScreenedAuc | None, "Null if a class has no result."]
    q_value: Annotated[float | None, "Benjamini and Hochberg's, over the markers of its group."]
    rank: Annotated[int | None, "From 1, for the least p-value in its group."]


class ScreenedMarkers(Sequence[ScreenedMarker]):
    """Made from either its entries or its columns. The other form is made when it is first read."""

    def __init__(self, given: Sequence[ScreenedMarker] | Columns) -> None:
        vars(self)["_columns" if isinstance(given, dict) else "_entries"] = given

    @property
    def columns(self) -> Columns:
        """An array for each figure, with NaN or None where an entry has null. They are copies."""
        return {name: column.copy() for name, column in self._columns.items()}

    def tolist(self) -> Sequence[ScreenedMarker]:
        """As an array has it, which is how `to_json` asks."""
        return self._entries

    def __len__(self) -> int:
        return len(self._columns["marker"] if "_columns" in vars(self) else self._entries)

    def __getitem__(self, place: Any) -> Any:
        return self._entries[place]

    def __iter__(self) -> Iterator[ScreenedMarker]:
        return iter(self._entries)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} screened markers>"

    @cached_property
    def _columns(self) -> Columns:
        return _typed(list(zip(*map(_row, self), strict=True)))

    @cached_property
    @collection_paused()
    def _entries(self) -> Sequence[ScreenedMarker]:
        *about, auc, se, lower, upper, method, p, q, _ = (
            column.tolist() for column in self._columns.values()
        )
        aucs = map(ScreenedAuc, auc, se, zip(lower, upper, strict=True), method, p)
        ranks = np.nan_to_num(self._columns["rank"]).astype(int).tolist()
        entries = list(map(ScreenedMarker, *about, aucs, q, ranks))
        for place in np.flatnonzero(np.isnan(self._columns["rank"])).tolist():
            alone = (
                None if math.isnan(auc[place]) else ScreenedAuc(auc[place], None, None, None, None)
            )
            entries[place] = replace(entries[place], auc=alone, q_value=None, rank=None)
        return tuple(entries)


def columns_of(
    found: Screen, names: Sequence[str], group: Label | None, sample: str | None
) -> Columns:
    is_tested, ranks = ~np.isnan(found.p_value), np.empty(len(names))
    ranks[np.lexsort((-np.abs(found.auc - 0.5), found.p_value))] = np.arange(1, len(names) + 1)
    methods = np.array([None, "jeffreys", "delong"])[is_tested * (1 + (found.is_symmetric > 0))]
    lower, upper, ranks = np.where(is_tested, (found.lower, found.upper, ranks), np.nan)
    labels = (np.full(len(names), np.array(label, object)) for label in (group, sample))
    about = np.fromiter(names, object), *labels, found.positives, found.negatives
    return _typed(
        [*about, found.auc, found.se, lower, upper, methods, found.p_value, found.q_value, ranks]
    )


def _typed(values: Sequence[Any]) -> Columns:
    named = zip(COLUMN_TYPES.items(), values, strict=True)
    return {name: np.asarray(column, kind) for (name, kind), column in named}


def _row(entry: ScreenedMarker) -> tuple[Any, ...]:
    auc = entry.auc or ScreenedAuc(math.nan, None, None, None, None)
    about = entry.marker, entry.group, entry.sample, entry.positive, entry.negative
    figures = auc.estimate, auc.se, *(auc.ci or (None, None)), auc.method, auc.p_value
    return *about, *figures, entry.q_value, entry.rank
