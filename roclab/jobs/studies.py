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

    def get(self, *jobs: JobRecord) -> list[Study]:
        """Return the jobs' studies, or raise MissingDataError if one of the jobs has ended."""
        now = time.monotonic()
        wanted = {job.id: kept for job in jobs if (kept := self._kept.pop(job.id, None))}
        absent = [job for job in jobs if job.id not in wanted]
        contents = list(attachments.read_each(self._store, [(job, CONTENT) for job in absent]))
        self._make_room(sum(map(len, contents)) + sum(kept.size for kept in wanted.values()), now)
        for job, packed in zip(absent, contents, strict=True):
            wanted[job.id] = _Entry(unpack_study(packed), len(packed), now)
        for kept in wanted.values():
            kept.used = now
        self._kept |= wanted
        return [wanted[job.id].study for job in jobs]

    def forget(self, job: JobRecord) -> None:
        self._kept.pop(job.id, None)

    def _make_room(self, size: int, now: float) -> None:
        size += sum(kept.size for kept in self._kept.values())
        for job_id, kept in list(self._kept.items()):
            if size > KEEP_BYTES or now - kept.used > KEEP_SECONDS:
                size -= self._kept.pop(job_id).size
