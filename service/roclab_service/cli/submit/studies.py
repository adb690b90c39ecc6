"""From the paths on the command line to named studies, and from those to a batch request."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson

from roclab_service.cli.submit.errors import BadArgumentsError, Json

TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".json", ".ndjson", ".hl7", ".gz", ".parquet"),
    *(".xlsx", ".xls", ".xlsb", ".ods", ".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"),
)
LOCK_FILE_STARTS = (".", "~$")  # hidden files, and what Excel keeps beside an open workbook
FOLDER_MARK = ".roclab-results"


@dataclass(frozen=True)
class StudyFile:
    name: str  # the path of its results, within their folder
    files: Mapping[str, Path]  # by the name that the service's messages give each
    size: int
    fingerprint: str  # of all that its results depend on


@dataclass(frozen=True)
class Recipe:
    """What all studies share. Without a spec, each file is a spec that holds its own data."""

    spec: Json | None
    outcomes: bytes | None
    reports: tuple[str, ...]

    def studies(self, files: Sequence[Path], root: Path) -> list[StudyFile]:
        """A study of each file."""
        studies = []
        for name, path in zip(_names(files, root), files, strict=True):
            if self.spec is None:
                read_spec(path)  # so that a wrong file stops the run before anything is sent
            studies.append(
                StudyFile(name, {"table": path}, path.stat().st_size, self._digest(path))
            )
        return studies

    def combined(self, files: Sequence[Path], root: Path) -> StudyFile:
        """One study of all the files, named after their folder."""
        if self.spec is None:
            raise BadArgumentsError("--combine needs --spec.")
        digests = "".join(map(self._digest, files))
        return StudyFile(
            _readable(Path(root.name)).name.lstrip(".") or "combined",
            {_readable(file.relative_to(root)).as_posix(): file for file in files},
            sum(file.stat().st_size for file in files),
            hashlib.sha256(digests.encode()).hexdigest(),
        )

    def parts(self, studies: Sequence[StudyFile]) -> list[tuple[str, tuple[str, bytes]]]:
        """The parts of a multipart batch, each with a filename. A study's id is its position."""
        parts = [] if self.outcomes is None else [("outcomes", ("outcomes", self.outcomes))]
        entries = []
        for position, study in enumerate(studies):
            entry: dict[str, Any]
            if self.spec is None:
                entry = read_spec(*study.files.values())
            else:
                part = f"file{position}"
                parts += [(part, (name, path.read_bytes())) for name, path in study.files.items()]
                entry = {"file": part, "data": None, "dataset": None}
                entry |= {} if "name" in self.spec else {"name": study.name[-500:]}
            entries.append(entry | {"id": str(position)})
        batch = orjson.dumps({"defaults": self.spec or {}, "studies": entries})
        return [*parts, ("spec", ("spec", batch))]

    def _digest(self, path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.sha256(self._shared)).hexdigest()

    @cached_property
    def _shared(self) -> bytes:
        """The digest of what all studies share."""
        settings = orjson.dumps([self.spec, self.reports], option=orjson.OPT_SORT_KEYS)
        return hashlib.sha256(settings + (self.outcomes or b"")).digest()


def read_spec(path: Path) -> Json:
    try:
        spec = orjson.loads(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        fault = f"line {error.lineno}, column {error.colno}: {error.msg}"
    else:
        if isinstance(spec, dict):
            return spec
        fault = "not an object"
    raise BadArgumentsError(f"{path} is not a spec in JSON ({fault}). A table needs --spec.")


def find_files(paths: Sequence[Path], helpers: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The studies' files, each once, and the files in folders that were passed over.

    `helpers`, such as the spec, are no studies even where a wildcard or a folder takes them in.
    """
    files: dict[Path, Path] = {}
    others = []
    for path in map(_absolute, paths):
        is_folder = path.is_dir()
        for file in _walk(path) if is_folder else [path]:
            if is_folder and file.suffix.lower() not in TABLE_SUFFIXES:
                others.append(file)
            else:
                files.setdefault(file.resolve(), file)
    for helper in helpers:
        files.pop(helper.resolve(), None)
    if not files:
        raise BadArgumentsError(
            f"No study found. Folders are searched for {' '.join(TABLE_SUFFIXES)}."
        )
    return list(files.values()), others


def common_root(paths: Sequence[Path]) -> Path:
    folders = (path if path.is_dir() else path.parent for path in map(_absolute, paths))
    return Path(os.path.commonpath(list(folders)))


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # without "..", yet under the name that a link has


def _readable(path: Path) -> Path:
    """A path without the bytes that are not valid UTF-8."""
    return Path(os.fsencode(path).decode(errors="replace"))


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(LOCK_FILE_STARTS):
            continue
        if not path.is_dir():
            yield path
        elif not (path / FOLDER_MARK).exists():
            yield from _walk(path)


def _names(files: Sequence[Path], root: Path) -> list[str]:
    """Paths from the root without their suffixes, but for those that only the suffix sets apart."""
    paths = [_readable(file.relative_to(root)) for file in files]
    names = [path.with_suffix("").as_posix() for path in paths]
    uses = Counter(map(str.casefold, names))
    names = [
        name
        if uses[name.casefold()] == 1 and name.rpartition("/")[2].strip(".")
        else path.as_posix()
        for name, path in zip(names, paths, strict=True)
    ]
    for name, count in Counter(map(str.casefold, names)).items():
        if count > 1:
            raise BadArgumentsError(f'Two studies would share the folder "{name}". Rename one.')
    return names
