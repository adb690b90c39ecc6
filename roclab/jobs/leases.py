"""How workers share out the pieces of jobs.

A worker holds a piece under a lease, which it renews while it lives. A lease that is no longer
renewed is taken back and its token stops counting, so a worker that returns late changes nothing.

A worker's hand is the pieces that it holds. That is one, or several small studies of batches, which
then share a token and a commit. After any mishap, each of those runs alone.
"""

import random
import secrets
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple, TypeAlias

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
    load_all,
    output_name,
    owned,
    save,
)
from roclab.jobs.stores.base import Change, Store, Transaction, atomic
from roclab.schemas.problems import Problem
from roclab.settings import Settings

WAKEFUL_SECONDS = 0.01  # by how much a wake-up call may come ahead of its job
CANDIDATES_PER_CONFLICT = 8  # workers that collide over a job spread out over the next few
SMALL_STUDY_BYTES = 2**16


@dataclass(frozen=True)
class Claim:
    """A piece in a worker's hands, and its job as it stood when the piece was claimed."""

    job: JobRecord
    lease: Lease


Hand: TypeAlias = Sequence[Claim]


class HandedIn(NamedTuple):
    jobs: Sequence[JobRecord] = ()  # as they now stand, if their pieces were still wanted
    next_hand: Hand = ()


class _Demand(NamedTuple):
    waiting: list[str]  # the keys that have a piece ready
    held: Counter[str]  # the processes that each key occupies
    most: int  # that one key may occupy


def claim_on_waking(store: Store) -> Hand:
    """Keep looking for a moment, since a wake-up call may have overtaken its job's commit."""
    pause = WAKEFUL_SECONDS / 40
    while not (hand := claim_next(store)) and pause < WAKEFUL_SECONDS:
        time.sleep(pause)
        pause *= 1.5  # together they last at least WAKEFUL_SECONDS
    return hand


def claim_next(store: Store) -> Hand:
    """Claim a piece for the key that occupies the fewest processes.

    No key gets more processes than have registered. Each worker has one more process than it
    registers, so one is free for a second key even while the first key's pieces are slow.
    """
    waiting, held, most = _demand(store)
    for owner in sorted(waiting, key=lambda owner: (held[owner], random.random())):
        if held[owner] < most and (hand := _claim_for(store, owner)):
            if _demand(store).held[owner] <= most:
                return hand
            hand_back(store, hand)  # another process has just taken the key's last place
            return claim_next(store)
    return ()


@atomic
def renew(transaction: Transaction, hand: Hand, seconds: float, settings: Settings) -> bool:
    """Renew the leases of pieces that have each used so many seconds. Say if any is wanted."""
    held = _held(transaction, hand)
    for job, lease in held:
        if job.seconds + seconds > settings.max_job_seconds:
            end_job(transaction, job, Status.FAILED, failures.time_limit(settings.max_job_seconds))
        else:
            lease.renewals += 1
            save(transaction, job)
    return any(not job.status.ended for job, _ in held)


@atomic
def complete(
    transaction: Transaction,
    hand: Hand,
    stage: Callable[[Sequence[JobRecord]], Sequence[Staged]],
    seconds: Callable[[], float],
    settings: Settings,
    *,
    takes: Callable[[], int] = int,
) -> HandedIn:
    """Hand in pieces.

    For each job, `stage` gives the piece's output or, if it was the last piece, the whole result.
    While no other key waits, the worker keeps its place and `takes` up to so many more pieces.
    """
    held = _held(transaction, hand)
    if not held:
        return HandedIn()
    for job, lease in held:
        job.leases.remove(lease)
        job.done += 1
    jobs = [job for job, _ in held]
    values, spent = stage(jobs), seconds()
    for (job, lease), value in zip(held, values, strict=True):
        job.seconds += spent
        if job.done == job.pieces:
            attach(transaction, job, RESULT, value)
            end_job(transaction, job, Status.SUCCEEDED)
        elif job.seconds > settings.max_job_seconds:
            end_job(transaction, job, Status.FAILED, failures.time_limit(settings.max_job_seconds))
        else:
            attach(transaction, job, output_name(lease.piece), value)
            job.stored_bytes += size_of(value)
            save(transaction, job)
    if (count := takes()) and _may_keep_place(transaction.store, owner := jobs[0].owner):
        in_line = load_all(transaction, JobRecord, _next_in_line(transaction, owner, count))
        ready = [job for job in in_line if job.has_piece_ready]
        return HandedIn(
            jobs, _lease(transaction, [*takewhile(may_share_a_hand, ready)] or ready[:1])
        )
    return HandedIn(jobs)


