"""A column's cells as they arrived, available as codes, as texts, or as numbers and texts.

Cells are a list of Python values (JSON, workbooks, SPSS) or an Arrow array (text files, Parquet).
No other module needs to know which.
"""

import math
import struct
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from roclab.arrays import FloatArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.spelling import number_text

Texts: TypeAlias = Any  # an Arrow array of strings; pyarrow has no type annotations
Cells: TypeAlias = Any  # a list, or an Arrow array

NO_ROWS: IntArray = np.empty(0, np.int64)
_DOUBLE = np.dtype(np.float64)
_NUMBER, _EMPTY, _OTHER = range(3)
_KINDS = defaultdict(lambda: _OTHER, {float: _NUMBER, int: _NUMBER, type(None): _EMPTY})


class Encoded(NamedTuple):
    """Each cell as an index into the distinct values. An empty cell's value is None."""

    codes: IntArray
    values: list[Any]


class NumbersAndTexts(NamedTuple):
    """The cells that came as numbers (NaN elsewhere), and those that came as anything else."""

    numbers: FloatArray
    text_rows: IntArray
    texts: Texts


@dataclass(frozen=True)
class Column:
    """A column's cells, with the name, row numbers and pointer that locate a fault in them."""

    name: str
    cells: Cells
    rows: range | IntArray
    pointer: str
    value_labels: Mapping[str, str] = field(default_factory=dict)  # by code, as SPSS has them
    keeps_text: bool = False  # a data frame's text "1" stays text, although it is an Arrow array

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def is_typed(self) -> bool:
        """Whether the format tells the text "1" from the number 1."""
        return isinstance(self.cells, list)

    def take(self, indices: IntArray) -> "Column":
        rows = self.rows
        numbers = rows.start + indices if isinstance(rows, range) else rows[indices]
        return replace(self, cells=take(self.cells, indices), rows=numbers)

    def with_text(self, indices: IntArray, text: str) -> "Column":
        """A copy with this text in these cells."""
        is_chosen = np.zeros(len(self), bool)
        is_chosen[indices] = True
        if not self.is_typed and pa.types.is_string(self.cells.type):
            return replace(self, cells=pc.if_else(is_chosen, text, self.cells))
        cells = self.cells if self.is_typed else self.cells.to_pylist()
        pairs = zip(is_chosen.tolist(), cells, strict=True)
        return replace(self, cells=[text if chosen else cell for chosen, cell in pairs])

    def cell(self, index: int) -> Any:
        return self.cells[index] if self.is_typed else self.cells[index].as_py()

    def label_of(self, cell: Any) -> Any:
        """The value label of a cell, or the cell itself if it has none."""
        if not self.value_labels:
            return cell
        return self.value_labels.get((cell_text(cell) or "").strip(), cell)

    def error(
        self, code: str, indices: Iterable[int] | IntArray, message: str | Callable[[int], str]
    ) -> InputError:
        """An error with a fault for each of these cells, up to the usual number of faults."""
        return InputError(
            code,
            (
                Fault(
                    message if isinstance(message, str) else message(index),
                    self.pointer,
                    self.name,
                    int(self.rows[index]),
                )
                for index in map(int, indices)
            ),
        )

    def encode(self) -> Encoded:
        if not self.is_typed:
            return encode_array(self.cells)
        try:
            encoded = _encode_list(self.cells)
        except TypeError:
            raise self._unreadable() from None
        if not all(map(_is_readable, encoded.values)):
            raise self._unreadable()
        return encoded

    def texts(self) -> Texts:
        """Every cell as text, the number 7.0 as "7"."""
        if not self.is_typed:
            return self.cells if pa.types.is_string(self.cells.type) else _as_texts(self.cells)
        with suppress(TypeError, OverflowError):
            if self.cells and type(self.cells[0]) is int:
                return pa.array(np.frombuffer(array("q", self.cells), np.int64)).cast(pa.string())
        with suppress(pa.ArrowException, UnicodeEncodeError):
            return pa.array(self.cells, pa.string())
        codes, values = self.encode()
        return pa.array(map(cell_text, values), pa.string(), size=len(values)).take(codes)

    def split(self) -> NumbersAndTexts:
        if self.is_typed:
            numbers, others = _split_list(self.cells)
        elif pa.types.is_floating(self.cells.type) or pa.types.is_integer(self.cells.type):
            numbers = self.cells.to_numpy(zero_copy_only=False).astype(np.float64)
            others = NO_ROWS
        else:
            return NumbersAndTexts(np.full(len(self), np.nan), np.arange(len(self)), self.texts())
        if not len(others):
            return NumbersAndTexts(numbers, NO_ROWS, None)
        numbers[others] = np.nan
        return NumbersAndTexts(
            numbers, others, (self if len(others) == len(self) else self.take(others)).texts()
        )

    def _unreadable(self) -> InputError:
        return self.error(
            "invalid_cell",
            (index for index, cell in enumerate(self.cells) if not _is_readable(cell)),
            "A cell must be a number, valid Unicode text, true, false or null.",
        )


