"""The contract that both stores keep."""

import math
import os
from concurrent.futures import ThreadPoolExecutor

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from roclab.jobs.stores.base import Change, atomic


def test_any_bytes_come_back_as_written_and_absent_is_none(store):
    values = {"empty": b"", "binary": bytes(range(256)), "large": os.urandom(20 * 2**20)}
    assert store.commit(Change(values=values))
    assert store.read([*values, "absent"]) == [*values.values(), None]
    assert store.read([]) == []


def test_a_change_with_a_wrong_expectation_does_nothing(store):
    store.commit(Change(values={"a": b"1"}))
    writes = {"values": {"b": b"2"}, "scores": {("index", "m"): 1}, "increments": {("n", "m"): 1}}
    for expected in ({"a": b"0"}, {"a": None}, {"a": b"1", "absent": b""}):
        assert not store.commit(Change(expected=expected, **writes))
    assert (store.read(["b"]), store.count("index"), store.count("n")) == ([None], 0, 0)
    assert store.commit(Change(expected={"a": b"1", "absent": None}, **writes))
    assert (store.read(["b"]), store.count("index"), store.count("n")) == ([b"2"], 1, 1)


SCORES = st.sampled_from([0, 1, 0.1, -1798761600123456, 1798761600.1234567, math.inf])


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.dictionaries(st.sampled_from("abcde"), st.none() | SCORES)), SCORES, SCORES)
def test_an_index_behaves_like_a_sorted_dictionary(store, changes, low, high):
    index, model = os.urandom(8).hex(), {}
    for scores in changes:
        store.commit(Change(scores={(index, member): score for member, score in scores.items()}))
        model = {member: score for member, score in (model | scores).items() if score is not None}
    ordered = sorted(model.items(), key=lambda entry: entry[::-1])
    within = [(member, score) for member, score in ordered if low <= score <= high]
    assert store.scan(index, low=low, high=high, limit=3) == within[:3]
    assert store.count(index) == len(model)
    assert store.members("absent", index) == [{}, model]


def test_increments_add_up(store):
    for amount in (1, 0.5):
        store.commit(Change(increments={("totals", "seconds"): amount}))
    assert store.scan("totals", limit=5) == [("seconds", 1.5)]


def test_concurrent_transactions_lose_no_update(store):
    @atomic
    def count_up(transaction):
        [count] = transaction.read(["count"])
        transaction.change.values["count"] = b"%d" % (int(count or 0) + 1)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count_up, [store] * 200))
    assert store.read(["count"]) == [b"200"]


def test_one_change_may_hold_a_whole_batch(store):
    values = {f"key {number}": b"%d" % number for number in range(10_000)}
    store.commit(Change(values=values))
    assert store.read(list(values)) == list(values.values())


def test_every_listener_hears_committed_announcements_only(store):
    store.check()
    listeners = [store.announcements(), store.announcements()]
    assert [next(listener) for listener in listeners] == ["", ""]
    store.commit(Change(expected={"absent": b"1"}, announcements=["refused"]))
    store.commit(Change(announcements=["one", "two"]))
    for listener in listeners:
        assert [next(listener), next(listener)] == ["one", "two"]
        listener.close()
    assert store.commit(Change(announcements=["to nobody"]))
