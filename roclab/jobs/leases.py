"""How workers share out the pieces of jobs.

A worker holds a piece under a lease, which it renews while it lives. A lease that is no longer
renewed is taken back and its token stops counting, so a worker that returns late changes nothing.
"""

import random
import secrets
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from roclab.jobs import failures, metrics
from roclab.jobs.attachments import Staged, attach, detach, size_of
from roclab.jobs.documents import Status
from roclab.jobs.lifecycle import current_turn, end_job
from roclab.jobs.records import (
    ALL,
    LEASES,
    READY,
    READY_JOBS,
    RESULT,
    WORKERS,
    JobRecord,
    Lease,
    load,
    output_name,
    owned,
    owner_totals,
    save,
)
from roclab.jobs.stores.base import Change, Store, Transaction, atomic
from roclab.schemas.problems import Problem
from roclab.settings import Settings

WAKEFUL_SECONDS = 0.01  # by how much a wake-up call may come ahead of its job
CANDIDATES_PER_CONFLICT = 8  # workers that collide over a job spread out over the next few


@dataclass(frozen=True)
class Claim:
    """A piece in a worker's hands, and its job as it stood when the piece was claimed."""

    job: JobRecord
    lease: Lease


# A piece's job as it now stands, unless the piece was not wanted, and the worker's next claim.
HandedIn: TypeAlias = tuple[JobRecord | None, Claim | None]


def claim_on_waking(store: Store) -> Claim | None:
    """Keep looking for a moment, since a wake-up call may have overtaken its job's commit."""
    pause = WAKEFUL_SECONDS / 40
    while not (claim := claim_next(store)) and pause < WAKEFUL_SECONDS:
        time.sleep(pause)
        pause *= 1.5  # together they last at least WAKEFUL_SECONDS
    return claim


def claim_next(store: Store) -> Claim | None:
    """Claim a piece for the key that has the fewest pieces in workers' hands.

    No key gets more processes than have registered. Each worker has one more process than it
    registers, so one is free for a second key even while the first key's pieces are slow.
    """
    owners = list(owner_totals(store, READY_JOBS))
    if not owners:
        return None
    held, most = _pieces_held(store), store.count(WORKERS) or ALL
    for owner in sorted(owners, key=lambda owner: (held[owner], random.random())):
        if held[owner] < most and (claim := _claim_for(store, owner)):
            if _pieces_held(store)[owner] <= most:
                return claim
            hand_back(store, claim)  # another process took the key's last place at the same moment
            return claim_next(store)
    return None


@atomic
def renew(transaction: Transaction, claim: Claim, seconds: float, settings: Settings) -> bool:
    """Renew the lease of a piece that has used so many seconds, and say if it is still wanted."""
    job, lease = _held(transaction, claim)
    if not (job and lease):
        return False
    if job.seconds + seconds > settings.max_job_seconds:
        end_job(transaction, job, Status.FAILED, failures.time_limit(settings.max_job_seconds))
        return False
    lease.renewals += 1
    save(transaction, job)
    return True


@atomic
def complete(
    transaction: Transaction,
    claim: Claim,
    stage: Callable[[JobRecord], Staged],
    seconds: Callable[[], float],
    settings: Settings,
    *,
    goes_on: bool = False,
) -> HandedIn:
    """Hand in a piece.

    `stage` gives the piece's output or, if this was the job's last piece, the whole result.
    While no other key waits, a worker that `goes_on` keeps its place, which saves a commit.
    """
    job, lease = _held(transaction, claim)
    if not (job and lease):
        return None, None
    job.leases.remove(lease)
    job.done += 1
    value = stage(job)
    job.seconds += seconds()
    if job.done == job.pieces:
        attach(transaction, job, RESULT, value)
        end_job(transaction, job, Status.SUCCEEDED)
    elif job.seconds > settings.max_job_seconds:
        end_job(transaction, job, Status.FAILED, failures.time_limit(settings.max_job_seconds))
    else:
        attach(transaction, job, output_name(lease.piece), value)
        job.stored_bytes += size_of(value)
        save(transaction, job)
    if goes_on and _may_keep_place(transaction.store, job.owner):
        job_id = _next_in_line(transaction, job.owner)
        following = load(transaction, JobRecord, job_id) if job_id else None
        if following and following.has_piece_ready:
            return job, _lease_piece(transaction, following)
    return job, None


