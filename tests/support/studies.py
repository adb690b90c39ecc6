"""Synthetic studies."""

import numpy as np


def synthetic_spec(rows=200, *, seed=1, replicates=2000):
    """A binormal marker with a true AUC of 0.76, and a seeded bootstrap."""
    ill = np.arange(rows) % 2
    marker = np.random.default_rng(seed).normal(ill)
    return {
        "data": {"ill": ill.tolist(), "marker": marker.round(6).tolist()},
        "outcome": {"column": "ill", "positive": 1},
        "markers": [{"column": "marker", "direction": "higher"}],
        "bootstrap": {"replicates": replicates, "seed": seed},
    }


def slow_spec(rows, *, seed=1, replicates=2000):
    """The same with the percentile bootstrap, whose work grows with rows times replicates."""
    spec = synthetic_spec(rows, seed=seed, replicates=replicates)
    spec["bootstrap"]["method"] = "percentile"
    return spec
