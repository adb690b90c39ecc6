"""A batch request: specs with the caller's own ids, and the keys that they share."""

from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import MaxLen, MinLen

from roclab.analysis.spec import Spec
from roclab.errors import Fault, FaultCollector, InputError
from roclab.limits import Limits
from roclab.schemas.derive import load

StudyId = Annotated[str, MinLen(1), MaxLen(200), "Your own id for the study, unique in the batch."]


@dataclass(frozen=True, kw_only=True)
class BatchStudy(Spec):
    """A spec with an id. Each key replaces that key of the defaults whole; null leaves it out."""

    id: StudyId


@dataclass(frozen=True, kw_only=True)
class BatchSpec:
    """Many studies, and the keys that they share."""

    studies: Annotated[tuple[BatchStudy, ...], MinLen(1), "The studies."]
    defaults: Annotated[Spec | None, "Keys for every study that does not give its own."] = None


@dataclass(frozen=True, kw_only=True)
class _Envelope:
    """A BatchSpec with its specs still unread, since a bad one must fail alone."""

    studies: Any
    defaults: Any = None


@dataclass(frozen=True)
class _Named:
    id: StudyId


def split_batch(body: Any, limits: Limits) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The defaults, and each study's own keys by its id, in the order sent."""
    envelope, faults = load(_Envelope, body), FaultCollector()
    if not isinstance(envelope.studies, list) or not envelope.studies:
        raise InputError("invalid_spec", Fault("Must be a list of at least one study.", "/studies"))
    limits.require("studies", len(envelope.studies), pointer="/studies")
    if not isinstance(envelope.defaults, dict | None):
        faults.add("invalid_spec", Fault("Must be an object.", "/defaults"))
    studies: dict[str, dict[str, Any]] = {}
    for index, study in enumerate(envelope.studies):
        pointer = f"/studies/{index}"
        if not isinstance(study, dict) or "id" not in study:
            faults.add("invalid_spec", Fault('Must be an object with an "id".', pointer))
            continue
        with faults:
            study_id = load(_Named, {"id": study["id"]}, pointer).id
            if study_id in studies:
                message = f'An earlier study has the id "{study_id}" too. Give each its own.'
                faults.add("duplicate_id", Fault(message, f"{pointer}/id"))
            studies[study_id] = {key: value for key, value in study.items() if key != "id"}
    faults.raise_any()
    return envelope.defaults or {}, studies