def may_share_a_hand(job: JobRecord) -> bool:
    is_small = job.pieces == 1 and job.stored_bytes <= SMALL_STUDY_BYTES
    return bool(job.batch) and is_small and not job.returned


@atomic
def fail(transaction: Transaction, claim: Claim, error: Problem) -> HandedIn:
    held = _held(transaction, [claim])
    for job, _ in held:
        end_job(transaction, job, Status.FAILED, error)
    return HandedIn([job for job, _ in held])


@atomic
def hand_back(transaction: Transaction, hand: Hand) -> None:
    """Give pieces up for another worker to take at once. This uses up no attempt."""
    for job, lease in _held(transaction, hand):
        _take_back(transaction, job, lease)
        save(transaction, job)


@atomic
def start_over(transaction: Transaction, claim: Claim, release: str, pieces: int) -> None:
    """Drop what another release has done, since it may have cut and computed the job otherwise."""
    for job, _ in _held(transaction, [claim]):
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
    if not lease.is_shared:  # or else another study may be to blame
        job.losses.append(lease.piece)
    metrics.count_retry(transaction.change)
    if job.losses.count(lease.piece) >= settings.max_attempts:
        end_job(transaction, job, Status.FAILED, failures.worker_lost(settings.max_attempts))
    else:
        save(transaction, job)
    return job


def _may_keep_place(store: Store, owner: str) -> bool:
    """Whether only this key waits, and it holds no more processes than it may."""
    waiting, held, most = _demand(store)
    return waiting == [owner] and held[owner] <= most


def _demand(store: Store) -> _Demand:
    ready, leases, workers = store.members(READY_JOBS, LEASES, WORKERS)
    hands = {tuple(name.split(" ", 2)[1:]) for name in leases}
    waiting = [owner for owner, jobs in ready.items() if jobs >= 1]
    return _Demand(waiting, Counter(owner for _, owner in hands), len(workers) or ALL)


@atomic
def _claim_for(transaction: Transaction, owner: str) -> Hand:
    index, store = owned(READY, owner), transaction.store
    while in_line := _next_in_line(transaction, owner, 1):
        job = load(transaction, JobRecord, job_id := in_line[0])
        if job and job.has_piece_ready:
            return _lease(transaction, [job])
        # It was taken since the scan. Or it was removed by hand, and must not block the queue.
        store.commit(Change(expected=transaction.change.expected, scores={(index, job_id): None}))
        transaction.change = Change()
        transaction.conflicts += 1
    return ()


def _next_in_line(transaction: Transaction, owner: str, count: int) -> list[str]:
    limit = count * (1 + CANDIDATES_PER_CONFLICT * transaction.conflicts)
    ready = transaction.store.scan(owned(READY, owner), limit=limit)
    first = random.randint(0, max(len(ready) - count, 0))
    return [job_id for job_id, _ in ready[first : first + count]]


def _lease(transaction: Transaction, jobs: Sequence[JobRecord]) -> Hand:
    token = secrets.token_hex(8)
    for job in jobs:
        if job.returned:
            piece = job.returned.pop(0)
        else:
            piece = job.handed_out
            job.handed_out += 1
        job.leases.append(Lease(piece, token, is_shared=len(jobs) > 1))
        job.status = Status.RUNNING
        job.turn += 1
        save(transaction, job)
    return [Claim(job, job.leases[-1]) for job in jobs]


def _held(transaction: Transaction, hand: Hand) -> list[tuple[JobRecord, Lease]]:
    """The jobs as they now stand, of those pieces whose leases still count."""
    jobs = load_all(transaction, JobRecord, [claim.job.id for claim in hand])
    return [
        (job, lease) for job in jobs for lease in job.leases if lease.token == hand[0].lease.token
    ]


def _take_back(transaction: Transaction, job: JobRecord, lease: Lease) -> None:
    job.leases.remove(lease)
    job.returned.append(lease.piece)
    job.turn = current_turn(transaction.store, job.owner)  # it has waited once already
