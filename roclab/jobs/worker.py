"""What one worker process does: it takes the next piece, runs it and hands it in."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from roclab import __version__, logs
from roclab.analysis.study import Study
from roclab.analysis.work import finish, piece_count, run_piece
from roclab.errors import InputError
from roclab.jobs import attachments, failures, leases, room
from roclab.jobs.attachments import Staged, Staging
from roclab.jobs.errors import MissingDataError, StoreFullError, StoreUnavailableError
from roclab.jobs.leases import Claim, HandedIn
from roclab.jobs.lifecycle import close_batches
from roclab.jobs.records import JobRecord, output_name
from roclab.jobs.stores.base import RETRY_SECONDS, Store, retry
from roclab.jobs.studies import RecentStudies
from roclab.schemas.derive import to_json
from roclab.schemas.problems import Problem
from roclab.settings import Settings

log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

FULL_STORE_SECONDS = 30  # how long a job waits on a store that is too full for any write


class NoRoomForOutputError(Exception):
    """The store still takes writes, but has no room for this job's output."""


class Worker:
    """`work` runs on the main thread. Another thread must call `keep_lease` several times a lease.

    A job's time is the CPU time of its pieces, so outages and jumps of the clock cost it nothing.
    """

    def __init__(self, store: Store, settings: Settings, is_stopping: Callable[[], bool]) -> None:
        self.claim: Claim | None = None
        self._store = store
        self._settings = settings
        self._is_stopping = is_stopping
        self._unwanted: Claim | None = None
        self._cpu_at_start = time.process_time()

    def work(self) -> None:
        """Run pieces until there are none, or the process is told to stop."""
        studies = RecentStudies(self._store)
        with suppress(StoreUnavailableError):  # the sweeper calls again once the store is back
            try:
                self.claim = leases.claim_on_waking(self._store)
                is_busy = bool(self.claim)
                while is_busy and not self._is_stopping():
                    is_busy = self.run_next_piece(studies, goes_on=True)
            finally:
                claim, self.claim = self.claim, None
                if claim:
                    leases.hand_back(self._store, claim)

    def run_next_piece(self, studies: RecentStudies, *, goes_on: bool = False) -> bool:
        """A worker that `goes_on` may be left holding its next claim."""
        self._cpu_at_start = time.process_time()
        claim = self.claim = self.claim or leases.claim_next(self._store)
        if claim is None:
            return False
        logs.request_id.set(claim.job.request_id)
        following = None
        try:
            job, following = self._run(claim, studies, goes_on)
            if job is None or job.status.ended:
                studies.forget(claim.job)
            if job and job.status.ended:
                log_ending(job)
                if job.batch and not (following and following.job.batch == job.batch):
                    close_batches(self._store)
        except (SystemExit, KeyboardInterrupt):
            leases.hand_back(self._store, claim)
            raise
        finally:
            self.claim = following
            logs.request_id.set(None)
        return True

    def keep_lease(self) -> bool:
        """Renew the lease. Return False if the process should end, as nothing else stops a kernel.

        That is when a piece is still running one call after its job ended or a stop was asked for.
        """
        claim = self.claim
        if claim is None:
            return True
        if claim is self._unwanted:
            with suppress(StoreUnavailableError):
                leases.hand_back(self._store, claim)
            return False
        renew = partial(leases.renew, self._store, claim, self._seconds(), self._settings)
        if self._is_stopping() or not renew():
            self._unwanted = claim
        return True

    def _seconds(self) -> float:
        return time.process_time() - self._cpu_at_start

    def _run(self, claim: Claim, studies: RecentStudies, goes_on: bool) -> HandedIn:
        try:
            return self._compute(claim, self._retry(partial(studies.get, claim.job)), goes_on)
        except (StoreFullError, NoRoomForOutputError):
            problem = failures.STORE_FULL
        except StoreUnavailableError:
            raise
        except MissingDataError:  # as a rule the job has just ended, and then failing it is a no-op
            problem = failures.DATA_LOST
        except InputError as error:
            problem = Problem.of_input(error)
        except MemoryError:
            problem = failures.OUT_OF_MEMORY
        except Exception:
            log.exception("a piece raised an error", extra={"job": claim.job.id})
            problem = failures.INTERNAL
        return self._retry(partial(leases.fail, self._store, claim, problem)), None

    def _compute(self, claim: Claim, study: Study, goes_on: bool) -> HandedIn:
        store, piece, pieces = self._store, claim.lease.piece, piece_count(study)
        if (claim.job.release, claim.job.pieces) != (__version__, pieces):
            self._retry(partial(leases.start_over, store, claim, __version__, pieces))
            return None, None
        goes_on &= bool(claim.job.batch) or pieces > 1  # or else looking would seldom pay
        output, result = run_piece(study, piece), b""
        require_room = partial(self._require_room, claim.job.owner)

        def hand_in() -> HandedIn:
            staged: dict[bool, Staged] = {}  # kept, as the commit may have to be tried again

            def stage(job: JobRecord) -> Staged:
                nonlocal result
                is_last = job.done == job.pieces
                if is_last and not result:
                    others = [output_name(other) for other in range(pieces) if other != piece]
                    outputs = list(attachments.read(store, job, others))
                    result = to_json(finish(study, [*outputs[:piece], output, *outputs[piece:]]))
                if is_last not in staged:
                    require_room(len(value := result if is_last else output))
                    staged[is_last] = staging.stage(value)
                return staged[is_last]

            with Staging(store, require_room) as staging:
                return leases.complete(
                    store,
                    claim,
                    stage,
                    self._seconds,
                    self._settings,
                    goes_on=goes_on and not self._is_stopping(),
                )

        return self._retry(hand_in)

    def _require_room(self, owner: str, size: int) -> None:
        """Look twice, but do not wait for room: that could keep this process for days."""
        if not room.may_write_output(self._store, owner, size):
            time.sleep(RETRY_SECONDS)
            if not room.may_write_output(self._store, owner, size):
                raise NoRoomForOutputError

    def _retry(self, action: Callable[[], Outcome]) -> Outcome:
        """Outlast an outage of the store, so that the piece does not count as lost."""
        seconds, deadline = self._seconds(), math.inf

        def give_up(error: StoreUnavailableError) -> bool:
            nonlocal deadline
            self._cpu_at_start = time.process_time() - seconds  # failed tries are not the job's
            is_full = isinstance(error, StoreFullError)
            deadline = min(deadline, time.monotonic() + FULL_STORE_SECONDS) if is_full else math.inf
            return self._is_stopping() or time.monotonic() > deadline

        try:
            return retry(action, give_up)
        except StoreFullError as error:
            if self._is_stopping():  # which is no reason to fail the job
                raise StoreUnavailableError from error
            raise


def log_ending(job: JobRecord) -> None:
    fields = {
        "job": job.id,
        "key": job.owner,
        "status": job.status,
        "code": job.error and job.error.code,
        "pieces": job.pieces,
        "work_seconds": round(job.seconds, 4),
    }
    log.info("job ended", extra=fields)
