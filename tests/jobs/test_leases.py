"""Sharing pieces, and what happens when their workers stall, die or stop."""

import time

import orjson
import pytest

from roclab.analysis import work
from roclab.jobs import Status, leases, worker
from roclab.jobs.records import LEASES, WORKERS
from roclab.jobs.stores.base import Change
from roclab_worker.sweeper import SWEEPS_PER_LEASE, Sweeper
from tests.support.bench import LARGE, SMALL, Bench, as_json, maker
from tests.support.studies import slow_spec, synthetic_spec

HUGE = maker(slow_spec(50_000, replicates=100_000))
AT_ONCE = 1e-9


def hand_in_and_take(bench, hand, count):
    done = bench.store, hand, lambda jobs: [b"{}"] * len(jobs), float, bench.settings
    return leases.complete(*done, takes=lambda: count).next_hand


def test_workers_get_different_pieces_of_one_job(bench):
    job = bench.submit(LARGE)
    claims = [bench.claim(), bench.claim()]
    assert [(claim.job.id, claim.lease.piece) for claim in claims] == [(job.id, 0), (job.id, 1)]


def test_a_small_job_waits_for_one_piece_of_each_large_one_at_most(bench):
    bench.submit_batch([SMALL] * 50)
    bench.submit(HUGE)
    for _ in range(10):
        bench.claim()
    small = bench.submit()
    assert small.id in [bench.claim().job.id for _ in range(5)]


def test_a_stream_of_small_jobs_does_not_starve_a_large_one(bench):
    huge, served = bench.submit(HUGE), []
    for _ in range(20):
        bench.submit()
        served.append(bench.claim().job.id)
    assert served.count(huge.id) >= 4


def test_handing_in_claims_the_next_piece_only_while_no_other_key_waits(bench):
    def hand_in(claim):
        return next(iter(hand_in_and_take(bench, [claim], 1)), None)

    jobs = [bench.submit() for _ in range(3)]
    following = hand_in(bench.claim())
    assert following.job.id == jobs[1].id
    assert [bench.latest(job).status for job in jobs] == ["succeeded", "running", "queued"]
    bench.submit(owner="other")
    assert hand_in(following) is None
    assert bench.store.count(LEASES) == 0


def test_a_key_that_holds_too_many_processes_loses_one_as_it_hands_in(bench):
    bench.submit_batch([SMALL] * 5)
    claims = [bench.claim(), bench.claim()]
    bench.store.commit(Change(scores={(WORKERS, "the only one"): time.time() + 60}))
    kept = [hand_in_and_take(bench, [claim], 1) for claim in claims]
    assert list(map(bool, kept)) == [False, True]


def test_a_worker_that_stops_gives_back_the_piece_that_it_has_just_claimed(bench, monkeypatch):
    ended = []
    monkeypatch.setattr(worker, "log_ending", ended.append)
    first, second = bench.submit_batch([SMALL] * 2).items
    worker.Worker(bench.store, bench.settings, lambda: bool(ended)).work()
    assert [job.id for job in ended] == [first.job]
    assert bench.store.count(LEASES) == 0
    assert bench.claim().job.id == second.job
    assert bench.jobs.metrics().retries == 0


def test_a_hand_is_small_studies_of_batches_and_ends_where_other_work_has_its_turn(bench):
    items = bench.submit_batch([SMALL] * 4 + [LARGE, SMALL]).items
    hand = hand_in_and_take(bench, [bench.claim()], 5)
    assert [claim.job.id for claim in hand] == [item.job for item in items[1:4]]
    assert [claim.job.id for claim in hand_in_and_take(bench, hand, 5)] == [items[4].job]
    assert [bench.jobs.get("lab", item.job).status for item in items[:4]] == ["succeeded"] * 4


def test_a_hand_counts_as_one_process(bench):
    bench.submit_batch([SMALL] * 9)
    bench.store.commit(Change(scores={(WORKERS, name): time.time() + 60 for name in "ab"}))
    assert len(hand_in_and_take(bench, [bench.claim()], 4)) == 4
    assert [bool(bench.claim()), bool(bench.claim())] == [True, False]


def test_the_studies_of_a_lost_hand_use_no_attempt_and_then_run_alone(store):
    bench = Bench(store, max_attempts=1)
    batch = bench.submit_batch([SMALL] * 5)
    hand_in_and_take(bench, [bench.claim()], 4)
    bench.reclaim_all()
    assert len(hand_in_and_take(bench, [bench.claim()], 4)) == 1
    assert bench.reclaim_all().error.code == "worker_lost"
    bench.worker.work()
    assert bench.jobs.get_batch("lab", batch.id).counts.succeeded == 4


