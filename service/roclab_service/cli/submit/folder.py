"""The folder of results, which is also all that a run remembers.

Every file appears whole or not at all, and a study's `status.json` comes last. A batch is noted
under its idempotency key before it is sent, so that a later run gets the same batch back.
"""

import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from roclab_service.cli.submit.errors import BadArgumentsError, Json
from roclab_service.cli.submit.studies import FOLDER_MARK, StudyFile

VERSION = 1
STATUS, RESULT, SUMMARY = "status.json", "result.json", "summary.csv"


@dataclass(kw_only=True)
class Ticket:
    """A batch that is about to be sent, or may be on the service."""

    studies: list[tuple[str, str]]  # names and fingerprints, in the batch's order
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    path: str | None = None  # on the service, once it has answered

    @classmethod
    def of(cls, studies: Sequence[StudyFile]) -> "Ticket":
        return cls(studies=[(study.name, study.fingerprint) for study in studies])


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._tickets = path / FOLDER_MARK
        if path.exists() and not self._tickets.exists() and any(path.iterdir()):
            raise BadArgumentsError(f"{path} holds other files. Give --out a new or empty folder.")
        self._tickets.mkdir(parents=True, exist_ok=True)

    def file(self, study: StudyFile, name: str) -> Path:
        return self.path / study.name / name

    def is_done(self, study: StudyFile, reports: Sequence[str]) -> bool:
        if not all(self.file(study, name).exists() for name in (STATUS, RESULT, *reports)):
            return False
        status = _read(self.file(study, STATUS))
        return (status.get("status"), status.get("fingerprint")) == ("succeeded", study.fingerprint)

    def clear(self, study: StudyFile) -> None:
        reports = filter(Path.is_file, (self.path / study.name).glob("report.*"))
        for file in (self.file(study, STATUS), self.file(study, RESULT), *reports):
            file.unlink(missing_ok=True)

    def record(self, study: StudyFile, *, job: str | None, error: Json | None) -> None:
        status = {
            "version": VERSION,
            "id": study.name,
            "status": "failed" if error else "succeeded",
            "job": job,
            "error": error,
            "fingerprint": study.fingerprint,
        }
        write(self.file(study, STATUS), orjson.dumps(status, option=orjson.OPT_INDENT_2))

    def outcome(self, study: StudyFile) -> Json:
        """A recorded study, in the shape of a line of a batch's results."""
        status = _read(self.file(study, STATUS))
        result = None if status["error"] else orjson.loads(self.file(study, RESULT).read_bytes())
        return status | {"result": result}

    def tickets(self) -> list[Ticket]:
        noted = filter(None, map(_read, sorted(self._tickets.glob("*.json"))))
        return [
            Ticket(studies=list(map(tuple, one["studies"])), key=one["key"], path=one["path"])
            for one in noted
        ]

    def note(self, ticket: Ticket) -> None:
        content = orjson.dumps({"version": VERSION} | vars(ticket))
        write(self._tickets / f"{ticket.key}.json", content)

    def forget(self, ticket: Ticket) -> None:
        (self._tickets / f"{ticket.key}.json").unlink(missing_ok=True)


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(content)
    os.replace(draft, path)


def _read(path: Path) -> Json:
    """A file of our own; empty if a power cut spoiled it, so that its work is done again."""
    try:
        document: Json = orjson.loads(path.read_bytes())
    except orjson.JSONDecodeError:
        return {}
    if document["version"] > VERSION:
        raise BadArgumentsError(f"A later release wrote {path}. Choose another --out.")
    return document
