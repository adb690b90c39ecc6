"""The zip archive in which .xlsx, .xlsb and .ods workbooks are packed."""

import copy
import io
import zipfile
from collections.abc import Iterator
from xml.parsers import expat

from roclab.limits import Limits

_STEP_BYTES = 2**22


class Archive:
    """Its members, by their names in lower case. None unpacks to more than it declares."""

    def __init__(self, content: bytes, limits: Limits, pointer: str) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self.size = sum(member.file_size for member in self._zip.infolist())
        limits.require("workbook_bytes", self.size, pointer=pointer)
        self.members = {
            member.filename.lower().replace("\\", "/"): member for member in self._zip.infolist()
        }
        if len(self.members) < len(self._zip.infolist()):
            raise zipfile.BadZipFile

    def pieces(self, name: str) -> Iterator[bytes]:
        """A member's bytes, or none if it is absent."""
        if (member := self.members.get(name)) is None:
            return
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile
        # zipfile would stop at the declared size without a word, but calamine would read on.
        unbounded = copy.copy(member)
        unbounded.file_size = 2**62
        size = 0
        with self._zip.open(unbounded) as stream:
            while piece := stream.read(_STEP_BYTES):
                if (size := size + len(piece)) > member.file_size:
                    raise zipfile.BadZipFile
                yield piece

    def read(self, name: str) -> bytes:
        return b"".join(self.pieces(name))

    def elements(self, name: str) -> Iterator[tuple[str, dict[str, str]]]:
        """An XML member's elements in order, with their attributes. Names have no prefix."""
        found: list[tuple[str, dict[str, str]]] = []
        parser = expat.ParserCreate()
        parser.StartElementHandler = lambda tag, attributes: found.append((tag, attributes))
        for piece in self.pieces(name):
            parser.Parse(piece)
            for tag, attributes in found:
                yield _local(tag), {_local(key): value for key, value in attributes.items()}
            found.clear()

    def sheet_paths(self, relationships: str) -> dict[str, str]:
        """The members that an Excel workbook refers to, by the ids of the references."""
        return {
            link["Id"]: "xl/" + link["Target"].lower().lstrip("/").removeprefix("xl/")
            for tag, link in self.elements(relationships)
            if tag == "Relationship"
        }


def _local(name: str) -> str:
    return name.rpartition(":")[2]
