"""How much memory a request needs, and its way to ask for more."""

import gzip
import io
import zipfile
from contextlib import suppress

import pyarrow.parquet

from roclab_service.http.context import SMALL_BYTES, current, request_state

FILE_GROWTH = 8  # the memory that reading a text file takes, over its size
CELL_BYTES = 32
ZIP, PARQUET, GZIP = b"PK", b"PAR1", b"\x1f\x8b"


class NeedsRoomError(Exception):
    """The request must start again, in a turn with as many bytes as the argument says."""


def require_room(needed: float = 0) -> None:
    """Go on only in a turn that has so much memory. With no amount, only in a large turn."""
    needed = min(needed or SMALL_BYTES + 1, max(current().working.size, SMALL_BYTES + 1))
    if needed > request_state().room:
        raise NeedsRoomError(int(needed) + 1)


def memory_to_read(file: bytes) -> int:
    """An estimate for one file. A packed file that is large or damaged is taken at the worst."""
    if not file.startswith((ZIP, PARQUET, GZIP)):
        return FILE_GROWTH * len(file)
    if len(file) <= SMALL_BYTES:
        with suppress(Exception):  # the file's reader will say what is wrong with it
            return SMALL_BYTES + _unpacked_memory(file)
    return current().working.size


def _unpacked_memory(file: bytes) -> int:
    if file.startswith(ZIP):
        members = zipfile.ZipFile(io.BytesIO(file)).infolist()
        return FILE_GROWTH * sum(member.file_size for member in members)
    if file.startswith(PARQUET):
        shape = pyarrow.parquet.read_metadata(io.BytesIO(file))
        return int(CELL_BYTES * shape.num_rows * shape.num_columns)
    unpacked = gzip.GzipFile(fileobj=io.BytesIO(file))
    start = unpacked.read(4 * SMALL_BYTES)
    return current().working.size if unpacked.read(1) else memory_to_read(start)
