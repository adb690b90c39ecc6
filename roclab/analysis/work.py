"""A job's work in pieces that any process can do, in any order, with one result."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from roclab.analysis import figures
from roclab.analysis.parts import Runner, Task
from roclab.analysis.results import StudyResult
from roclab.analysis.study import Study
from roclab.garbage import collection_paused
from roclab.packing import pack_arrays, unpack_arrays

SECONDS_PER_UNIT = 1.5e-9  # roughly; it only sets the size of pieces
WORTH_SHARING = 0.012  # seconds of work below which a second process would only add delay
SHORT_TASK_SECONDS = 0.001
PIECE_SECONDS = 0.25  # keeps progress, cancelling and other callers' turns prompt


@dataclass
class _Plan:
    """The tasks laid end to end by cost, and cut into equal pieces."""

    tasks: dict[Task, figures.Owner]
    total: int
    pieces: int
    ready: dict[Task, Runner] = field(default_factory=dict)  # the last one, for the next piece

    def shares(self, piece: int) -> Iterator[tuple[Task, range]]:
        start, stop = (self.total * edge // self.pieces for edge in (piece, piece + 1))
        for task in self.tasks:
            first, last = (min(max(-(-edge // task.cost), 0), task.steps) for edge in (start, stop))
            if first < last:
                yield task, range(first, last)
            start, stop = start - task.steps * task.cost, stop - task.steps * task.cost
            if stop <= 0:
                return


_plans: WeakKeyDictionary[Study, _Plan] = WeakKeyDictionary()  # so no task may refer to its study


def tasks(study: Study) -> list[Task]:
    return list(_plan(study).tasks)


def piece_count(study: Study) -> int:
    return _plan(study).pieces


def suits_threads(study: Study) -> bool:
    """Whether kernels do most of the work. Short tasks would only queue for Python's lock."""
    plan = _plan(study)
    return plan.total * SECONDS_PER_UNIT > len(plan.tasks) * SHORT_TASK_SECONDS


def run_piece(study: Study, index: int) -> bytes:
    plan, outputs = _plan(study), []
    for task, steps in plan.shares(index):
        runner = plan.ready.get(task) or task.start()
        plan.ready = {task: runner}
        outputs.append(runner(steps))
    return pack_arrays(
        [np.array([len(arrays) for arrays in outputs]), *(a for arrays in outputs for a in arrays)]
    )


@collection_paused()
def finish(study: Study, outputs: Sequence[bytes]) -> StudyResult:
    """The whole result, from every piece's output in order."""
    plan = _plan(study)
    shares: dict[Task, list[list[np.ndarray]]] = defaultdict(list)
    for index, output in enumerate(outputs):
        arrays = iter(unpack_arrays(output))
        for (task, _), count in zip(plan.shares(index), next(arrays), strict=True):
            shares[task].append([next(arrays) for _ in range(count)])
    found: figures.Outputs = defaultdict(list)
    for task, owner in plan.tasks.items():
        found[owner].append([_joined(same) for same in zip(*shares.pop(task), strict=True)])
    return figures.result(study, found)


def _joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=-1)


def _plan(study: Study) -> _Plan:
    if study not in _plans:
        found = {task: owner for owner, task in figures.tasks(study) if task.steps}
        total = sum(task.steps * task.cost for task in found)
        seconds = total * SECONDS_PER_UNIT
        pieces = 1 if seconds < WORTH_SHARING else 2 * math.ceil(seconds / PIECE_SECONDS / 2)
        _plans[study] = _Plan(found, total, min(pieces, max(sum(task.steps for task in found), 1)))
    return _plans[study]