@atomic
def fail(transaction: Transaction, claim: Claim, error: Problem) -> JobRecord | None:
    job, lease = _held(transaction, claim)
    if not (job and lease):
        return None
    end_job(transaction, job, Status.FAILED, error)
    return job


@atomic
def hand_back(transaction: Transaction, claim: Claim) -> None:
    """Give a piece up for another worker to take at once. This uses up no attempt."""
    job, lease = _held(transaction, claim)
    if job and lease:
        _take_back(transaction, job, lease)
        save(transaction, job)


@atomic
def start_over(transaction: Transaction, claim: Claim, release: str, pieces: int) -> None:
    """Drop what another release has done, since it may have cut and computed the job otherwise."""
    job, lease = _held(transaction, claim)
    if job and lease:
        detach(transaction, job, job.outputs())
        job.release, job.pieces = release, pieces
        job.turn = current_turn(transaction.store, job.owner)
        job.handed_out, job.done, job.leases, job.returned, job.losses = 0, 0, [], [], []
        job.seconds = 0
        save(transaction, job)


@atomic
def reclaim(
    transaction: Transaction, name: str, renewals: float, settings: Settings
) -> JobRecord | None:
    """Take back the named lease unless it has been renewed again, and if so return its job."""
    job = load(transaction, JobRecord, name.partition(" ")[0])
    lease = job and next((each for each in job.leases if job.lease_name(each) == name), None)
    if not (job and lease):
        transaction.change.scores[LEASES, name] = None
        return None
    if lease.renewals != renewals:
        return None
    _take_back(transaction, job, lease)
    job.losses.append(lease.piece)
    metrics.count_retry(transaction.change)
    if job.losses.count(lease.piece) >= settings.max_attempts:
        end_job(transaction, job, Status.FAILED, failures.worker_lost(settings.max_attempts))
    else:
        save(transaction, job)
    return job


def _may_keep_place(store: Store, owner: str) -> bool:
    """Whether only this key waits, and it holds no more processes than it may."""
    is_alone = owner_totals(store, READY_JOBS).keys() == {owner}
    return is_alone and _pieces_held(store)[owner] <= (store.count(WORKERS) or ALL)


def _pieces_held(store: Store) -> Counter[str]:
    return Counter(name.split(" ", 2)[2] for name, _ in store.scan(LEASES, limit=ALL))


@atomic
def _claim_for(transaction: Transaction, owner: str) -> Claim | None:
    index, store = owned(READY, owner), transaction.store
    while job_id := _next_in_line(transaction, owner):
        job = load(transaction, JobRecord, job_id)
        if job and job.has_piece_ready:
            return _lease_piece(transaction, job)
        # It was taken since the scan. Or it was removed by hand, and must not block the queue.
        store.commit(Change(expected=transaction.change.expected, scores={(index, job_id): None}))
        transaction.change = Change()
        transaction.conflicts += 1
    return None


def _next_in_line(transaction: Transaction, owner: str) -> str | None:
    limit = 1 + CANDIDATES_PER_CONFLICT * transaction.conflicts
    ready = transaction.store.scan(owned(READY, owner), limit=limit)
    return random.choice(ready)[0] if ready else None


def _lease_piece(transaction: Transaction, job: JobRecord) -> Claim:
    if job.returned:
        piece = job.returned.pop(0)
    else:
        piece = job.handed_out
        job.handed_out += 1
    lease = Lease(piece, secrets.token_hex(8))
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
    job.turn = current_turn(transaction.store, job.owner)  # it has waited once already
