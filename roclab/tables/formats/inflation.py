"""Measures what a compressed file unpacks to, before anything is built from it."""

import copy
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator

import numpy as np

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats.extent import Extent

_STEP_BYTES = 2**22
_SHARED_STRING = re.compile(rb"<(?:\w{1,20}:)?si[\s/>]")
_SHARED_CELL = re.compile(rb"""\bt\s*=\s*["']s["'][^<]{0,200}<[^>]{1,30}>\s*\+?0*(\d{1,9})""")


def gunzip(content: bytes, limits: Limits, pointer: str) -> bytes:
    """A gzip file may unpack to as much as could have been sent without it."""
    try:
        inflated = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.body_bytes + 1)
    except (OSError, zlib.error, EOFError):
        raise InputError("unreadable_file", Fault("The gzip file is damaged.", pointer)) from None
    limits.require("body_bytes", len(inflated), pointer=pointer)
    return inflated


def require_modest_workbook(archive: zipfile.ZipFile, limits: Limits, pointer: str) -> None:
    """Refuse a workbook that unpacks past the limit, whatever sizes it declares."""
    members = archive.infolist()
    limits.require("inflated_bytes", sum(member.file_size for member in members), pointer=pointer)
    # Each cell gets its own copy of a shared string, so a long one counts each time it is used.
    strings = b"".join(
        piece
        for member in members
        if member.filename.lower().endswith("sharedstrings.xml")
        for piece in _pieces(archive, member)
    )
    starts = [found.start() for found in _SHARED_STRING.finditer(strings)]
    lengths = np.append(np.diff([*starts, len(strings)]), 0)
    most_cells = sum(member.file_size for member in members) // len('<c t="s"><v>0</v></c>')
    may_be_bomb = int(lengths.max()) * most_cells > limits.inflated_bytes
    total = 0
    for member in members:
        extent = Extent()
        for piece in _pieces(archive, member):
            extent.read(piece)
            total += len(piece)
            if may_be_bomb:
                used = np.array(list(map(int, _SHARED_CELL.findall(piece))), np.int64)
                total += int(lengths[np.minimum(used, len(starts))].sum())
            limits.require("inflated_bytes", total, pointer=pointer)
        extent.require_compact(limits, pointer)


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A member's bytes. zipfile stops at the declared size, but the workbook reader would not."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    unbounded = copy.copy(member)
    unbounded.file_size = 2**62
    size = 0
    with archive.open(unbounded) as stream:
        while piece := stream.read(_STEP_BYTES):
            if (size := size + len(piece)) > member.file_size:
                raise zipfile.BadZipFile
            yield piece
