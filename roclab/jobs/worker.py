"""What one worker process does: take the next piece, run it, hand it in."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import TypeVar

from roclab import __version__, logs
from roclab.analysis.study import Study
from roclab.analysis.work import finish, piece_count, run_piece
from roclab.errors import InputError
from roclab.jobs import failures, leases
from roclab.jobs.errors import StoreUnavailableError
from roclab.jobs.leases import Claim
from roclab.jobs.lifecycle import close_batches
from roclab.jobs.records import JobRecord
from roclab.jobs.stores.base import Store, read_each
from roclab.jobs.studies import RecentStudies
from roclab.schemas.derive import to_json
from roclab.schemas.problems import Problem
from roclab.settings import Settings

log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

RETRY_SECONDS = 0.5


class Worker:
    """`work` runs on the main thread. Another must call `keep_lease` several times a lease."""

    def __init__(self, store: Store, settings: Settings, is_stopping: Callable[[], bool]) -> None:
        self.claim: Claim | None = None
        self._store = store
        self._settings = settings
        self._is_stopping = is_stopping
        self._unwanted: Claim | None = None

    def work(self) -> None:
        """Run pieces until there are none, or the process is told to stop."""
        studies = RecentStudies(self._store)
        try:
            while not self._is_stopping() and self.run_next_piece(studies):
                pass
        except StoreUnavailableError:
            log.warning("the store is unavailable")

    def run_next_piece(self, studies: RecentStudies) -> bool:
        claim = self.claim = leases.claim_next(self._store, self._settings)
        if claim is None:
            return False
        logs.request_id.set(claim.job.request_id)
        try:
            job = self._run(claim, studies)
            if job is None or job.status.ended:
                studies.forget(claim.job)
            if job and job.status.ended:
                log_ending(job)
                if job.batch:
                    close_batches(self._store)
        except (SystemExit, KeyboardInterrupt):
            leases.hand_back(self._store, claim)
            raise
        finally:
            self.claim = None
            logs.request_id.set(None)
        return True

    def keep_lease(self) -> bool:
        """Renew the lease. False if the process should end, as nothing else stops native code.

        That is when a piece is still running one call after its job ended or a stop was asked for.
        """
        claim = self.claim
        if claim is None:
            return True
        if claim is self._unwanted:
            with suppress(StoreUnavailableError):
                leases.hand_back(self._store, claim)
            return False
        if self._is_stopping() or not leases.renew(self._store, claim, self._settings):
            self._unwanted = claim
        return True

    def _run(self, claim: Claim, studies: RecentStudies) -> JobRecord | None:
        try:
            study = self._insist(partial(studies.get, claim.job))
            return None if study is None else self._compute(claim, study)
        except StoreUnavailableError:
            raise
        except InputError as error:
            problem = Problem.of_input(error)
        except MemoryError:
            problem = failures.OUT_OF_MEMORY
        except Exception:
            log.exception("a piece raised an error", extra={"job": claim.job.id})
            problem = failures.INTERNAL
        return self._insist(partial(leases.fail, self._store, claim, problem))

    def _compute(self, claim: Claim, study: Study) -> JobRecord | None:
        job, piece = claim.job, claim.lease.piece
        if job.release != __version__:
            leases.start_over(self._store, claim, __version__, piece_count(study))
            return None
        output = run_piece(study, piece)

        @cache  # the commit may have to be tried again
        def make_result() -> bytes | None:
            others = [job.output_key(other) for other in range(job.pieces) if other != piece]
            outputs = [stored for stored in read_each(self._store, others) if stored is not None]
            if len(outputs) < len(others):  # the job has just been ended: the commit will fail
                return None
            return to_json(finish(study, [*outputs[:piece], output, *outputs[piece:]]))

        if job.done == job.pieces - 1:  # known to be the last, so keep the transaction short
            self._insist(make_result)
        return self._insist(
            partial(leases.complete, self._store, claim, output, make_result, self._settings)
        )

    def _insist(self, action: Callable[[], Outcome]) -> Outcome:
        """Outlast an outage of the store, rather than leave the piece to be counted as lost."""
        while True:
            try:
                return action()
            except StoreUnavailableError:
                if self._is_stopping():
                    raise
                time.sleep(RETRY_SECONDS)


def log_ending(job: JobRecord) -> None:
    fields = {
        "job": job.id,
        "status": job.status,
        "code": job.error and job.error.code,
        "pieces": job.pieces,
        "work_seconds": round(job.seconds, 4),
    }
    log.info("job ended", extra=fields)
