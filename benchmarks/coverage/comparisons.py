"""The tests between markers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks.coverage.findings import Check, Finding, holds, rejects, run, seed_from
from benchmarks.coverage.one_curve import CLUSTERED, SPECIFICITY, truths
from benchmarks.coverage.populations import POPULATIONS, Population
from tests.analysis.running import OUTCOME, higher

MEASURES = {
    "AUC": {},
    "partial AUC": {"measure": "partial_auc"},
    "sensitivity": {"measure": "sensitivity", "specificity": SPECIFICITY},
}


@cache
def worse_than(population: Population) -> Population:
    return replace(population, auc=round(population.auc - 0.05, 2))


def study(population: Population, rng: np.random.Generator, repeats: int = 1) -> Iterator[Finding]:
    worse, seed = worse_than(population), seed_from(rng)
    data = population.draw(np.random.default_rng(seed), repeats)
    data["worse"] = worse.draw(np.random.default_rng(seed), repeats)["b"]
    own, other = truths(population), truths(worse)
    spec = {"data": data, "cluster": "subject" if repeats > 1 else None, "cutoffs": []}

    fixed = [{"method": "fixed", "threshold": float(own["Youden's"])}]
    result = run(**spec | {"cutoffs": fixed}, markers=higher(*"abc"), compare={})
    assert result
    paired = result["comparisons"][0]
    yield rejects("Paired DeLong", paired)
    yield rejects("Omnibus, three markers", result["omnibus"][0])
    yield rejects("McNemar", paired["mcnemar"][0]["sensitivity"])
    yield holds("McNemar difference", paired["mcnemar"][0]["sensitivity"]["difference"], 0)
    yield Finding("test", "Curves cross|same", paired["curves_cross"])

    def pair(*markers: str, **compare: object) -> dict:
        plan = {"replicates": 199, "seed": seed, "band": False} if compare.get("method") else None
        span = {"specificity": [SPECIFICITY, 1]}
        result = run(
            **spec, markers=higher(*markers), partial_auc=span, bootstrap=plan, compare=compare
        )
        assert result
        return result["comparisons"][0]

    gap = own["auc"] - other["auc"]
    found = pair("worse", "a", margin=gap)
    yield holds("Paired DeLong difference", found["difference"], -gap)
    yield rejects("Non-inferiority at the margin|paired", found["non_inferiority"])
    yield Finding("test", "Curves cross|worse", found["curves_cross"])
    yield rejects("Venkatraman, paired", pair("a", "b", method="venkatraman"))
    place = round(100 * SPECIFICITY)
    gaps = gap, own["partial"] - other["partial"], own["band"][place] - other["band"][place]
    for (name, compare), gap in zip(MEASURES.items(), gaps, strict=True):
        yield rejects(f"Bootstrap, {name}", pair("a", "b", method="bootstrap", **compare))
        found = pair("worse", "a", method="bootstrap", margin=float(gap), **compare)
        yield holds(f"Bootstrap: difference in {name}", found["difference"], -gap)
        yield rejects(f"Non-inferiority at the margin|bootstrap {name}", found["non_inferiority"])
    if repeats == 1:
        yield from two_samples(population, rng)


def two_samples(population: Population, rng: np.random.Generator) -> Iterator[Finding]:
    worse = worse_than(population)
    first, second, third = (
        {"data": source.draw(rng), "outcome": OUTCOME, "markers": higher("a")}
        for source in (population, population, worse)
    )

    def pair(*samples: dict, **keys: object) -> dict:
        result = run(samples=samples, cutoffs=[], **keys)
        assert result
        return result["comparisons"][0]

    found = pair(first, second, compare={})
    yield rejects("Unpaired DeLong", found)
    yield Finding("test", "Curves cross|unpaired", found["curves_cross"])
    gap = truths(population)["auc"] - truths(worse)["auc"]
    found = pair(third, first, compare={"margin": gap})
    yield holds("Unpaired DeLong difference", found["difference"], -gap)
    yield rejects("Non-inferiority at the margin|unpaired", found["non_inferiority"])
    plan = {"replicates": 199, "seed": seed_from(rng), "band": False}
    found = pair(first, second, bootstrap=plan, compare={"method": "venkatraman"})
    yield rejects("Venkatraman, unpaired", found)


SHAPES = "binormal", "five grades"
NEARLY_PERFECT = [Population("skewed", 0.99, *size) for size in ((10, 10), (30, 30), (200, 12))]
CHECKS = {
    "Comparisons": Check(
        study,
        [*(p for p in POPULATIONS if p.shape in SHAPES and p.auc in (0.7, 0.95)), *NEARLY_PERFECT],
    ),
    "Comparisons, three rows to a subject": Check(partial(study, repeats=3), CLUSTERED),
}
