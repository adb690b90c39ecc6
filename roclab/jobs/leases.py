"""How workers share a job's pieces.

A worker holds a piece under a lease, which it renews while it lives. A lease that runs out is
taken back, and its token no longer counts: a worker that comes back late changes nothing.
"""

import random
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from roclab.jobs import failures, figures
from roclab.jobs.documents import Status
from roclab.jobs.lifecycle import current_turn, end_job, load, save
from roclab.jobs.records import READY, JobRecord, Lease
from roclab.jobs.stores.base import Change, Transaction, atomic
from roclab.schemas.problems import Problem
from roclab.settings import Settings

SPREAD = 8


@dataclass(frozen=True)
class Claim:
    """A piece in a worker's hands, and its job as it stood then."""

    job: JobRecord
    lease: Lease


@atomic
def claim_next(transaction: Transaction, settings: Settings) -> Claim | None:
    """The piece whose turn it is or, when workers collide over that, one of the next few."""
    while ready := transaction.store.scan(READY, limit=1 + SPREAD * transaction.conflicts):
        job_id, _ = random.choice(ready)
        job = load(transaction, JobRecord, job_id)
        if job and job.has_piece_ready:
            return _lease_piece(transaction, job, settings)
        # Taken since the scan. Or it was removed by hand, and must not block the queue.
        stale = Change(expected=transaction.change.expected, scores={(READY, job_id): None})
        transaction.store.commit(stale)
        transaction.change = Change()
        transaction.conflicts += 1
    return None


@atomic
def renew(transaction: Transaction, claim: Claim, settings: Settings) -> bool:
    """Whether the piece is still wanted from this worker."""
    job, lease = _held(transaction, claim)
    if not (job and lease):
        return False
    now = time.time()
    if job.seconds + now - lease.since > settings.max_job_seconds:
        end_job(transaction, job, Status.FAILED, failures.time_limit(settings.max_job_seconds))
        return False
    lease.until = now + settings.lease_seconds
    save(transaction, job)
    return True


@atomic
def complete(
    transaction: Transaction,
    claim: Claim,
    output: bytes,
    make_result: Callable[[], bytes | None],
    settings: Settings,
) -> JobRecord | None:
    """Hand in a piece. Whoever has the last one makes the result, under the same lease.

    Returns the job as it now stands, or None if the piece was no longer wanted.
    """
    job, lease = _held(transaction, claim)
    if not (job and lease):
        return None
    job.leases.remove(lease)
    job.done += 1
    job.seconds += time.time() - lease.since
    if job.done == job.pieces:
        transaction.change.values[job.result_key] = make_result()
        end_job(transaction, job, Status.SUCCEEDED)
    elif job.seconds > settings.max_job_seconds:
        end_job(transaction, job, Status.FAILED, failures.time_limit(settings.max_job_seconds))
    else:
        transaction.change.values[job.output_key(lease.piece)] = output
        save(transaction, job)
    return job


@atomic
def fail(transaction: Transaction, claim: Claim, error: Problem) -> JobRecord | None:
    job, lease = _held(transaction, claim)
    if not (job and lease):
        return None
    end_job(transaction, job, Status.FAILED, error)
    return job


@atomic
def hand_back(transaction: Transaction, claim: Claim) -> None:
    """Give a piece up for another worker to take at once. It uses up no attempt."""
    job, lease = _held(transaction, claim)
    if job and lease:
        _take_back(transaction, job, lease)
        save(transaction, job)


@atomic
def start_over(transaction: Transaction, claim: Claim, release: str, pieces: int) -> None:
    """Drop what another release has done: it may have cut and computed the job differently."""
    job, lease = _held(transaction, claim)
    if job and lease:
        transaction.change.values |= dict.fromkeys(map(job.output_key, range(job.handed_out)))
        job.release, job.pieces, job.turn = release, pieces, current_turn(transaction.store)
        job.handed_out, job.done, job.leases, job.returned, job.losses = 0, 0, [], [], []
        save(transaction, job)


@atomic
def reclaim(transaction: Transaction, job_id: str, settings: Settings) -> JobRecord | None:
    """Take back the pieces whose workers have fallen silent. Returns the job if there were any."""
    job = load(transaction, JobRecord, job_id)
    lapsed = [lease for lease in job.leases if lease.until <= time.time()] if job else []
    if not (job and lapsed):
        return None
    for lease in lapsed:
        _take_back(transaction, job, lease)
        job.losses.append(lease.piece)
        figures.count_retry(transaction.change)
    if any(job.losses.count(lease.piece) >= settings.max_attempts for lease in lapsed):
        end_job(transaction, job, Status.FAILED, failures.worker_lost(settings.max_attempts))
    else:
        save(transaction, job)
    return job


def _lease_piece(transaction: Transaction, job: JobRecord, settings: Settings) -> Claim:
    if job.returned:
        piece = job.returned.pop(0)
    else:
        piece = job.handed_out
        job.handed_out += 1
    now = time.time()
    lease = Lease(piece, secrets.token_hex(8), since=now, until=now + settings.lease_seconds)
    job.leases.append(lease)
    job.status = Status.RUNNING
    job.turn += 1
    save(transaction, job)
    return Claim(job, lease)


def _held(transaction: Transaction, claim: Claim) -> tuple[JobRecord | None, Lease | None]:
    job = load(transaction, JobRecord, claim.job.id)
    leases = job.leases if job else []
    return job, next((lease for lease in leases if lease.token == claim.lease.token), None)


def _take_back(transaction: Transaction, job: JobRecord, lease: Lease) -> None:
    job.leases.remove(lease)
    job.returned.append(lease.piece)
    job.turn = current_turn(transaction.store)  # it has waited once already
