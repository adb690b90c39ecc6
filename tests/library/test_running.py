"""Threads, progress, limits and imports."""

import subprocess
import sys
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import roclab
from roclab.analysis import work
from tests.library.studies import EXAMPLES, HIGHER, SPEC, columns

Y, X = columns(300)


@pytest.fixture
def pieces(monkeypatch):
    """Cuts work finely, and notes the thread that ran each piece."""
    threads, run_piece = [], work.run_piece
    monkeypatch.setattr(work, "WORTH_SHARING", 0)
    monkeypatch.setattr(work, "PIECE_SECONDS", 0.0002)
    monkeypatch.setattr(
        work, "run_piece", lambda *a: threads.append(threading.get_ident()) or run_piece(*a)
    )
    return threads


@pytest.mark.slow
def test_threads_share_the_work_and_change_no_figure(pieces):
    arguments = EXAMPLES / "sepsis.csv", EXAMPLES / "study.json"
    alone = roclab.analyze(*arguments, threads=1).to_json()
    pieces.clear()
    assert roclab.analyze(*arguments, threads=4).to_json() == alone
    assert len(set(pieces)) > 1


def test_progress_rises_to_one_and_is_silent_unless_watched(pieces, capsys):
    shares = []
    roclab.roc(Y, X, **HIGHER, bootstrap={}, progress=shares.append)
    assert (shares, shares[-1], len(shares)) == (sorted(shares), 1, len(pieces))
    roclab.roc(Y, X, **HIGHER, bootstrap={})
    assert capsys.readouterr().err == ""
    roclab.roc(Y, X, **HIGHER, bootstrap={}, progress=True)
    assert "#] 100%" in capsys.readouterr().err


def test_an_interruption_stops_the_work(pieces):
    def interrupt(share):
        pieces.append(1 / share)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        roclab.roc(Y, X, **HIGHER, bootstrap={"replicates": 400_000}, progress=interrupt, threads=2)
    assert len(pieces) < min(pieces) / 2


def test_the_callers_blas_threads_change_no_figure_and_are_restored():
    random = np.random.default_rng(1)
    table = {"y": np.arange(30_000) % 2, "x": random.random(30_000).round(4)}
    spec, texts = SPEC | {"models": [{"name": "model", "predictors": ["x"]}]}, set()
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            before = threadpool_info()
            texts.add(roclab.analyze(table, spec).to_json())
            assert threadpool_info() == before
    assert len(texts) == 1


def test_only_the_callers_own_limits_apply(monkeypatch):
    table, spec = {"y": Y, "x": X}, SPEC | {"markers": SPEC["markers"] * 501, "points": "none"}
    assert len(roclab.analyze(table, spec).curves) == 501
    monkeypatch.setenv("ROCLAB_MAX_ROWS", "10")
    with pytest.raises(roclab.InputError, match="ROCLAB_MAX_ROWS"):
        roclab.analyze(table, SPEC)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["csv.gz", "xlsx", "dta", "parquet"])
def test_files_whose_readers_have_limits_are_read(tmp_path, ending):
    import pandas as pd

    writer = {"csv.gz": "csv", "xlsx": "excel", "dta": "stata"}.get(ending, ending)
    getattr(pd.DataFrame({"y": Y, "x": X}), f"to_{writer}")(path := tmp_path / f"table.{ending}")
    assert roclab.analyze(path, SPEC).curves[0].auc == roclab.roc(Y, X, **HIGHER).auc


IMPORTS = """
import sys

POSIX = "fcntl", "grp", "pwd", "resource", "termios", "pty", "tty", "syslog"
sys.modules.update(dict.fromkeys(POSIX))  # importing any of them now fails, as on Windows
import roclab

assert not {"numpy", "numba", "httpx", "pyarrow"} & set(sys.modules)
import os

del os.fork, os.sched_getaffinity
print(roclab.analyze(*sys.argv[1:]), roclab.Client, *{name.split(".")[0] for name in sys.modules})
"""


@pytest.mark.slow
def test_the_library_needs_no_server_no_drawing_and_no_posix():
    command = [sys.executable, "-c", IMPORTS, EXAMPLES / "sepsis.csv", EXAMPLES / "study.json"]
    words = set(subprocess.check_output(command, text=True).split())
    assert "numba" in words
    assert not words & {"flask", "celery", "redis", "matplotlib", "reportlab", "roclab_service"}
