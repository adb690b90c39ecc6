"""The intervals of one marker's curve."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks.coverage.findings import Check, Finding, holds, rejects, run, seed_from
from benchmarks.coverage.populations import POPULATIONS, Population
from tests.analysis.running import higher

PREVALENCE, SPECIFICITY, TARGET = 0.1, 0.8, 0.9
RULES = {
    "Youden's": {"method": "youden"},
    "the closest": {"method": "closest_to_corner"},
    "a least-cost": {"method": "cost", "cost_ratio": 4},
    "a screening": {"method": "min_sensitivity", "target": TARGET},
    "a confirming": {"method": "min_specificity", "target": TARGET},
}
GROUPS = {
    "Sensitivity and specificity": ("sensitivity", "specificity"),
    "Likelihood ratios": ("lr_positive", "lr_negative"),
    "Predictive values": ("ppv", "npv"),
    "Youden's index": ("youden",),
}


def measures(true: float, false: float) -> dict[str, float]:
    ill, well = PREVALENCE, 1 - PREVALENCE
    with np.errstate(all="ignore"):
        return {
            "sensitivity": true,
            "specificity": 1 - false,
            "youden": true - false,
            "lr_positive": true / false,
            "lr_negative": (1 - true) / (1 - false),
            "ppv": ill * true / (ill * true + well * false),
            "npv": well * (1 - false) / (well * (1 - false) + ill * (1 - true)),
        }


@cache
def truths(population: Population) -> dict[str, Any]:
    thresholds, true, false = population.curve
    best = {
        "Youden's": np.argmax(true - false),
        "the closest": np.argmin((1 - true) ** 2 + false**2),
        "a least-cost": np.argmin(4 * PREVALENCE * (1 - true) + (1 - PREVALENCE) * false),
        "a screening": np.argmax(true >= TARGET),
        "a confirming": np.argmax(false > 1 - TARGET) - 1,
    }
    precision = PREVALENCE * true / np.maximum(PREVALENCE * true + (1 - PREVALENCE) * false, 1e-300)
    return {name: thresholds[point] for name, point in best.items()} | {
        "auc": population.area(),
        "partial": population.area(SPECIFICITY),
        "band": population.sensitivity(np.arange(101) / 100),
        "specificity": population.specificity(TARGET),
        "greatest": (true - false).max(),
        "precision": np.diff(true) @ precision[1:],
    }


def at_cutoff(
    population: Population, label: str, cutoff: dict[str, Any], usual: bool
) -> Iterator[Finding]:
    threshold = np.inf if cutoff["threshold"] is None else cutoff["threshold"]
    truth = measures(*population.rates(threshold))
    where = "a fixed cutoff" if cutoff["origin"] == "prespecified" else "a chosen cutoff"
    for group, names in GROUPS.items():
        for name in names:
            # What follows a bar is counted apart, and the table shows the worst of those.
            title = f"{group} at {where}|{label} {name}"
            yield holds(f"Bootstrap: {title}", cutoff["bootstrap"][name], truth[name], usual)
            if name != "youden" and not usual:
                yield holds(title, cutoff[name], truth[name])
    if cutoff["origin"] == "prespecified":
        return
    limits = cutoff["bootstrap"]["threshold"]
    yield holds(f"Threshold of {label} cutoff", limits, truths(population)[label], usual)
    if not usual and (corrected := cutoff["optimism_corrected"]):
        names = "sensitivity", "specificity"
        errors = [abs(corrected[name] - truth[name]) for name in names]
        yield Finding("error", label, np.mean(errors))
        errors = [abs(cutoff[name]["estimate"] - truth[name]) for name in names]
        yield Finding("error", label, np.mean(errors), usual=True)


def study(population: Population, rng: np.random.Generator, repeats: int = 1) -> Iterator[Finding]:
    data, truth = population.draw(rng, repeats), truths(population)
    layout = {"data": data, "cluster": "subject" if repeats > 1 else None}
    for usual in (False, True) if repeats == 1 else (False,):
        result = run(
            **layout,
            markers=higher("a"),
            cutoffs=[{"method": "fixed", "threshold": float(truth["Youden's"])}, *RULES.values()],
            prevalence=PREVALENCE,
            partial_auc={"specificity": [SPECIFICITY, 1]},
            specificity_at=[TARGET],
            precision_recall=not usual,
            bootstrap={
                "method": "percentile" if usual else "bayesian",
                "replicates": 1000,
                "seed": seed_from(rng),
                "simultaneous": not usual,
            },
        )
        assert result
        (curve,) = result["curves"]
        auc, band = curve["auc"], {key: np.array(limits) for key, limits in curve["band"].items()}
        yield holds("AUC", auc["wald_ci" if usual else "ci"], truth["auc"], usual)
        yield holds("Bootstrap: AUC", auc["bootstrap"], truth["auc"], usual)
        yield holds("Bootstrap: partial AUC", curve["partial_auc"], truth["partial"], usual)
        inside = (band["lower"] <= truth["band"] + 1e-9) & (truth["band"] - 1e-9 <= band["upper"])
        yield Finding("interval", "Band, at the worst of its 101 specificities", inside, usual)
        limits = curve["specificity_at"][0]["bootstrap"]
        yield holds("Specificity at a sensitivity of 0.9", limits, truth["specificity"], usual)
        for label, cutoff in zip(["fixed", *RULES], curve["cutoffs"], strict=True):
            yield from at_cutoff(population, label, cutoff, usual)
        limits = curve["cutoffs"][1]["bootstrap"]["youden"]
        yield holds("Bootstrap: the greatest Youden's index", limits, truth["greatest"], usual)
        if not usual:
            low, high = band["simultaneous_lower"] - 1e-9, band["simultaneous_upper"] + 1e-9
            inside = (low <= truth["band"]) & (truth["band"] <= high)
            yield Finding("interval", "Simultaneous band", inside.all())
            average = curve["precision_recall"]["average_precision"]
            yield holds("Average precision", average, truth["precision"])
    if result := run(**layout, markers=higher("null"), cutoffs=[]):
        yield rejects("AUC against 0.5", result["curves"][0]["auc"])


CLUSTERED = [
    Population(shape, auc, *size)
    for shape, auc in (("binormal", 0.7), ("binormal", 0.95), ("five grades", 0.95))
    for size in ((10, 10), (30, 30), (200, 12))
]
CHECKS = {
    "One curve": Check(study, POPULATIONS),
    "One curve, three rows to a subject": Check(partial(study, repeats=3), CLUSTERED),
}