@pytest.mark.parametrize("step", ["run_piece", "finish"])
def test_a_study_that_raises_an_error_fails_alone_in_any_hand(bench, monkeypatch, step):
    def faulty(study, *rest):
        if study.seed == 11:
            raise ZeroDivisionError
        return getattr(work, step)(study, *rest)

    monkeypatch.setattr(worker, step, faulty)
    specs = [synthetic_spec(40) | {"bootstrap": {"replicates": 9, "seed": k}} for k in range(30)]
    batch = bench.submit_batch(map(maker, specs))
    bench.worker.work()
    found = list(bench.jobs.batch_results("lab", batch.id))
    assert [item.status for item, _ in found] == ["succeeded"] * 11 + ["failed"] + [
        "succeeded"
    ] * 18
    seeds = [orjson.loads(result)["provenance"]["seed"] for _, result in found if result]
    assert seeds == [k for k in range(30) if k != 11]
    assert bench.jobs.get_batch("lab", batch.id).status is Status.SUCCEEDED


def test_a_study_that_is_canceled_in_a_hand_stays_canceled_and_the_rest_succeed(bench):
    batch = bench.submit_batch([SMALL] * 4)
    hand = hand_in_and_take(bench, [bench.claim()], 3)
    bench.jobs.cancel("lab", batch.items[2].job)
    assert leases.renew(bench.store, hand, 0, bench.settings)
    hand_in_and_take(bench, hand, 0)
    statuses = [item.status for item in bench.jobs.get_batch("lab", batch.id).items]
    assert statuses == ["succeeded", "succeeded", "canceled", "succeeded"]


def test_a_hand_that_is_stuck_costs_its_process_and_fails_none_of_its_studies(store, monkeypatch):
    bench = Bench(store, max_job_seconds=10)
    batch = bench.submit_batch([SMALL] * 4)
    bench.worker.hand = hand_in_and_take(bench, [bench.claim()], 3)
    with monkeypatch.context() as patch:
        patch.setattr(bench.worker, "_seconds", lambda: 100)
        assert [bench.worker.keep_lease() for _ in range(2)] == [True, False]
    assert len(hand_in_and_take(bench, [bench.claim()], 3)) == 1
    assert bench.jobs.get_batch("lab", batch.id).counts.failed == 0


def test_hands_grow_only_while_their_studies_are_quick(bench, monkeypatch):
    def sizes():
        seen = []
        monkeypatch.setattr(worker, "log_ending", lambda _: seen.append(len(bench.worker.hand)))
        bench.submit_batch([SMALL] * 7)
        bench.worker.work()
        return seen

    monkeypatch.setattr(worker, "HAND_SECONDS", 1000)
    assert sizes() == [1, 2, 2, 4, 4, 4, 4]
    monkeypatch.setattr(worker, "HAND_SECONDS", AT_ONCE)
    assert sizes() == [1] * 7


def test_a_lapsed_piece_runs_again_and_its_first_worker_is_fenced_off(store):
    bench = Bench(store)
    job = bench.submit(LARGE)
    stalled = bench.claim()
    assert bench.reclaim_all()
    successor = bench.claim()
    assert successor.lease.piece == stalled.lease.piece
    assert not leases.renew(store, [stalled], 0, bench.settings)
    assert not any(leases.complete(store, [stalled], lambda _: b"stale", float, bench.settings))
    leases.hand_back(store, [successor])
    undisturbed = bench.submit(LARGE)
    bench.worker.work()
    results = [as_json(bench.latest(each))["result"] for each in (job, undisturbed)]
    assert results[0] == results[1]
    assert bench.jobs.metrics().retries == 1


def test_a_renewed_lease_is_not_taken_back(bench):
    bench.submit()
    claim = bench.claim()
    [seen] = bench.store.scan(LEASES, limit=5)
    assert leases.renew(bench.store, [claim], 0, bench.settings)
    assert leases.reclaim(bench.store, *seen, bench.settings) is None


def test_a_piece_that_keeps_losing_its_worker_fails_the_job(store):
    bench = Bench(store, max_attempts=3)
    job, statuses = bench.submit(), []
    for _ in range(3):
        bench.claim()
        statuses.append(bench.reclaim_all().status)
    assert statuses == ["running", "running", "failed"]
    assert bench.latest(job).error.code == "worker_lost"


def test_losses_of_different_pieces_do_not_add_up(store):
    bench = Bench(store, max_attempts=2)
    job = bench.submit(LARGE)
    for _ in range(3):
        bench.claim()
    bench.reclaim_all()
    bench.worker.work()
    assert bench.latest(job).status is Status.SUCCEEDED


