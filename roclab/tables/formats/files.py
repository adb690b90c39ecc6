"""Tells a file's format by its content, whatever it is called, and hands it to its reader."""

import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

import charset_normalizer

from roclab.errors import Fault, InputError
from roclab.garbage import collection_paused
from roclab.limits import Limits
from roclab.tables.formats import json_text
from roclab.tables.formats.clinical import hl7
from roclab.tables.formats.clinical.fhir import is_fhir, read_fhir_files
from roclab.tables.formats.delimited import read_delimited
from roclab.tables.formats.json_data import read_json
from roclab.tables.formats.parquet import read_parquet
from roclab.tables.formats.size import most_object_cells
from roclab.tables.formats.statistics_files import kind_of, read_statistics_file
from roclab.tables.formats.workbooks import loading
from roclab.tables.formats.workbooks.reader import read_workbook
from roclab.tables.options import FileOptions
from roclab.tables.sheet import Sheet
from roclab.tables.spelling import quoted

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_CHARACTER_SETS = re.compile("punycode|idna|escape", re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table|bundle)", re.IGNORECASE)
_MOST_BINARY_FILES = 50  # in one table; each costs an archive's scan or a child process


@collection_paused()
def read_files(
    files: Sequence[tuple[str, bytes]],
    options: FileOptions,
    wanted: Collection[str],
    limits: Limits,
    pointer: str,
) -> list[Sheet]:
    """A sheet for each named file, or one for all if they are FHIR or HL7.

    `wanted`, the columns that will be read, helps to find a workbook's sheet and a table's header.
    """
    reader = _Reader(options, wanted, limits, pointer, len(files))
    for name, content in files:
        with _naming(name if len(files) > 1 else None):
            reader.add(name, content)
    return reader.sheets()


def read_value(data: object, limits: Limits, pointer: str, wanted: Collection[str] = ()) -> Sheet:
    """Read parsed JSON: columns, rows, or FHIR resources."""
    if not is_fhir(data):
        return read_json(data, wanted, limits, pointer)
    return read_fhir_files([("", _resources(data))], limits, pointer)


