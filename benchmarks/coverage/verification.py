"""Partial verification, where a positive result makes the reference standard much likelier."""

from collections.abc import Iterator

import numpy as np

from benchmarks.coverage.findings import Check, Finding
from benchmarks.coverage.one_curve import truths
from benchmarks.coverage.populations import Population
from benchmarks.coverage.weights import Sampled, findings

# The chances of verification after a positive and after a negative result.
CHANCES = {"90% and 40% verified": (0.9, 0.4), "all and 15% verified": (1.0, 0.15)}


def study(sampled: Sampled, rng: np.random.Generator) -> Iterator[Finding]:
    population = sampled.population
    data = population.draw(rng)
    data["referred"] = (data["a"] >= truths(population)["Youden's"]).astype(int)
    chance = np.where(data["referred"], *CHANCES[sampled.scheme])
    data["y"] = np.where(rng.random(len(chance)) < chance, data["y"], np.nan)
    yield from findings(population, rng, data, {}, verification={"by": ["referred"]})


POPULATIONS = [
    Sampled(Population("binormal", 0.7, 15, 20), "90% and 40% verified"),
    Sampled(Population("some look healthy", 0.85, 30, 200), "all and 15% verified"),
    Sampled(Population("wide positives", 0.95, 40, 100), "all and 15% verified"),
    Sampled(Population("five grades", 0.85, 150, 300), "90% and 40% verified"),
]
CHECKS = {"Partial verification": Check(study, POPULATIONS)}
