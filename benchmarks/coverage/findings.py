"""What one simulated study shows, and how a study is run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import orjson

from roclab.errors import InputError
from roclab.library import running
from roclab.schemas.derive import to_json
from tests.analysis.running import study_of


class Finding(NamedTuple):
    kind: Literal["interval", "test", "error"]
    name: str
    value: Any  # whether it held or rejected, or an error; an array for a band; None if not given
    usual: bool = False  # whether it is by the usual method, and not roclab's default


@dataclass(frozen=True)
class Check:
    """Draws one study from a population, and yields its findings."""

    study: Callable[[Any, np.random.Generator], Iterator[Finding]]
    populations: Sequence[Any]


def run(**spec: Any) -> dict[str, Any] | None:
    """None if the study is refused, as for a model that separates the classes."""
    try:
        study = study_of(**{"points": "none"} | spec)
    except InputError:
        return None
    return orjson.loads(to_json(running.run(study)))


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def holds(name: str, interval: Any, truth: float, usual: bool = False) -> Finding:
    limits = interval.get("ci") if isinstance(interval, dict) else interval
    if not limits or np.isnan(truth):
        return Finding("interval", name, None, usual)
    low, high = limits
    inside = (low is None or low <= truth + 1e-9) and (high is None or truth - 1e-9 <= high)
    return Finding("interval", name, inside, usual)


def rejects(name: str, test: dict[str, Any] | None, key: str = "p_value") -> Finding:
    return Finding("test", name, None if not test or test[key] is None else test[key] <= 0.05)
