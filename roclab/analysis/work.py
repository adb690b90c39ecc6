"""A job's work in pieces that any process can do, in any order, with one result."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

import numpy as np

from roclab.analysis import figures
from roclab.analysis.parts import Arrays, Runner
from roclab.analysis.results import StudyResult
from roclab.analysis.study import Study
from roclab.arrays import joined
from roclab.garbage import collection_paused
from roclab.memo import remembered
from roclab.packing import pack_arrays, unpack_arrays

SECONDS_PER_UNIT = 1.5e-9  # roughly; it only sets the size of pieces
WORTH_SHARING = 0.012  # seconds of work below which a second process would only add delay
SHORT_TASK_SECONDS = 0.001
PIECE_SECONDS = 0.25  # keeps progress, cancelling and other callers' turns prompt


class _Plan:
    """The tasks laid end to end by cost, and cut into equal pieces."""

    def __init__(self, study: Study) -> None:
        self.tasks = [(owner, task) for owner, task in figures.tasks(study) if task.steps]
        self.starts = [0, *accumulate(task.steps * task.cost for _, task in self.tasks)]
        self.total = self.starts[-1]
        seconds = self.total * SECONDS_PER_UNIT
        pieces = 1 if seconds < WORTH_SHARING else 2 * math.ceil(seconds / PIECE_SECONDS / 2)
        self.pieces = min(pieces, max(sum(task.steps for _, task in self.tasks), 1))
        self.ready: dict[int, Runner] = {}  # the last task's, for the next piece

    def shares(self, piece: int) -> Iterator[tuple[int, range]]:
        """The places of the piece's tasks, each with those of its steps that begin in the piece."""
        start, stop = (self.total * edge // self.pieces for edge in (piece, piece + 1))
        for place in range(bisect_right(self.starts, start) - 1, bisect_left(self.starts, stop)):
            task, begins = self.tasks[place][1], self.starts[place]
            first = -((begins - start) // task.cost) if begins < start else 0
            last = -((begins - stop) // task.cost) if self.starts[place + 1] > stop else task.steps
            if first < last:
                yield place, range(first, last)


def size(study: Study) -> tuple[int, int]:
    """The work in the units of `Task.cost`, and how many numbers it leaves behind."""
    plan = _plan(study)
    return plan.total, sum(task.steps * task.kept for _, task in plan.tasks)


def piece_count(study: Study) -> int:
    return _plan(study).pieces


def suits_threads(study: Study) -> bool:
    """Whether kernels do most of the work. Short tasks would only queue for Python's lock."""
    plan = _plan(study)
    return plan.total * SECONDS_PER_UNIT > len(plan.tasks) * SHORT_TASK_SECONDS


def run_piece(study: Study, index: int) -> bytes:
    plan, outputs = _plan(study), []
    for place, steps in plan.shares(index):
        runner = plan.ready.get(place) or plan.tasks[place][1].start()
        plan.ready = {place: runner}
        outputs.append(runner(steps))
    return pack_arrays(
        [np.array([len(arrays) for arrays in outputs]), *(a for arrays in outputs for a in arrays)]
    )


@collection_paused()
def finish(study: Study, outputs: Sequence[bytes]) -> StudyResult:
    """The whole result, from every piece's output in order."""
    plan = _plan(study)
    shares: list[list[Arrays]] = [[] for _ in plan.tasks]
    for index, output in enumerate(outputs):
        arrays = iter(unpack_arrays(output))
        for (place, _), count in zip(plan.shares(index), next(arrays).tolist(), strict=True):
            shares[place].append(list(islice(arrays, count)))
    found: figures.Outputs = defaultdict(list)
    for (owner, _), own in zip(plan.tasks, shares, strict=True):
        found[owner].append(list(map(joined, zip(*own, strict=True))) if own[1:] else own[0])
    return figures.result(study, found)


@remembered  # so no task may refer to its study
@collection_paused()
def _plan(study: Study) -> _Plan:
    return _Plan(study)
