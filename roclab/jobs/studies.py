"""The studies that a worker is busy with, kept unpacked and sorted between their pieces."""

import time
from dataclasses import dataclass

from roclab.analysis.study import Study
from roclab.jobs import attachments
from roclab.jobs.records import CONTENT, JobRecord
from roclab.jobs.stores.base import Store
from roclab.schemas.stored import unpack_study

KEEP_SECONDS = 5  # after that the job may have been deleted, and its cases must go
KEEP_BYTES = 48 * 2**20  # as packed; unpacked and sorted they take several times as much


@dataclass
class _Entry:
    study: Study
    size: int
    used: float


class RecentStudies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[str, _Entry] = {}  # least recently used first

    def get(self, job: JobRecord) -> Study:
        """Return the job's study, or raise MissingDataError if the job has ended."""
        now = time.monotonic()
        if kept := self._kept.pop(job.id, None):
            self._make_room(kept.size, now)
            kept.used = now
        else:
            [packed] = attachments.read(self._store, job, [CONTENT])
            self._make_room(len(packed), now)
            kept = _Entry(unpack_study(packed), len(packed), now)
        self._kept[job.id] = kept
        return kept.study

    def forget(self, job: JobRecord) -> None:
        self._kept.pop(job.id, None)

    def _make_room(self, size: int, now: float) -> None:
        size += sum(kept.size for kept in self._kept.values())
        for job_id, kept in list(self._kept.items()):
            if size > KEEP_BYTES or now - kept.used > KEEP_SECONDS:
                size -= self._kept.pop(job_id).size
