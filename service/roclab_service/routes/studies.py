"""From a request's payload to a study that is ready to analyse."""

from collections.abc import Mapping, Sequence
from typing import Any

from roclab.analysis.study import Study
from roclab.errors import Fault, InputError
from roclab.jobs import NotFoundError
from roclab_service.http import audit
from roclab_service.http.bodies import read_payload
from roclab_service.http.context import current, owner
from roclab_service.http.room import FILE_GROWTH, require_room
from roclab_service.intake import Upload, study_from


def posted_study() -> Study:
    payload = read_payload()
    return build_study(payload.body, payload.uploads)


def quick_study() -> Study:
    """The posted study, for a route that answers at once."""
    study = posted_study()
    if study.spec.needs_job:
        message = "A bootstrap or a comparison runs as a job: send this spec to /v1/jobs."
        pointer = "/bootstrap" if study.spec.bootstrap else "/compare"
        raise InputError("needs_job", Fault(message, pointer))
    return study


def build_study(spec: Any, uploads: Mapping[str, Sequence[Upload]], pointer: str = "") -> Study:
    return study_from(
        spec, uploads=uploads, find_dataset=find_dataset, limits=current().limits, pointer=pointer
    )


def find_dataset(dataset_id: str) -> bytes | None:
    """A dataset of the caller's key, as it is stored."""
    try:
        content = current().jobs.datasets.get(owner(), dataset_id).content
    except NotFoundError:
        return None
    require_room(FILE_GROWTH * len(content))
    audit.record("read", "dataset", dataset_id)
    return content
