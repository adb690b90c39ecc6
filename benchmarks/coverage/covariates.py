"""Markers that rise with age, in studies whose positive cases may be the older."""

from collections.abc import Iterator

import numpy as np

from benchmarks.coverage.findings import Check, Finding
from benchmarks.coverage.populations import Population
from benchmarks.coverage.weights import Sampled, findings

# How much older the positive cases are, in standard deviations, and the covariates.
SCHEMES = {
    "matched for age": (0.0, ["age"]),
    "older positives": (1.0, ["age"]),
    "older positives, and sex": (1.0, ["age", "sex"]),
}


def study(sampled: Sampled, rng: np.random.Generator) -> Iterator[Finding]:
    """The negatives' markers have a mean of 0, so the true residuals are those as drawn."""
    data, (older, covariates) = sampled.population.draw(rng), SCHEMES[sampled.scheme]
    data["age"] = rng.normal(size=len(data["y"])) + older * data["y"]
    data["sex"] = np.arange(len(data["y"])) % 2
    for name in ("a", "b", "c", "null"):
        data[name] = data[name] + sum(data[covariate] for covariate in covariates)
    yield from findings(sampled.population, rng, data, {"adjust": covariates})


POPULATIONS = [
    Sampled(Population("binormal", 0.7, 10, 10), "older positives"),
    Sampled(Population("binormal", 0.95, 10, 10), "matched for age"),
    Sampled(Population("narrow positives", 0.85, 100, 15), "older positives"),
    Sampled(Population("binormal", 0.7, 100, 100), "older positives, and sex"),
]
CHECKS = {"Covariates": Check(study, POPULATIONS)}
