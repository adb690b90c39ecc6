"""How much memory a request needs, and its way to ask for more."""

import codecs
import gzip
import io
import zipfile
from contextlib import suppress

import pyarrow.parquet

from roclab_service.http.context import SMALL_BYTES, current, request_state

FILE_GROWTH = 8  # the memory that reading a text file takes, over its size
BINARY_GROWTH = 1000  # the same for formats such as SPSS's, which may be compressed inside
CELL_BYTES = 32
ZIP, PARQUET, GZIP = b"PK", b"PAR1", b"\x1f\x8b"
UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class NeedsRoomError(Exception):
    """The request must start again, in a turn with as many bytes as the argument says."""


def require_room(needed: float, *, is_slow: bool = False) -> None:
    """Go on only in a turn with so much memory, and with slow work only in a large turn."""
    room, needed = request_state().room, max(needed, SMALL_BYTES + 1 if is_slow else 0)
    if needed > room and room <= max(current().working.size, SMALL_BYTES):
        raise NeedsRoomError(max(needed, 2 * room))  # doubling keeps the new starts few


def memory_to_read(file: bytes) -> int:
    """An estimate for one file. A packed file that does not show its size is taken at the worst."""
    worst = current().working.size
    if not file.startswith((ZIP, PARQUET, GZIP)):
        is_binary = b"\0" in file[:1024] and not file.startswith(UTF_16)
        return min(BINARY_GROWTH * len(file), worst) if is_binary else FILE_GROWTH * len(file)
    require_room(FILE_GROWTH * len(file), is_slow=True)
    with suppress(Exception):  # the file's reader will say what is wrong with it
        if file.startswith(ZIP):
            members = zipfile.ZipFile(io.BytesIO(file)).infolist()
            return FILE_GROWTH * sum(member.file_size for member in members)
        if file.startswith(PARQUET):
            shape = pyarrow.parquet.read_metadata(io.BytesIO(file))
            return int(CELL_BYTES * shape.num_rows * shape.num_columns)
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(file))
        start = unpacked.read(4 * SMALL_BYTES)
        if not unpacked.read(1) and not start.startswith((ZIP, PARQUET, GZIP)):
            return memory_to_read(start)
    return worst
