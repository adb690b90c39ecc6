"""Runs the checks of every module in this package, and sums up what they find."""

import pkgutil
import zlib
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.coverage.findings import Check

LEAST_COVERAGE, MOST_REJECTED = 0.92, 0.075


class Key(NamedTuple):
    kind: str
    name: str
    usual: bool


class Rate(NamedTuple):
    mean: Any  # an array for a band
    studies: int


def checks() -> dict[str, Check]:
    names = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    modules = (import_module(f"{__package__}.{name}") for name in names if name != "__main__")
    return {name: check for m in modules for name, check in getattr(m, "CHECKS", {}).items()}


def simulate(name: str, population: Any, studies: int, in_doubt: int = 0) -> dict[Key, Rate]:
    """Studies that give no interval or test, such as separated models, are not counted.

    Where a figure then seems to miss its level, the population gets `in_doubt` more studies.
    """
    rng, study = (
        np.random.default_rng(zlib.crc32(f"{name} {population}".encode())),
        checks()[name].study,
    )
    found = defaultdict(list)

    def add(count: int) -> dict[Key, Rate]:
        for _ in range(count):
            for finding in study(population, rng):
                if finding.value is not None:
                    found[Key(finding.kind, finding.name, finding.usual)].append(finding.value)
        return {key: Rate(np.mean(values, axis=0), len(values)) for key, values in found.items()}

    rates = add(studies)
    return add(in_doubt) if any(_misses(*each) for each in rates.items()) else rates


def _misses(key: Key, rate: Rate) -> bool:
    is_low = key.kind == "interval" and np.min(rate.mean) < LEAST_COVERAGE
    return not key.usual and (is_low or (key.kind == "test" and rate.mean > MOST_REJECTED))
