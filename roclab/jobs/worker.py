"""What one worker process does: it takes the next pieces, runs them and hands them in."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from roclab import __version__, logs
from roclab.analysis.study import Study
from roclab.analysis.work import finish, piece_count, run_piece
from roclab.errors import InputError
from roclab.garbage import collection_paused
from roclab.jobs import attachments, failures, leases, room
from roclab.jobs.attachments import Staged, Staging
from roclab.jobs.errors import MissingDataError, StoreFullError, StoreUnavailableError
from roclab.jobs.leases import Hand, HandedIn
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
HAND_SECONDS, LARGEST_HAND = 0.05, 16  # small studies share a commit, up to so much work
STUCK_HAND_SECONDS = 1


class NoRoomForOutputError(Exception):
    """The store still takes writes, but has no room for this job's output."""


@dataclass
class _DonePiece:
    study: Study
    piece: int
    output: bytes
    result: bytes = b""

    def value(self, store: Store, job: JobRecord) -> bytes:
        """What to store: the output or, if the job has no other piece left, the whole result."""
        if job.done < job.pieces:
            return self.output
        if not self.result:
            others = [output_name(other) for other in range(job.pieces) if other != self.piece]
            outputs = list(attachments.read(store, job, others))
            outputs.insert(self.piece, self.output)
            self.result = to_json(finish(self.study, outputs))
        return self.result


class Worker:
    """`work` runs on the main thread. Another thread must call `keep_lease` several times a lease.

    A job's time is the CPU time of its pieces, so outages and jumps of the clock cost it nothing.
    """

    def __init__(self, store: Store, settings: Settings, is_stopping: Callable[[], bool]) -> None:
        self.hand: Hand = ()
        self._store = store
        self._settings = settings
        self._is_stopping = is_stopping
        self._unwanted: Hand = ()
        self._cpu_at_start = time.process_time()

    def work(self) -> None:
        """Run pieces until there are none, or the process is told to stop."""
        studies = RecentStudies(self._store)
        with suppress(StoreUnavailableError):  # the sweeper calls again once the store is back
            try:
                self.hand = leases.claim_on_waking(self._store)
                is_busy = bool(self.hand)
                while is_busy and not self._is_stopping():
                    is_busy = self.run_next_piece(studies, goes_on=True)
            finally:
                hand, self.hand = self.hand, ()
                if hand:
                    leases.hand_back(self._store, hand)

    def run_next_piece(self, studies: RecentStudies, *, goes_on: bool = False) -> bool:
        """A worker that `goes_on` may be left holding its next hand."""
        self._cpu_at_start = time.process_time()
        hand = self.hand = self.hand or leases.claim_next(self._store)
        if not hand:
            return False
        logs.request_id.set(hand[0].job.request_id)
        following: Hand = ()
        try:
            with collection_paused():  # until the result is stored, when most objects have gone
                jobs, following = self._run(hand, studies, goes_on)
            going_on = {job.id for job in jobs if not job.status.ended}
            for claim in hand:
                if claim.job.id not in going_on:
                    studies.forget(claim.job)
            ended = [job for job in jobs if job.status.ended]
            for job in ended:
                logs.request_id.set(job.request_id)
                log_ending(job)
            if {job.batch for job in ended} - {None, *(claim.job.batch for claim in following)}:
                close_batches(self._store)
        except (SystemExit, KeyboardInterrupt):
            leases.hand_back(self._store, hand)
            raise
        finally:
            self.hand = following
            logs.request_id.set(None)
        return True

    def keep_lease(self) -> bool:
        """Renew the lease. Return False if the process should end, as nothing else stops a kernel.

        That is when a piece is still running one call after it ceased to be wanted.
        """
        hand = self.hand
        if not hand:
            return True
        if hand is self._unwanted:
            with suppress(StoreUnavailableError):
                leases.hand_back(self._store, hand)
            return False
        seconds, is_shared = self._seconds(), len(hand) > 1
        is_stuck = is_shared and seconds > STUCK_HAND_SECONDS  # on a study that must run alone
        renew = partial(
            leases.renew, self._store, hand, 0 if is_shared else seconds, self._settings
        )
        if self._is_stopping() or is_stuck or not renew():
            self._unwanted = hand
        return True

    def _seconds(self) -> float:
        return time.process_time() - self._cpu_at_start

    def _run(self, hand: Hand, recent: RecentStudies, goes_on: bool) -> HandedIn:
        try:
            studies = self._retry(partial(recent.get, *(claim.job for claim in hand)))
            return self._compute(hand, studies, goes_on)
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
            if len(hand) == 1:
                log.exception("a piece raised an error", extra={"job": hand[0].job.id})
            problem = failures.INTERNAL
        if len(hand) == 1:
            return self._retry(partial(leases.fail, self._store, hand[0], problem))
        self._retry(partial(leases.hand_back, self._store, hand))  # to learn whose fault it is
        return HandedIn()

    def _compute(self, hand: Hand, studies: Sequence[Study], goes_on: bool) -> HandedIn:
        store = self._store
        for claim, pieces in zip(hand, map(piece_count, studies), strict=True):
            if (claim.job.release, claim.job.pieces) != (__version__, pieces):
                self._retry(partial(leases.start_over, store, claim, __version__, pieces))
                self._retry(partial(leases.hand_back, store, hand))
                return HandedIn()
        done = {
            claim.job.id: _DonePiece(study, claim.lease.piece, run_piece(study, claim.lease.piece))
            for claim, study in zip(hand, studies, strict=True)
        }
        require_room = partial(self._require_room, hand[0].job.owner)

        def hand_in() -> HandedIn:
            staged: dict[tuple[str, bool], Staged] = {}  # kept for another try of the commit

            def stage(jobs: Sequence[JobRecord]) -> list[Staged]:
                wanted = {(job.id, job.done == job.pieces): job for job in jobs}
                new = {k: done[j.id].value(store, j) for k, j in wanted.items() if k not in staged}
                if new:
                    require_room(sum(map(len, new.values())))
                    staged.update((key, staging.stage(value)) for key, value in new.items())
                return [staged[key] for key in wanted]

            with Staging(store, require_room) as staging:
                return leases.complete(
                    store,
                    hand,
                    stage,
                    lambda: self._seconds() / len(hand),
                    self._settings,
                    takes=lambda: self._next_hand_size(hand) if goes_on else 0,
                )

        return self._retry(hand_in)

    def _next_hand_size(self, hand: Hand) -> int:
        """It doubles at most, so that a short batch is still spread over the workers."""
        job = hand[0].job
        if self._is_stopping() or not (job.batch or job.pieces > 1):  # looking would seldom pay
            return 0
        if not leases.may_share_a_hand(job):
            return 1
        growth = HAND_SECONDS / max(self._seconds(), HAND_SECONDS / 2)
        return min(math.ceil(growth * len(hand)), LARGEST_HAND)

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