class _Reader:
    """Reads the files of one table. The limits hold for all of them together."""

    def __init__(
        self,
        options: FileOptions,
        wanted: Collection[str],
        limits: Limits,
        pointer: str,
        files: int,
    ) -> None:
        self._options, self._wanted, self._limits, self._pointer = options, wanted, limits, pointer
        self._file_count = files
        self._tables: list[Sheet] = []
        self._hl7: list[tuple[str, str]] = []
        self._fhir: list[tuple[str, Iterator[tuple[int | None, object]]]] = []
        self._unzipped_bytes = self._parsed_bytes = self._cells = self._object_cells = 0

    def add(self, name: str, content: bytes) -> None:
        if content.startswith(b"\x1f\x8b"):
            content = self._gunzip(content)
        if sheet := self._read_binary(content) or self._read_text(name, content):
            self._tables.append(sheet)
            self._cells += len(sheet.rows) * len(sheet.names)
            self._limits.require("cells", self._cells, pointer=self._pointer)
        if sum(map(bool, (self._tables, self._hl7, self._fhir))) > 1:
            message = "The files of one table must be all FHIR, all HL7, or all plain tables."
            raise InputError("unsupported_format", Fault(message, self._pointer))

    def sheets(self) -> list[Sheet]:
        if self._hl7:
            return [hl7.read_hl7_files(self._hl7, self._limits, self._pointer)]
        if self._fhir:
            return [read_fhir_files(self._fhir, self._limits, self._pointer)]
        return self._tables

    def _gunzip(self, content: bytes) -> bytes:
        """Gzip files may unpack to as much as could have been sent without them."""
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(self._limits.body_bytes + 1)
        except (OSError, zlib.error, EOFError):
            fault = Fault("The gzip file is damaged.", self._pointer)
            raise InputError("unreadable_file", fault) from None
        self._unzipped_bytes += len(content)
        self._limits.require("body_bytes", self._unzipped_bytes, pointer=self._pointer)
        return content

    def _read_binary(self, content: bytes) -> Sheet | None:
        options, limits, pointer = self._options, self._limits, self._pointer
        if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or b"\0" in content[:100]):
            share = replace(limits, inflated_bytes=limits.inflated_bytes // self._file_count)
            return read_parquet(content, share, pointer)
        kind = kind_of(content)
        if not (kind or content.startswith(loading.SIGNATURES)):
            return None
        if self._file_count <= _MOST_BINARY_FILES:
            sheet = (
                read_statistics_file(content, kind, options.encoding, limits, pointer)
                if kind
                else read_workbook(content, options, self._wanted, limits, pointer)
            )
            self._object_cells += len(sheet.rows) * len(sheet.names)
            if self._object_cells <= most_object_cells(limits):
                return sheet
        message = (
            f"A table may be made of {_MOST_BINARY_FILES} files of this kind, with "
            f"{most_object_cells(limits):,} cells in all. Save them as CSV."
        )
        raise InputError("limit_exceeded", Fault(message, pointer))

    def _read_text(self, name: str, content: bytes) -> Sheet | None:
        """None for FHIR and HL7, which are kept until all their files are there."""
        limits, pointer = self._limits, self._pointer
        if content.startswith(b"%PDF-"):
            raise _unsupported("a PDF", pointer)
        text = _decode(content, self._options.encoding, pointer)
        if _MARKUP.match(text):
            raise _unsupported("XML or HTML", pointer)
        if hl7.HEADER.match(text):
            self._hl7.append((name, text))
            return None
        if not json_text.is_json(text):
            return read_delimited(text, self._options, self._wanted, limits, pointer)

        self._parsed_bytes += json_text.parsed_bytes(text)
        limits.require("inflated_bytes", self._parsed_bytes, pointer=pointer)
        values = json_text.parse(text, pointer)
        line, first = next(values)
        if is_fhir(first):
            rest = _named_faults(values, name if self._file_count > 1 else None)
            resources = _resources(first) if line is None else chain([(line, first)], rest)
            self._fhir.append((name, resources))
            return None
        data = first if line is None else [first, *(value for _, value in values)]
        return read_json(data, self._wanted, limits, pointer)


def _resources(data: object) -> Iterator[tuple[int | None, object]]:
    return enumerate(data, 1) if isinstance(data, list) else iter([(None, data)])


def _named_faults(
    values: Iterator[tuple[int | None, object]], file: str | None
) -> Iterator[tuple[int | None, object]]:
    with _naming(file):
        yield from values


@contextmanager
def _naming(file: str | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if file is None:
            raise
        prefix = f"In {quoted(file)}: "
        error.faults = tuple(replace(one, message=prefix + one.message) for one in error.faults)
        raise


def _decode(content: bytes, encoding: str | None, pointer: str) -> str:
    if encoding is not None:
        text = _decode_as(content, encoding, pointer)
    else:
        # With no sample to judge by, valid UTF-8 wins. Given one, "âˆ’1.5" may outrank "−1.5".
        best = charset_normalizer.from_bytes(
            content, cp_isolation=_ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False
        ).best()
        if best is None:
            raise _unsupported(
                'not text in UTF-8, UTF-16 or Windows-1252: name its "encoding"', pointer
            )
        text = str(best)
    text = text.replace("\ufeff", "")  # each of several joined files has its own
    if (nul := text.find("\0")) >= 0:
        message = 'This line has a NUL character. Remove it, or name the file\'s "encoding".'
        row = text.count("\n", 0, nul) + 1
        raise InputError("unreadable_file", Fault(message, pointer, row=row))
    return text


def _decode_as(content: bytes, encoding: str, pointer: str) -> str:
    try:
        if _NOT_CHARACTER_SETS.search(encoding):
            raise LookupError
        text = content.decode(encoding)
        text.encode()  # UTF-7 can give half a character
    except UnicodeError as error:
        row = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        fault = Fault(
            f'This line is not text in the "encoding" {quoted(encoding)}.', pointer, row=row
        )
        raise InputError("unreadable_file", fault) from None
    except (LookupError, ValueError):
        message = (
            f'{quoted(encoding)} is no character set. Write one such as "cp1251" or "gb18030".'
        )
        fault = Fault(message, pointer.removesuffix("/file") + "/encoding")
        raise InputError("invalid_spec", fault) from None
    return text


def _unsupported(what: str, pointer: str) -> InputError:
    message = (
        f"This file is {what}. Send CSV, TSV, a workbook, Parquet, JSON, an SPSS, Stata or SAS "
        "file, FHIR JSON or HL7 v2."
    )
    return InputError("unsupported_format", Fault(message, pointer))
