"""The pipeline's entrance, for the service and the library: from a spec and files to a study."""

from collections.abc import Callable, Mapping, Sequence

from roclab.analysis.prepare import prepare
from roclab.analysis.spec import Spec
from roclab.analysis.study import Study
from roclab.errors import FaultCollector
from roclab.limits import Limits
from roclab.schemas.derive import load
from roclab.tables import Sources, Table, Upload

__all__ = ["Upload", "study_from", "tables_from"]


def study_from(
    body: object,
    *,
    uploads: Mapping[str, Sequence[Upload]],
    find_dataset: Callable[[str], bytes | None] = lambda _: None,
    limits: Limits,
    pointer: str = "",
) -> Study:
    """Validate a spec, read its tables and select its cases. Raises InputError."""
    spec, tables = tables_from(
        body, uploads=uploads, find_dataset=find_dataset, limits=limits, pointer=pointer
    )
    return prepare(spec, tables, limits)


def tables_from(
    body: object,
    *,
    uploads: Mapping[str, Sequence[Upload]],
    find_dataset: Callable[[str], bytes | None] = lambda _: None,
    limits: Limits,
    pointer: str = "",
) -> tuple[Spec, list[Table]]:
    """Validate a spec and open each sample's table. Raises InputError."""
    spec = load(Spec, body, pointer)
    sources = Sources(uploads, find_dataset, limits)
    faults = FaultCollector()
    tables = []
    for prefix, sample in spec.sources():
        with faults:
            tables.append(sources.table(sample, sample.columns(), pointer + prefix))
    faults.raise_any()
    if not pointer:  # the studies of a batch share its files
        sources.require_all_used()
    return spec, tables
