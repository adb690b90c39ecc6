"""From a spec's options to its table."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.filters import apply_where
from roclab.tables.formats.files import read_files, read_value
from roclab.tables.long.table import LongTable
from roclab.tables.options import FileOptions, JsonData, Long, Source, TableOptions
from roclab.tables.sheet import LONG_FORMATS, Sheet
from roclab.tables.spelling import listed, quoted
from roclab.tables.stack import PER_FILE, locating, stack
from roclab.tables.stored import unpack_description, unpack_sheet
from roclab.tables.table import Table, WideTable

FILE_PART, OUTCOMES_PART = "file", "outcomes"

_NO_OPTIONS, _DEFAULT_LIMITS = TableOptions(), Limits()


@dataclass(frozen=True)
class Upload:
    """A file part of a multipart request."""

    filename: str
    content: bytes


@dataclass
class Sources:
    """The files and datasets that one request can draw on."""

    uploads: Mapping[str, Upload | Sequence[Upload]]  # several files in a part are one table
    find_dataset: Callable[[str], bytes | None]
    limits: Limits
    filenames: list[str] = field(default_factory=list)  # of the tables that have several files
    _used: set[str] = field(default_factory=set)
    _cells: int = 0

    def table(self, options: TableOptions, columns: Collection[str], pointer: str) -> Table:
        """`columns`, those that the analysis reads, help to find a file's sheet and header.

        The first of them is the outcome's.
        """
        layout, outcome = options.long, list(columns)[:1]
        named = (layout.subject, layout.test, layout.value) if layout else ()
        wanted = set(filter(None, named if layout and layout.test else (*named, *columns)))
        sheets = [self.sheet(options, wanted, pointer)]
        if sheets[0].format in LONG_FORMATS:
            layout = _built_in_layout(layout or Long())
        if layout and (second := layout.outcomes):
            wanted = {second.subject or layout.subject or "", *outcome}
            sheets.append(self.sheet(second, wanted, f"{pointer}/long/outcomes", OUTCOMES_PART))
        tables = [WideTable(sheet, options, self.filenames, *outcome) for sheet in sheets]
        with locating(self.filenames):
            if layout is None:
                return apply_where(tables, options, pointer)[0]
            return LongTable(tables, options, layout, pointer)

    def sheet(
        self, source: Source, wanted: Collection[str], pointer: str, usual_part: str = FILE_PART
    ) -> Sheet:
        """The one table that a source names: inline, stored or uploaded."""
        if sum(place is not None for place in (source.data, source.dataset, source.file)) > 1:
            fault = Fault('Give only one of "data", "dataset" and "file".', pointer)
            raise InputError("invalid_spec", fault)
        if source.data is not None:
            _refuse_file_options(source, pointer)
            sheet = read_value(source.data, self.limits, f"{pointer}/data", wanted)
        elif source.dataset is not None:
            _refuse_file_options(source, pointer)
            sheet = self._stored(source.dataset, f"{pointer}/dataset")
        else:
            files = self._uploaded(source.file, usual_part, pointer)
            sheet = self._read(files, source, wanted, f"{pointer}/file")
        if not len(sheet.rows):
            gone = "".join(f" Set aside as {one.reason}: {one.count}." for one in sheet.set_aside)
            raise InputError("empty_table", Fault(f"The table has no rows of data.{gone}", pointer))
        self._cells += len(sheet.rows) * len(sheet.names)  # samples may each name the same file
        self.limits.require("rows", len(sheet.rows), pointer=pointer)
        self.limits.require("cells", self._cells, pointer=pointer)
        return replace(sheet, decimal=source.decimal) if source.decimal else sheet

    def require_all_used(self) -> None:
        """Refuse files that nothing read, which would seem to have been analysed."""
        if unused := sorted(set(self.uploads) - self._used):
            message = (
                f'Nothing in the spec uses the part {listed(unused)}. Leave out "data" to analyse '
                f'the part "{FILE_PART}". Name another with "file", or as "outcomes" in "long".'
            )
            raise InputError("unused_file", Fault(message, ""))

    def _stored(self, dataset: str, pointer: str) -> Sheet:
        content = self.find_dataset(dataset)
        if content is None:
            message = (
                f"There is no dataset {quoted(dataset)}. It may have expired: upload it again."
            )
            raise InputError("unknown_dataset", Fault(message, pointer))
        sheet = unpack_sheet(content, pointer)
        if sheet.rows[0] < PER_FILE:
            return sheet
        return self._of_files(sheet, unpack_description(content)["files"])

    def _read(
        self, files: Sequence[Upload], source: Source, wanted: Collection[str], pointer: str
    ) -> Sheet:
        names = _distinct_names(files)
        contents = [(name, file.content) for name, file in zip(names, files, strict=True)]
        sheets = read_files(contents, source, wanted, self.limits, pointer)
        if len(files) == 1:
            return sheets[0]
        if sheets[0].format not in LONG_FORMATS:  # whose readers drop what was sent twice
            _refuse_copies(contents, sheets, pointer)
        return self._of_files(stack(sheets, names, pointer), names)

    def _of_files(self, sheet: Sheet, names: Sequence[str]) -> Sheet:
        rows = np.asarray(sheet.rows) + len(self.filenames) * PER_FILE
        self.filenames += names
        return replace(sheet, rows=rows)

    def _uploaded(self, stated: str | None, usual_part: str, pointer: str) -> Sequence[Upload]:
        part = usual_part if stated is None else stated
        if part not in self.uploads:
            found = f" The request has the parts {listed(self.uploads)}." if self.uploads else ""
            message = (
                f'Give "data", a "dataset" id, or a multipart part named {quoted(part)}.{found}'
            )
            key = "data" if stated is None else "file"
            raise InputError("invalid_spec", Fault(message, f"{pointer}/{key}"))
        self._used.add(part)
        files = self.uploads[part]
        return [files] if isinstance(files, Upload) else files


def _distinct_names(files: Sequence[Upload]) -> list[str]:
    """The files' names, or their places where those do not tell them apart."""
    names = [file.filename[-200:] for file in files]
    if all(names) and len(set(names)) == len(names):
        return names
    return [f"file {place}: {name}".removesuffix(": ") for place, name in enumerate(names, 1)]


