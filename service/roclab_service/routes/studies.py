"""From a request's payload to studies that are ready to analyse, if their cost is within limits."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from roclab.analysis.cost import Cost, estimate
from roclab.analysis.figures import analyse
from roclab.analysis.prepare import prepare
from roclab.analysis.spec import Spec
from roclab.analysis.study import Study
from roclab.errors import Fault, InputError
from roclab.intake import Upload, tables_from
from roclab.jobs import Idempotency, Job, NotFoundError
from roclab.schemas.derive import to_json
from roclab.tables import Table
from roclab_service.http import audit
from roclab_service.http.bodies import Payload, read_payload
from roclab_service.http.context import current, owner
from roclab_service.http.room import FILE_GROWTH, memory_to_read, require_room

SMALL_SECONDS = 0.05  # a request that takes longer is a large one
QUICK_FIGURES_SECONDS = 1  # the most that a job's first figures may delay its acceptance
SECONDS_PER_KEY = 8e-6  # to validate one key or list item of a spec
SECONDS_PER_BYTE = 1e-9  # to read a table, for each byte of memory that this takes
ADVICE = "Send fewer studies at once, smaller models, or a table that has only the columns needed"


@dataclass(frozen=True)
class CostedStudy:
    """A valid spec with its tables and its cost. No case has been selected yet."""

    spec: Spec
    tables: list[Table]
    cost: Cost

    def prepare(self, *, for_figures: bool = False) -> Study:
        """Select the cases and fit the models, with room for the figures too if they are next."""
        cost = self.cost
        seconds = cost.seconds if for_figures else cost.preparing_seconds
        memory = cost.memory_bytes if for_figures else cost.case_bytes
        require_room(memory, is_slow=seconds > SMALL_SECONDS)
        return prepare(self.spec, self.tables, current().limits)


class StudyReader:
    """Reads the specs of one request, and adds up the work that is due before its answer.

    Reading a table once is bounded by the limits on size, so only further readings are counted.
    """

    def __init__(self, bodies: Collection[Any], uploads: Mapping[str, Sequence[Upload]]) -> None:
        self._uploads, self._limits = uploads, current().limits
        self._datasets: dict[str, bytes] = {}
        self._uses: Counter[object] = Counter()
        self._seconds = self._memory = 0.0
        for body in bodies:
            self._count_keys(body)
        self._count_uses([source for body in bodies for source in _sources(body)])
        self.require_affordable()

    def read(self, body: Any, pointer: str = "") -> CostedStudy:
        """Validate one spec and open its tables. Raises InputError for its own faults."""
        spec, tables = tables_from(
            body,
            uploads=self._uploads,
            find_dataset=self._find_dataset,
            limits=self._limits,
            pointer=pointer,
        )
        cost = estimate(spec, tables, self._limits)
        cost.require_within(self._limits)
        self._seconds += cost.preparing_seconds
        self._memory += cost.case_bytes
        return CostedStudy(spec, tables, cost)

    def require_affordable(self) -> None:
        """Require the time, and a turn that is large enough, for what has been read so far."""
        self.require_time()
        require_room(self._memory, is_slow=self._seconds > SMALL_SECONDS)

    def require_time(self) -> None:
        """Refuse the whole request if what has been read so far would take too long."""
        self._limits.require("request_seconds", self._seconds, advice=ADVICE, pointer="")

    def _count_keys(self, body: Any) -> None:
        unvisited = [body]
        while unvisited:
            if isinstance(node := unvisited.pop(), dict | list):
                self._seconds += SECONDS_PER_KEY * len(node)
                self.require_time()
                unvisited += node if isinstance(node, list) else _without_data(node)

    def _count_uses(self, sources: Sequence[dict[str, Any]]) -> None:
        inline = {id(source["data"]): source["data"] for source in sources if source.get("data")}
        for source in sources:
            if source.get("data"):
                self._uses[id(source["data"])] += 1
            else:
                key = "file" if source.get("dataset") is None else "dataset"
                self._uses[key, str(source[key])] += 1
        for name, data in inline.items():
            if again := self._uses[name] - 1:
                self._count_reading(again * _inline_memory(data))
        for part, files in self._uploads.items():
            if (again := self._uses["file", part] - 1) > 0:
                self._count_reading(again * sum(memory_to_read(file.content) for file in files))

    def _count_reading(self, memory: float) -> None:
        self._seconds += SECONDS_PER_BYTE * memory
        self._memory += memory / 2  # what is left once the reading has ended

    def _find_dataset(self, dataset_id: str) -> bytes | None:
        if dataset_id not in self._datasets:
            try:
                content = current().jobs.datasets.get(owner(), dataset_id).content
            except NotFoundError:
                return None
            readings = self._uses["dataset", dataset_id] - (not self._datasets)
            self._count_reading(readings * FILE_GROWTH * len(content))
            require_room(FILE_GROWTH * len(content))
            self.require_affordable()
            audit.record("read", "dataset", dataset_id)
            self._datasets[dataset_id] = content
        return self._datasets[dataset_id]


def read_draft(body: Any, uploads: Mapping[str, Sequence[Upload]]) -> CostedStudy:
    """The one study of a request that is not a batch."""
    reader = StudyReader([body], uploads)
    draft = reader.read(body)
    reader.require_time()
    return draft


def posted_tables() -> tuple[Spec, list[Table]]:
    """The posted spec and its tables, for a route that computes no figures."""
    payload = read_payload()
    draft = read_draft(payload.body, payload.uploads)
    require_room(draft.cost.case_bytes, is_slow=draft.cost.preparing_seconds > SMALL_SECONDS)
    return draft.spec, draft.tables


def quick_draft() -> CostedStudy:
    """The posted study, for a route that answers with its figures at once."""
    payload, allowed = read_payload(), current().limits.request_seconds
    draft = read_draft(payload.body, payload.uploads)
    if draft.spec.needs_job:
        message = "A bootstrap or a comparison runs as a job: send this spec to /v1/jobs."
        pointer = "/bootstrap" if draft.spec.bootstrap else "/compare"
        raise InputError("needs_job", Fault(message, pointer))
    if draft.cost.seconds > allowed:
        message = (
            f"This analysis would take about {draft.cost.seconds:,.1f} s, which is past the limit "
            f"of {allowed:g} s, ROCLAB_MAX_REQUEST_SECONDS. Send this spec to /v1/jobs."
        )
        raise InputError("needs_job", Fault(message, ""))
    return draft


def quick_study() -> Study:
    """The same, with its cases selected and its models fitted."""
    return quick_draft().prepare(for_figures=True)


def submit_job(payload: Payload, idempotency: Idempotency | None, callback_url: str | None) -> Job:
    """Store the study as a job, with its quick figures if they can be had at once."""
    draft = cache(lambda: read_draft(payload.body, payload.uploads))  # not needed for a retry

    def is_quick() -> bool:
        return draft().cost.computing_seconds <= QUICK_FIGURES_SECONDS

    return current().jobs.submit(
        owner(),
        lambda: draft().prepare(for_figures=is_quick()),
        idempotency=idempotency,
        callback_url=callback_url,
        quick_figures=lambda study: to_json(analyse(study)) if is_quick() else None,
    )


def _sources(body: Any) -> Iterator[dict[str, Any]]:
    """The objects of a spec that name a table. The spec has not been validated yet."""
    if isinstance(body, dict):
        samples = body.get("samples")
        for sample in samples if samples and isinstance(samples, list) else [body]:
            if isinstance(sample, dict):
                yield {"file": "file"} | sample
                long = sample.get("long") or body.get("long")
                if isinstance(long, dict) and isinstance(outcomes := long.get("outcomes"), dict):
                    yield {"file": "outcomes"} | outcomes


def _without_data(node: dict[str, Any]) -> Iterator[Any]:
    return (value for key, value in node.items() if key != "data")


def _inline_memory(data: Any) -> int:
    """The memory to read a table that is given as JSON columns or rows, or as a FHIR Bundle."""
    parts = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return 64 * sum(
        len(part) for part in parts if isinstance(part, dict | list | np.ndarray | pa.Array)
    )
