"""A job's work in pieces that any process can do, in any order, with one result."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from roclab.analysis.budget import SECONDS_PER_UNIT, Task, tasks
from roclab.analysis.comparisons import adjusted, describe_comparison
from roclab.analysis.contrasts import Contrast, contrast, pair_resampler
from roclab.analysis.curves import describe_curve
from roclab.analysis.omnibus import omnibus_tests
from roclab.analysis.pairs import Pair, pairs
from roclab.analysis.resampled import Runner, refitter, resampler, with_bootstrap
from roclab.analysis.results import Result
from roclab.analysis.runner import assemble
from roclab.analysis.study import Study
from roclab.packing import pack_arrays, unpack_arrays
from roclab.stats.models.refit import Refits
from roclab.stats.resampling.generator import stream_key
from roclab.stats.warm_up import warm_up

__all__ = ["finish", "piece_count", "run_piece", "warm_up"]

WORTH_SHARING = 0.012  # seconds of work below which a second process would only add delay
PIECE_SECONDS = 0.25  # keeps progress, cancelling and other callers' turns prompt


@dataclass
class _Plan:
    """The tasks laid end to end by cost, and cut into equal pieces."""

    tasks: list[Task]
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


_plans: WeakKeyDictionary[Study, _Plan] = WeakKeyDictionary()


def piece_count(study: Study) -> int:
    return _plan(study).pieces


def run_piece(study: Study, index: int) -> bytes:
    plan, outputs = _plan(study), []
    for task, steps in plan.shares(index):
        if task not in plan.ready:
            plan.ready = {task: _runner(study, task)}
        outputs.append(plan.ready[task](steps))
    return pack_arrays(
        [np.array([len(arrays) for arrays in outputs]), *(a for arrays in outputs for a in arrays)]
    )


def finish(study: Study, outputs: Sequence[bytes]) -> Result:
    """The whole result, from every piece's output in order."""
    spec = study.spec
    parts: dict[tuple[str, object], list[list[np.ndarray]]] = defaultdict(list)
    for index, output in enumerate(outputs):
        arrays = iter(unpack_arrays(output))
        for (task, _), count in zip(_plan(study).shares(index), next(arrays), strict=True):
            parts[task.kind, task.subject].append([next(arrays) for _ in range(count)])

    def joined(kind: str, subject: object) -> list[np.ndarray]:
        return [np.concatenate(same, axis=-1) for same in zip(*parts[kind, subject], strict=True)]

    curves = []
    for data in study.curves:
        curve = describe_curve(data, spec)
        if answers := joined("bootstrap", data):
            refits = joined("refit", data)
            curve = with_bootstrap(curve, data, spec, answers, Refits(*refits) if refits else None)
        curves.append(curve)
    comparisons = [
        describe_comparison(
            pair,
            spec,
            Contrast(*joined("contrast", pair)[0].tolist()),
            *joined("resample_pair", pair) or [np.empty(0)],
        )
        for pair in pairs(study)
    ]
    return assemble(study, curves, adjusted(comparisons), omnibus_tests(study))


def _plan(study: Study) -> _Plan:
    if study not in _plans:
        found = tasks(study)
        total = sum(task.steps * task.cost for task in found)
        seconds = total * SECONDS_PER_UNIT
        pieces = 1 if seconds < WORTH_SHARING else 2 * math.ceil(seconds / PIECE_SECONDS / 2)
        _plans[study] = _Plan(found, total, min(pieces, max(sum(task.steps for task in found), 1)))
    return _plans[study]


def _runner(study: Study, task: Task) -> Runner:
    subject, spec, seed = task.subject, study.spec, study.seed or 0
    if not isinstance(subject, Pair):
        return (resampler if task.kind == "bootstrap" else refitter)(
            subject, spec, stream_key(seed)
        )
    if task.kind == "contrast":
        return lambda _: [np.array(contrast(subject, spec), float)]
    return pair_resampler(subject, spec, seed)
