"""A small synthetic study, and the service's answers to compare with."""

from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
SPEC = {
    "outcome": {"column": "y", "positive": 1},
    "markers": [{"column": "x", "direction": "higher"}],
}
HIGHER = {"positive": 1, "direction": "higher"}


def columns(rows=60):
    """Whole scores from 0 to 99, which every numeric type holds exactly."""
    random = np.random.default_rng(0)
    y = np.arange(rows) % 3 // 2
    return y, random.integers(70, size=rows) + 30 * y
