"""Sampling weights. The study here also serves the other designs that keep one binary outcome."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from benchmarks.coverage.findings import Check, Finding, holds, rejects, run, seed_from
from benchmarks.coverage.one_curve import PREVALENCE, SPECIFICITY, measures, truths
from benchmarks.coverage.populations import Population
from tests.analysis.running import higher, rows_of

Data = dict[str, np.ndarray]
POOL = 8  # times as many as are sampled from it


@dataclass(frozen=True)
class Sampled:
    """A population, and how a study came by its cases."""

    population: Population
    scheme: str

    def __str__(self) -> str:
        return f"{self.population}, {self.scheme}"


def findings(
    population: Population,
    rng: np.random.Generator,
    data: Data,
    marker: dict[str, Any],
    **keys: Any,
) -> Iterator[Finding]:
    """Of a study whose markers, each with the keys in `marker`, should give the true curves."""
    truth = truths(population)
    threshold = float(truth["Youden's"])
    spec = {"data": data, "prevalence": PREVALENCE, **keys}
    fixed = {"method": "fixed", "threshold": threshold}
    result = run(
        **spec,
        markers=higher("a", **marker),
        cutoffs=[fixed, {"method": "youden"}],
        partial_auc={"specificity": [SPECIFICITY, 1]},
        bootstrap={"replicates": 400, "seed": seed_from(rng)},
    )
    if not result:
        return
    (curve,) = result["curves"]
    yield holds("AUC", curve["auc"], truth["auc"])
    yield holds("AUC", curve["auc"]["wald_ci"], truth["auc"], usual=True)
    yield holds("Bootstrap: AUC", curve["auc"]["bootstrap"], truth["auc"])
    yield holds("Bootstrap: partial AUC", curve["partial_auc"], truth["partial"])
    if band := curve["band"]:
        low, high = np.array(band["lower"]) - 1e-9, np.array(band["upper"]) + 1e-9
        inside = (low <= truth["band"]) & (truth["band"] <= high)
        yield Finding("interval", "Band, at the worst of its 101 specificities", inside)
    for kind, cutoff in zip(("fixed", "chosen"), curve["cutoffs"], strict=True):
        at = np.inf if cutoff["threshold"] is None else cutoff["threshold"]
        for name, value in measures(*population.rates(at)).items():
            if name in ("sensitivity", "specificity", "lr_positive", "lr_negative"):
                yield holds(f"Measures of a {kind} cutoff|{name}", cutoff[name], value)
                if limits := cutoff["bootstrap"]:
                    yield holds(f"Bootstrap: a {kind} cutoff|{name}", limits[name], value)

    markers = higher("a", "b", "c", **marker)
    if result := run(**spec, markers=markers, cutoffs=[fixed], compare={}):
        for pair in result["comparisons"]:
            yield rejects("Paired DeLong", pair)
            for test in pair["mcnemar"]:
                yield rejects("McNemar", test["sensitivity"])
        yield rejects("Omnibus, three markers", result["omnibus"][0])
    if result := run(**spec, markers=higher("null", **marker), cutoffs=[]):
        yield rejects("AUC against 0.5", result["curves"][0]["auc"])


@cache
def pool_of(population: Population) -> Population:
    sizes = {key: POOL * getattr(population, key) for key in ("positives", "negatives")}
    return replace(population, **sizes)


def study(sampled: Sampled, rng: np.random.Generator) -> Iterator[Finding]:
    population = sampled.population
    pool = pool_of(population).draw(rng)
    if sampled.scheme == "unrelated weights":
        weights, is_drawn = rng.lognormal(sigma=0.6, size=len(pool["y"])), True
    else:
        weights = np.where(pool["a"] >= truths(population)["Youden's"], 1.0, 3.0)
        is_drawn = rng.random(len(weights)) < 1 / weights
    sizes = (1, population.positives), (0, population.negatives)
    rows = np.concatenate([np.flatnonzero(is_drawn & (pool["y"] == y))[:n] for y, n in sizes])
    data = rows_of(pool | {"w": weights * np.where(pool["y"], 1, 10)}, rows)
    yield from findings(population, rng, data, {}, weight="w")


POPULATIONS = [
    Sampled(Population("binormal", 0.7, 10, 10), "unrelated weights"),
    Sampled(Population("binormal", 0.95, 10, 10), "low results undersampled"),
    Sampled(Population("some look healthy", 0.85, 30, 30), "low results undersampled"),
    Sampled(Population("five grades", 0.85, 100, 100), "low results undersampled"),
]
CHECKS = {"Sampling weights": Check(study, POPULATIONS)}
