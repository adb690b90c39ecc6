"""Tables that are uploaded once and used in many analyses."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, TypeVar

from flask import Response, url_for

from roclab.errors import Fault, InputError
from roclab.jobs import DatasetPage, StoredDataset
from roclab.schemas.derive import load
from roclab.tables import Source, Sources
from roclab.tables.preview import Preview, PreviewSource, preview
from roclab.tables.stored import pack_sheet, unpack_description
from roclab.tables.summary import Description, describe
from roclab_service.http.answers import answer, no_content, read_query
from roclab_service.http.bodies import read_payload
from roclab_service.http.context import current, owner
from roclab_service.http.openapi import operation, resource
from roclab_service.routes.jobs import Paging

blueprint = resource("datasets", "/v1/datasets", __doc__)

AnySource = TypeVar("AnySource", bound=Source)

EXAMPLE = {"data": {"disease": ["yes", "yes", "no", "no"], "crp": [48, "QNS", "<0.6", 3.1]}}


@dataclass(frozen=True, kw_only=True)
class Dataset(Description):
    """A stored table, and how it was read."""

    id: Annotated[str, "Give this as `dataset`, in place of `data`."]
    created_at: Annotated[datetime, "When it was uploaded."]
    expires_at: Annotated[datetime, "When it will be erased."]


@blueprint.post("")
@operation(body=Source, upload=True, example=EXAMPLE, answers={201: Dataset})
def create_dataset() -> Response:
    """Upload a dataset

    Send a file as the multipart part `file`, with any settings in an optional part `spec`, or
    send JSON with `data`. Several parts of that name are one table.
    The answer shows how each column reads, and what is wrong with it.
    """
    source, sources = _posted(Source)
    sheet = sources.sheet(source, (), "")
    sources.require_all_used()
    description = describe(sheet, sources.filenames)
    stored = current().jobs.datasets.add(owner(), pack_sheet(sheet, description))
    location = url_for(".get_dataset", dataset_id=stored.id)
    return answer(_dataset(stored, description), 201, {"Location": location})


@blueprint.post("/preview")
@operation(body=PreviewSource, upload=True, example=EXAMPLE, answers={200: Preview})
def preview_table() -> Response:
    """Preview a table

    Takes what an upload takes, and stores nothing. Beside the description of each column, the
    answer has the first rows as they were read, and the names of a workbook's sheets.
    """
    return answer(preview(*_posted(PreviewSource)))


@blueprint.get("")
@operation(query=Paging, answers={200: DatasetPage})
def list_datasets() -> Response:
    """List your datasets

    The newest come first. Their descriptions are left out.
    """
    return answer(current().jobs.datasets.page(owner(), **vars(read_query(Paging))))


@blueprint.get("/<dataset_id>")
@operation(answers={200: Dataset})
def get_dataset(dataset_id: str) -> Response:
    """Describe a dataset

    The same answer as when it was uploaded.
    """
    return answer(_reopened(current().jobs.datasets.get(owner(), dataset_id)))


@blueprint.delete("/<dataset_id>")
@operation(answers={204: None})
def delete_dataset(dataset_id: str) -> Response:
    """Erase a dataset

    A job that was made from it keeps its own copy of the values that it analyses.
    """
    current().jobs.datasets.delete(owner(), dataset_id)
    return no_content()


def _posted(kind: type[AnySource]) -> tuple[AnySource, Sources]:
    payload = read_payload()
    source = load(kind, payload.body)
    if source.dataset is not None:
        raise InputError("invalid_spec", Fault('Send a file or "data".', "/dataset"))
    return source, Sources(payload.uploads, lambda _: None, current().limits)


def _reopened(stored: StoredDataset) -> Dataset:
    return _dataset(stored, load(Description, unpack_description(stored.content)))


def _dataset(stored: StoredDataset, description: Description) -> Dataset:
    return Dataset(
        id=stored.id,
        created_at=stored.created_at,
        expires_at=stored.expires_at,
        **vars(description),
    )