def take(cells: Cells, indices: IntArray) -> Cells:
    if isinstance(cells, list):
        return list(map(cells.__getitem__, indices.tolist()))
    return cells.take(indices)


def is_doubles(cells: object) -> bool:
    """Whether this is a column of NumPy's, which becomes Arrow's only when it is read alone."""
    return type(cells) is np.ndarray and cells.ndim == 1 and cells.dtype == _DOUBLE


def plain_array(part: Any) -> Any:
    """An Arrow array of any flat type as doubles, integers, booleans or text."""
    if part.type == pa.uuid():
        return pa.array([None if id is None else str(id) for id in part.to_pylist()], pa.string())
    part = getattr(part, "storage", part)
    kind = part.type
    if kind == pa.float64() or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return part
    if pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and kind.scale > 0):
        # By way of its decimal text, so that a single-precision 0.1 equals the cutoff 0.1.
        return part.cast(pa.string()).cast(pa.float64())
    if pa.types.is_timestamp(kind):
        part = part.cast(pa.timestamp(kind.unit, "UTC" if kind.tz else None))
    return part.cast(pa.string())


def encode_array(cells: Any) -> Encoded:
    if (pa.types.is_integer(cells.type) or cells.type == pa.bool_()) and not cells.null_count:
        numbers = cells.to_numpy(zero_copy_only=False)
        if len(numbers) and (numbers.min(), numbers.max()) == (0, 1):  # these need no hashing
            values = [False, True] if numbers.dtype == bool else [0, 1]
            return Encoded(numbers.astype(np.int64), values)
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    return Encoded(encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist())


def text_offsets(texts: Texts) -> NDArray[np.int32]:
    """Where in the array's memory each text starts, and the last one ends."""
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)


def text_bytes(texts: Texts) -> bytes:
    """All the texts joined, for a quick test of whether a character occurs in any."""
    data = texts.buffers()[2]
    if not len(texts) or data is None:
        return b""
    offsets = text_offsets(texts)
    return bytes(memoryview(data)[offsets[0] : offsets[-1]])


def cell_text(cell: Any) -> str | None:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return number_text(cell)
    return None if cell is None else str(cell)


def _as_texts(cells: Any) -> Texts:
    if pa.types.is_floating(cells.type):  # Arrow would write the id 1e15 with an exponent
        return pa.array(map(cell_text, cells.to_pylist()), pa.string(), size=len(cells))
    return cells.cast(pa.string())


def _is_readable(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.isascii() or cell.encode(errors="ignore").decode() == cell
    return cell is None or isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 1e308)


def _encode_list(cells: list[Any]) -> Encoded:
    if cells and isinstance(cells[0], int):
        with suppress(TypeError, ValueError):  # 0 and 1, the commonest labels, need no hashing
            small = np.frombuffer(bytearray(cells), np.uint8).astype(np.int64)
            found = np.bincount(small).nonzero()[0].tolist()
            if found[-1] == len(found) - 1:
                is_boolean = isinstance(cells[0], bool) and len(found) <= 2
                return Encoded(small, list(map(bool, found)) if is_boolean else found)
    index: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.frombuffer(bytearray(map(index.__getitem__, cells)), np.uint8).astype(np.int64)
    except ValueError:  # more than 256 distinct values
        codes = np.fromiter(map(index.__getitem__, cells), np.int64, len(cells))
    return Encoded(codes, list(index))


def doubles(cells: Sequence[Any]) -> FloatArray:
    """Twice as fast as NumPy's own conversion, and it refuses text."""
    return np.frombuffer(struct.Struct(f"{len(cells)}d").pack(*cells)).copy()


def _split_list(cells: list[Any]) -> tuple[FloatArray, IntArray]:
    with suppress(struct.error, OverflowError):
        numbers = doubles(cells)
        # struct takes true and false for 1 and 0.
        suspects = ((numbers == 0) | (numbers == 1)).nonzero()[0]
        suspected = take(cells, suspects) if len(suspects) * 4 < len(cells) else cells
        if bool not in set(map(type, suspected)):
            return numbers, NO_ROWS
    kinds = np.frombuffer(bytearray(map(_KINDS.__getitem__, map(type, cells))), np.uint8)
    only_numbers = cells.copy()
    for index in np.flatnonzero(kinds != _NUMBER).tolist():
        only_numbers[index] = math.nan
    try:
        numbers = doubles(only_numbers)
    except (struct.error, OverflowError):  # an integer past the largest double
        numbers = doubles([math.inf if abs(cell) > 1e308 else cell for cell in only_numbers])
        return numbers, np.flatnonzero((kinds == _OTHER) | np.isinf(numbers))
    return numbers, np.flatnonzero(kinds == _OTHER)