def _refuse_copies(files: list[tuple[str, bytes]], sheets: list[Sheet], pointer: str) -> None:
    first_with: dict[bytes, str] = {}
    for (name, content), sheet in zip(files, sheets, strict=False):
        if len(sheet.rows) and (first := first_with.setdefault(content, name)) != name:
            message = f"{quoted(name)} is a copy of {quoted(first)}: its rows would count twice."
            raise InputError("mismatched_files", Fault(message, pointer))


def _built_in_layout(stated: Long) -> Long:
    """The columns that the FHIR and HL7 readers make, where the caller names no others."""
    keys = ("subject", "test", "value", "unit", "sign", "time")
    defaults: dict[str, Any] = {key: key for key in keys if getattr(stated, key) is None}
    return replace(stated, **defaults, status=stated.status or "")


def _refuse_file_options(source: Source, pointer: str) -> None:
    for key in (option.name for option in fields(FileOptions)):
        if getattr(source, key) is not None:
            message = "This applies to an uploaded file. For a dataset, give it with the upload."
            raise InputError("invalid_spec", Fault(message, f"{pointer}/{key}"))


def json_table(
    data: JsonData,
    options: TableOptions = _NO_OPTIONS,
    limits: Limits = _DEFAULT_LIMITS,
    pointer: str = "",
) -> Table:
    """The table of a JSON value, for callers that have no files or datasets."""
    return Sources({}, lambda _: None, limits).table(replace(options, data=data), (), pointer)
