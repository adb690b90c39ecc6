"""Which of a result's renderings a file's name asks for."""

from pathlib import Path

from roclab.reports.requests import FORMATS

SUBJECTS = {"result": ("json",), **FORMATS}


def subject_of(path: Path, stated: str | None = None) -> tuple[str, str]:
    """The subject and the format. A name that is no subject stands for its format's first one."""
    format_, stem = path.suffix.lower().removeprefix("."), path.stem.lower()
    if stated is None and stem == "cases":
        raise ValueError("A result does not hold its cases. roclab.list_cases gives them.")
    subject = stated or (stem if stem in SUBJECTS else None)
    if subject and subject not in SUBJECTS:
        raise ValueError(f'There is no "{subject}" to save. Choose from: {", ".join(SUBJECTS)}.')
    candidates = [subject] if subject else list(SUBJECTS)
    for candidate in candidates:
        if format_ in SUBJECTS[candidate]:
            return candidate, format_
    endings = dict.fromkeys(f".{one}" for candidate in candidates for one in SUBJECTS[candidate])
    raise ValueError(f'The name "{path.name}" must end in one of {" ".join(endings)}.')
