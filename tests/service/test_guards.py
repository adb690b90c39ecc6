import os
import threading
import time

import pytest

from roclab_service.http.guards import Budget, RateLimit
from roclab_service.http.problems import Refusal


def test_a_rate_is_counted_per_owner_and_says_when_to_come_back():
    limit = RateLimit(3, ["lab", "ward"])
    for _ in range(3):
        limit.spend("lab")
    with pytest.raises(Refusal) as refused:
        limit.spend("lab")
    assert refused.value.headers == {"Retry-After": "20"}
    limit.spend("ward")


def test_refused_requests_do_not_put_off_the_refill(monkeypatch):
    limit, start = RateLimit(1, ["lab"]), time.monotonic()
    limit.spend("lab")
    for _ in range(5):
        with pytest.raises(Refusal):
            limit.spend("lab")
    monkeypatch.setattr(time, "monotonic", lambda: start + 61)
    limit.spend("lab")


def test_forked_processes_share_a_rate():
    limit = RateLimit(1, ["lab"])
    if (child := os.fork()) == 0:
        limit.spend("lab")
        os._exit(0)
    os.waitpid(child, 0)
    with pytest.raises(Refusal):
        limit.spend("lab")


def test_a_budget_admits_what_fits_and_turns_away_who_waits_too_long():
    budget = Budget(10, timeout=0.05)
    with budget.holding(6), budget.holding(4), pytest.raises(Refusal) as refused:
        budget.holding(1).__enter__()
    assert refused.value.problem.code == "busy"


def test_who_needs_more_than_the_whole_budget_gets_it_alone():
    budget, entered = Budget(10, timeout=10), threading.Event()

    def take_all():
        with budget.holding(1000):
            entered.set()

    with budget.holding(1):
        threading.Thread(target=take_all).start()
        assert not entered.wait(0.1)
    assert entered.wait(5)


def test_a_large_request_is_not_overtaken_by_small_ones():
    budget, order = Budget(10, timeout=10), []

    def take(amount):
        with budget.holding(amount):
            order.append(amount)

    threads = [threading.Thread(target=take, args=[amount]) for amount in (10, 1)]
    with budget.holding(1):
        for thread in threads:
            thread.start()
            time.sleep(0.1)
    for thread in threads:
        thread.join()
    assert order == [10, 1]


def test_an_overdrawn_budget_admits_nobody_until_it_is_repaid():
    budget = Budget(10, timeout=0.01)
    budget.give(-15)
    with pytest.raises(Refusal):
        budget.take(1)
    budget.give(15)
    assert budget.take(10) == 10