def test_a_worker_that_is_told_to_exit_hands_back_and_uses_no_attempt(store, monkeypatch):
    bench = Bench(store, max_attempts=1)
    job = bench.submit()
    with monkeypatch.context() as patch:
        patch.setattr(worker, "run_piece", lambda *_: exit())
        with pytest.raises(SystemExit):
            bench.worker.work()
    bench.worker.work()
    assert (bench.latest(job).status, bench.jobs.metrics().retries) == (Status.SUCCEEDED, 0)


def test_a_later_release_starts_a_half_done_job_over(bench, monkeypatch):
    undisturbed = bench.submit(LARGE)
    bench.worker.work()
    job = bench.submit(LARGE)
    bench.run_one_piece()
    monkeypatch.setattr(worker, "__version__", "later")
    monkeypatch.setattr(work, "PIECE_SECONDS", 0.002)  # it cuts jobs differently
    bench.worker.work()
    assert as_json(bench.latest(job))["result"] == as_json(bench.latest(undisturbed))["result"]


def test_a_job_past_its_time_limit_fails_between_pieces(store):
    bench = Bench(store, max_job_seconds=AT_ONCE)
    job = bench.submit(LARGE)
    bench.worker.work()
    assert bench.latest(job).error.code == "time_limit_exceeded"


def test_a_piece_that_runs_on_past_the_time_limit_costs_its_process(store):
    bench = Bench(store, max_job_seconds=AT_ONCE)
    job = bench.submit()
    bench.worker.hand = [bench.claim()]
    assert [bench.worker.keep_lease(), bench.worker.keep_lease()] == [True, False]
    assert bench.latest(job).error.code == "time_limit_exceeded"


@pytest.mark.parametrize(
    ("error", "code"), [(MemoryError, "out_of_memory"), (ValueError, "internal_error")]
)
def test_an_error_fails_the_job_without_being_quoted(bench, monkeypatch, error, code):
    def explode(*_):
        raise error("patient value 12.5")

    monkeypatch.setattr(worker, "run_piece", explode)
    job = bench.submit()
    bench.worker.work()
    failed = bench.latest(job)
    assert (failed.status, failed.error.code) == (Status.FAILED, code)
    assert "12.5" not in failed.error.detail


def test_a_record_removed_by_hand_does_not_block_the_queue(bench):
    removed, job = bench.submit(), bench.submit()
    bench.store.commit(Change(values={f"job:{removed.id}": None}))
    bench.worker.work()
    assert bench.latest(job).status is Status.SUCCEEDED


def test_a_key_with_many_jobs_gets_no_more_pieces_than_a_key_with_one(bench):
    for _ in range(10):
        bench.submit(owner="greedy")
    bench.submit(LARGE)
    owners = [bench.claim().job.owner for _ in range(6)]
    assert owners.count("lab") == owners.count("greedy")


def test_a_key_gets_no_more_processes_than_have_registered(bench):
    bench.store.commit(Change(scores={(WORKERS, "one"): 0, (WORKERS, "two"): 0}))
    bench.submit(LARGE, owner="greedy")
    assert [bool(bench.claim()) for _ in range(3)] == [True, True, False]
    assert bench.submit().id == bench.claim().job.id


def sweeper_of(bench):
    return Sweeper(bench.store, bench.settings, bench.worker, bench.wakes.append)


def test_a_lease_lapses_after_sweeps_without_a_renewal(bench):
    bench.submit()
    bench.claim()
    sweeper, retries = sweeper_of(bench), []
    for _ in range(SWEEPS_PER_LEASE + 1):
        sweeper.sweep()
        retries.append(bench.jobs.metrics().retries)
    assert retries == [0] * SWEEPS_PER_LEASE + [1]


@pytest.mark.parametrize("jump", [3700, -3700])
def test_a_jump_of_the_clock_costs_a_job_nothing(store, monkeypatch, jump):
    bench, clock = Bench(store, max_attempts=1), time.time
    job, sweeper = bench.submit(), sweeper_of(bench)

    def piece_with_a_jump(*arguments):
        sweeper.sweep()
        monkeypatch.setattr(time, "time", lambda: clock() + jump)
        sweeper.sweep()
        assert bench.worker.keep_lease()
        return work.run_piece(*arguments)

    monkeypatch.setattr(worker, "run_piece", piece_with_a_jump)
    bench.worker.work()
    assert (bench.latest(job).status, bench.jobs.metrics().retries) == (Status.SUCCEEDED, 0)


def test_a_job_whose_study_has_gone_fails_at_once(bench):
    job = bench.submit()
    bench.store.commit(Change(values={f"job:{job.id}:content": None}))
    bench.worker.work()
    assert bench.latest(job).error.code == "data_lost"
