"""Parquet. A column is unpacked only when it is asked for, and counted against the limit."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import accumulate, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.column import Cells, plain_array
from roclab.tables.formats.size import require_size
from roclab.tables.sheet import TOP_ROWS, Sheet

_BATCH_ROWS = 2**17
_WIDEST_FIXED = 32  # bytes: a 256-bit decimal


def read_parquet(content: bytes, limits: Limits, pointer: str) -> Sheet:
    with _refusing_damage(pointer):
        file = _File(content, limits, pointer)
    return Sheet(
        "parquet", file.names, cache(file.fetch), range(1, file.row_count + 1), peek=file.peek
    )


@contextmanager
def _refusing_damage(pointer: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        message = "The Parquet file is damaged, encrypted or cut short."
        raise InputError("unreadable_file", Fault(message, pointer)) from None


class _File:
    def __init__(self, content: bytes, limits: Limits, pointer: str) -> None:
        self._content, self._limits, self._pointer = content, limits, pointer
        self._unpacked = 0
        self._reader = cache(self._open)  # opening takes as long as the file has columns
        file = pq.ParquetFile(pa.BufferReader(content))
        self._metadata = file.metadata
        self.names: list[str] = file.schema_arrow.names
        self.row_count: int = file.metadata.num_rows
        require_size(self.row_count, file.metadata.num_columns, limits, pointer)
        self._groups = list(map(file.metadata.row_group, range(file.metadata.num_row_groups)))
        declared = sum(group.total_byte_size for group in self._groups)
        limits.require("inflated_bytes", declared, pointer=pointer)
        if self.row_count != sum(group.num_rows for group in self._groups) or self.row_count < 0:
            raise ValueError
        self._types = file.schema_arrow.types
        self._first_leaves = [0, *accumulate(map(_leaves, self._types))]

    def fetch(self, position: int) -> Cells:
        cells = self._read(position, _BATCH_ROWS, None)
        if len(cells) != self.row_count:
            with _refusing_damage(self._pointer):
                raise ValueError
        return cells

    def peek(self, position: int) -> Cells:
        kind = self._types[position]
        # Signs, units and statuses are text, so a number can stand in for any other column.
        return [0] if pa.types.is_primitive(kind) else self._read(position, TOP_ROWS, 1)

    def _read(self, position: int, batch_rows: int, batches: int | None) -> Cells:
        with _refusing_damage(self._pointer):
            kind = getattr(self._types[position], "storage_type", self._types[position])
            is_wide = pa.types.is_fixed_size_binary(kind) and kind.byte_width > _WIDEST_FIXED
            if not (pa.types.is_nested(kind) or is_wide):
                found = list(islice(self._parts(self._first_leaves[position], batch_rows), batches))
                with suppress(pa.ArrowInvalid):  # bytes that are not text
                    return pa.concat_arrays(
                        list(map(plain_array, found)) or [pa.array([], pa.string())]
                    )
            # Refused cell by cell, like a list in JSON, and only if the column is used.
            return [[]] * (batch_rows if batches else self.row_count)

    def _open(self, as_dictionary: bool) -> Any:
        leaves = list(range(self._metadata.num_columns)) if as_dictionary else []
        source = pa.BufferReader(self._content)
        return pq.ParquetFile(source, metadata=self._metadata, read_dictionary=leaves).reader

    def _parts(self, leaf: int, batch_rows: int) -> Iterator[Any]:
        """A column in batches. Repeated texts stay in their dictionary until they are measured."""
        chunks = [group.column(leaf) for group in self._groups]
        as_dictionary = True
        if any("DELTA" in encoding for chunk in chunks for encoding in chunk.encodings):
            # With shared prefixes, any one text may be as long as its whole chunk.
            longest = max(1, *(chunk.total_uncompressed_size for chunk in chunks))
            batch_rows = min(batch_rows, self._limits.inflated_bytes // longest + 1)
            as_dictionary = False
        reader = self._reader(as_dictionary)
        groups, rows = range(len(self._groups)), 0
        for batch in reader.iter_batches(batch_rows, groups, [leaf], use_threads=False):
            part = batch.column(0)
            part.validate(full=True)
            is_encoded = pa.types.is_dictionary(part.type)
            self._unpacked += part.nbytes + (_decoded_bytes(part) if is_encoded else 0)
            self._limits.require("inflated_bytes", self._unpacked, pointer=self._pointer)
            if (rows := rows + len(part)) > self.row_count:
                raise ValueError
            yield part.dictionary_decode() if is_encoded else part


def _leaves(kind: Any) -> int:
    """How many of the file's physical columns a field takes."""
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaves(kind.field(index).type) for index in range(kind.num_fields)) or 1


def _decoded_bytes(part: Any) -> int:
    if pa.types.is_primitive(part.dictionary.type):
        return 0
    return int(pc.sum(pc.binary_length(part.dictionary).take(part.indices)).as_py() or 0)
