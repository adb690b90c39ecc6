"""A job as its owner sees it."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from roclab.analysis.work import finish, piece_count, run_piece
from roclab.errors import InputError
from roclab.jobs import Idempotency, Jobs, NotFoundError, QueueFullError, Status, leases, waiting
from roclab.jobs.records import QUEUED, RECORD_BYTES, STORED_BYTES, owner_totals
from tests.support.bench import BAD, LARGE, SMALL, Bench, as_json


def test_a_job_starts_with_the_quick_figures_and_ends_with_the_bootstrap(bench):
    job = bench.submit()
    assert (job.status, job.progress, set(bench.wakes)) == (Status.QUEUED, 0, {1})
    assert abs(job.expires_at - job.created_at - timedelta(days=7)) < timedelta(seconds=1)
    assert as_json(bench.latest(job)) == as_json(job)
    bench.worker.work()
    [quick], [full] = (as_json(each)["result"]["curves"] for each in (job, bench.latest(job)))
    assert quick["auc"]["estimate"] == full["auc"]["estimate"]
    assert not quick.get("band")
    assert len(full["band"]["lower"]) == 101


def test_quick_figures_never_replace_the_result_of_a_worker_that_was_quicker(bench):
    def slowly(_):
        bench.worker.work()
        return b'{"curves": []}'

    latest = as_json(bench.latest(bench.submit(quick_figures=slowly)))
    assert latest["status"] == "succeeded"
    assert latest["result"]["curves"][0]["band"]


def test_a_job_whose_quick_figures_fail_is_still_answered_and_run(bench):
    def failing(_):
        raise MemoryError

    job = bench.submit(quick_figures=failing)
    assert (job.status, job.result) == (Status.QUEUED, None)
    bench.worker.work()
    assert bench.latest(job).status == Status.SUCCEEDED


def test_a_wake_up_call_that_overtakes_its_job_is_heeded_or_else_repeated(bench, monkeypatch):
    submitted = []
    monkeypatch.setattr(time, "sleep", lambda _: submitted or submitted.append(bench.submit()))
    bench.worker.work()
    monkeypatch.undo()
    assert bench.latest(submitted[0]).status == Status.SUCCEEDED

    stored_at_each_call, commit = [], bench.store.commit

    def slow_commit(change):
        time.sleep(2 * leases.WAKEFUL_SECONDS)
        return commit(change)

    monkeypatch.setattr(bench.store, "commit", slow_commit)
    jobs = Jobs(
        bench.store, bench.settings, lambda _: stored_at_each_call.append(bench.store.count(QUEUED))
    )
    jobs.submit("lab", SMALL)
    assert stored_at_each_call == [0, 1]


def test_progress_follows_the_pieces_and_the_result_is_that_of_one_run(bench):
    study, job = LARGE(), bench.submit(LARGE)
    pieces, seen = piece_count(study), []
    while bench.run_one_piece():
        seen.append(bench.latest(job).progress)
    assert pieces > 2
    assert seen == [(done + 1) / pieces for done in range(pieces)]
    direct = finish(study, [run_piece(study, index) for index in range(pieces)])
    assert as_json(bench.latest(job))["result"] == as_json(direct)


def test_cancel_stops_the_work_and_leaves_an_ended_job_alone(bench):
    ended, running = bench.submit(), bench.submit(LARGE)
    bench.run_one_piece()
    bench.run_one_piece()
    assert bench.jobs.cancel("lab", running.id).status is Status.CANCELED
    assert bench.jobs.cancel("lab", ended.id).status is Status.SUCCEEDED
    assert bench.claim() is None


def test_a_long_poll_is_woken_by_the_end_of_its_job(bench, monkeypatch):
    monkeypatch.setattr(waiting, "LOOK_AGAIN_SECONDS", 3600)
    job = bench.submit(LARGE)
    assert not bench.jobs.wait_for_job("lab", job.id, 0.05)
    with ThreadPoolExecutor() as threads:
        poll = threads.submit(bench.jobs.wait_for_job, "lab", job.id, 60)
        bench.worker.work()
        assert poll.result(timeout=20)


def test_another_owners_id_is_as_unknown_as_a_made_up_one(bench):
    jobs = bench.jobs
    calls = {
        bench.submit().id: (jobs.get, jobs.result, jobs.cancel, jobs.delete),
        bench.submit_batch([SMALL]).id: (
            jobs.get_batch,
            jobs.batch_results,
            jobs.cancel_batch,
            jobs.delete_batch,
        ),
        jobs.datasets.add("lab", b"x").id: (jobs.datasets.get, jobs.datasets.delete),
    }
    for real, methods in calls.items():
        for method in methods:
            for owner, wanted in (("other", real), ("lab", f"{real}:result"), ("lab", "\ud800")):
                with pytest.raises(NotFoundError):
                    method(owner, wanted)
    assert jobs.page("other", limit=10).jobs == ()


def test_pages_run_from_the_newest_job_whatever_comes_and_goes(bench):
    ids = [bench.submit().id for _ in range(5)][::-1]
    first = bench.jobs.page("lab", limit=2)
    bench.submit()
    bench.jobs.delete("lab", ids[2])
    second = bench.jobs.page("lab", limit=2, cursor=first.next_cursor)
    assert [job.id for job in first.jobs + second.jobs] == [ids[0], ids[1], ids[3], ids[4]]
    assert second.next_cursor is None
    with pytest.raises(InputError, check=lambda error: error.code == "invalid_cursor"):
        bench.jobs.page("lab", limit=2, cursor="nonsense")


def test_concurrent_retries_make_one_job(bench):
    key = Idempotency("order 1", "content")
    with ThreadPoolExecutor(8) as threads:
        ids = set(threads.map(lambda _: bench.submit(idempotency=key).id, range(8)))
    assert len(ids) == bench.jobs.metrics().queued == 1
    assert Bench(bench.store).submit(BAD, idempotency=key).id in ids  # not even read again


def test_an_idempotency_key_is_bound_to_its_content_and_owner_until_deletion(bench):
    job = bench.submit(idempotency=Idempotency("key", "one"))
    with pytest.raises(InputError, check=lambda error: error.code == "idempotency_key_reused"):
        bench.submit(idempotency=Idempotency("key", "two"))
    assert bench.submit(owner="other", idempotency=Idempotency("key", "one")).id != job.id
    bench.jobs.delete("lab", job.id)
    assert bench.submit(idempotency=Idempotency("key", "two")).id != job.id


def test_a_full_queue_refuses_new_work_but_answers_retries(store):
    bench, key = Bench(store, max_queue_depth=2), Idempotency("key", "content")
    job = bench.submit(idempotency=key)
    with pytest.raises(QueueFullError, match="ROCLAB_MAX_QUEUE_DEPTH"):
        bench.submit_batch([SMALL, SMALL])
    bench.submit()
    with pytest.raises(QueueFullError):
        bench.submit()
    assert bench.submit(idempotency=key).id == job.id
    assert bench.submit(owner="other").status is Status.QUEUED
    bench.worker.work()
    assert bench.submit().status is Status.QUEUED


def test_the_metrics_count_jobs_by_state(bench):
    bench.submit()
    bench.worker.work()
    bench.jobs.cancel("lab", bench.submit().id)
    bench.submit_batch([SMALL] * 3)
    bench.claim()
    queue = bench.jobs.metrics()
    assert (queue.queued, queue.running) == (2, 1)
    assert queue.ended == {Status.SUCCEEDED: 1, Status.FAILED: 0, Status.CANCELED: 1}
    assert queue.seconds_buckets[math.inf] == 2
    assert min(queue.oldest_queued_seconds, queue.seconds_total) > 0


def test_jobs_are_listed_by_status(bench):
    ids = {Status.SUCCEEDED: bench.submit().id}
    bench.worker.work()
    ids[Status.CANCELED] = bench.jobs.cancel("lab", bench.submit().id).id
    ids[Status.RUNNING] = bench.submit().id
    bench.claim()
    ids[Status.QUEUED] = bench.submit().id
    for status in Status:
        listed = [job.id for job in bench.jobs.page("lab", limit=1, status=status).jobs]
        assert listed == ([ids[status]] if status in ids else [])


def test_batches_and_datasets_are_listed_for_their_owner_alone(bench):
    jobs, ended = bench.jobs, bench.submit_batch([SMALL, BAD])
    bench.worker.work()
    batches = [bench.submit_batch([SMALL]), jobs.get_batch("lab", ended.id)]
    assert list(jobs.batch_page("lab", limit=5).batches) == [replace(b, items=()) for b in batches]
    older, newer = (jobs.datasets.add("lab", b"x").id for _ in range(2))
    page = jobs.datasets.page("lab", limit=1)
    assert ([each.id for each in page.datasets], page.next_cursor) == ([newer], older)
    assert jobs.batch_page("other", limit=5).batches == ()
    assert jobs.datasets.page("other", limit=5).datasets == ()


def test_an_idempotency_key_is_found_under_its_other_spelling(bench):
    job = bench.submit(idempotency=Idempotency('"key"', "content"))
    assert bench.submit(idempotency=Idempotency("key", "content", alias='"key"')).id == job.id


def test_a_keys_stored_bytes_follow_its_job(bench):
    def held():
        return owner_totals(bench.store, STORED_BYTES).get("lab", 0)

    job, accepted = bench.submit(LARGE), held()
    bench.run_one_piece()
    assert held() > accepted > 20_000
    bench.worker.work()
    assert held() == RECORD_BYTES + len(bench.jobs.result("lab", job.id)[1])
    bench.jobs.delete("lab", job.id)
    assert held() == 0
