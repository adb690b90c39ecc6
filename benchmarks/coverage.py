"""How often each default 95% interval holds the truth, and each 5% test rejects a true null.

    python -m benchmarks.coverage [--studies 500]

Markers are synthetic and binormal, either continuous or cut into five grades. True values come
from the normal distribution itself. The output is the Markdown of docs/validation.md.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit, ndtr, ndtri

from tests.analysis.running import OUTCOME, higher, run

SIZES = [(10, 10), (30, 30), (30, 300), (100, 100), (500, 500)]
AUCS = [0.7, 0.85, 0.97]
PREVALENCE, SPECIFICITY = 0.1, 0.8
Findings = Iterator[tuple[str, bool | None]]


@dataclass(frozen=True)
class Population:
    """The marker is its own log likelihood ratio, so a logistic fit's true slope is 1."""

    positives: int
    negatives: int
    auc: float
    graded: bool

    def __str__(self) -> str:
        return f"{self.positives}+{self.negatives}, AUC {self.auc}" + ", graded" * self.graded

    @property
    def shift(self) -> float:
        return float(np.sqrt(2) * ndtri(self.auc))

    @cached_property
    def edges(self) -> np.ndarray:
        """Descending, with the best cutoff among them."""
        steps = np.array([1.2, 0.6, 0, -0.9]) if self.graded else np.linspace(6, -6, 12001)
        return np.array([np.inf, *(self.shift / 2 + steps), -np.inf])

    @cached_property
    def rates(self) -> tuple[np.ndarray, np.ndarray]:
        return ndtr(self.shift - self.edges), ndtr(-self.edges)

    def sensitivity(self, specificity: Any) -> Any:
        return np.interp(1 - np.asarray(specificity), self.rates[1], self.rates[0])

    def area(self, least_specificity: float = 0) -> float:
        grid = np.linspace(least_specificity, 1, 20001)
        return float(np.trapezoid(self.sensitivity(grid), grid))

    def measure(self, latent: np.ndarray) -> np.ndarray:
        if not self.graded:
            return self.shift * (latent - self.shift / 2)
        ratios = np.log(np.diff(self.rates[0]) / np.diff(self.rates[1]))
        return ratios[np.searchsorted(-self.edges, -latent) - 1]

    def reached(self, cutoff: dict[str, Any]) -> float:
        """The true sensitivity of a threshold."""
        below = np.append(self.edges[1:-1], self.edges[-2] - 1) + 1e-9
        return float(self.rates[0][np.count_nonzero(self.measure(below) >= cutoff["threshold"])])

    @cached_property
    def cutoff(self) -> float:
        return float(self.measure(np.array([self.shift / 2 + 1e-9]))[0])

    @cached_property
    def truth(self) -> dict[str, float]:
        own = self.positives / (self.positives + self.negatives)
        true, false = (rate[1:] for rate in self.rates)
        steps = [np.diff(rate) for rate in self.rates]
        mass = own * steps[0] + (1 - own) * steps[1]
        risk = np.divide(own * steps[0], mass, out=np.zeros_like(mass), where=mass > 0)
        hit = float(ndtr(self.shift / 2))
        return {
            "auc": self.area(),
            "partial": self.area(SPECIFICITY),
            "sensitivity": hit,
            "specificity": hit,
            "youden": 2 * hit - 1,
            "lr_positive": hit / (1 - hit),
            "lr_negative": (1 - hit) / hit,
            "precision": float(steps[0] @ (own * true / (own * true + (1 - own) * false))),
            "brier": float(mass @ (risk * (1 - risk))),
        }

    def draw(self, rng: np.random.Generator, repeats: int = 1) -> dict[str, np.ndarray]:
        """Three equally good, correlated markers. Repeats of a subject correlate by one half."""
        y = np.repeat([1, 0], [self.positives * repeats, self.negatives * repeats])
        noise = np.sqrt(0.5) * (rng.normal(size=(3, len(y))) + rng.normal(size=len(y)))
        if repeats > 1:
            noise = np.sqrt(0.5) * (
                noise + rng.normal(size=(3, len(y) // repeats)).repeat(repeats, axis=1)
            )
        a, b, c = self.measure(noise + self.shift * y)
        subject = np.arange(len(y)) // repeats
        risk = expit(a + np.log(self.positives / self.negatives))
        null = self.measure(noise[0] + self.shift / 2)
        return {
            "y": y,
            "a": a,
            "b": b,
            "c": c,
            "subject": subject,
            "risk": risk,
            "null": null,
            "noise": rng.normal(size=len(y)),
        }


def holds(interval: Any, truth: float) -> bool | None:
    limits = interval.get("ci") if isinstance(interval, dict) else interval
    if not limits:
        return None
    low, high = limits
    return (low is None or low <= truth + 1e-9) and (high is None or truth - 1e-9 <= high)


def rejects(test: dict[str, Any] | None, size: float = 0.05) -> bool | None:
    return None if not test or test["p_value"] is None else test["p_value"] <= size


def predictive(hit: float, prevalence: float) -> float:
    return hit * prevalence / (hit * prevalence + (1 - hit) * (1 - prevalence))


def one_curve(population: Population, data: dict[str, Any], seed: int, **layout: Any) -> Findings:
    truth, own = population.truth, data["y"].mean()
    curve, calibrated = (
        run(data=data, points="none", **layout, **spec)["curves"][0]
        for spec in (
            {
                "markers": higher("a"),
                "cutoffs": [
                    {"method": "fixed", "threshold": population.cutoff},
                    {"method": "youden"},
                    {"method": "min_sensitivity", "target": 0.9},
                ],
                "partial_auc": {"specificity": [SPECIFICITY, 1]},
                "precision_recall": True,
                "pre_test": [PREVALENCE],
                "bootstrap": {"seed": seed, "simultaneous": True},
            },
            {"markers": higher("risk", probability=True), "cutoffs": []},
        )
    )
    fixed, chosen, screening = curve["cutoffs"]
    hit, band = truth["sensitivity"], curve["band"]
    yield "AUC", holds(curve["auc"], truth["auc"])
    for name in ("sensitivity", "specificity"):
        yield "Sensitivity and specificity, fixed cutoff", holds(fixed[name], hit)
        yield (
            "Bootstrap: sensitivity and specificity, fixed cutoff",
            holds(fixed["bootstrap"][name], hit),
        )
    for name in ("lr_positive", "lr_negative"):
        yield "Likelihood ratios", holds(fixed[name], truth[name])
    for name, prevalence in (("ppv", own), ("npv", 1 - own)):
        yield (
            "Predictive values, the sample's prevalence",
            holds(fixed[name], predictive(hit, prevalence)),
        )
    yield (
        "Predictive values, stated prevalence",
        holds(fixed["post_test"][0]["after_positive"], predictive(hit, PREVALENCE)),
    )
    yield (
        "Average precision",
        holds(curve["precision_recall"]["average_precision"], truth["precision"]),
    )
    for name, value in (("slope", 1), ("intercept", 0), ("brier", truth["brier"])):
        yield f"Calibration: {name}", holds(calibrated["calibration"][name], value)
    true_curve = population.sensitivity(band["specificity"][:-1])
    lower, upper = (np.array(band[f"simultaneous_{side}"][:-1]) for side in ("lower", "upper"))
    yield (
        "Simultaneous band",
        bool(((lower <= true_curve + 1e-9) & (true_curve - 1e-9 <= upper)).all()),
    )
    yield "Bootstrap: AUC", holds(curve["auc"]["bootstrap"], truth["auc"])
    yield "Bootstrap: partial AUC", holds(curve["partial_auc"], truth["partial"])
    for place in (90, 50):
        limits = band["lower"][place], band["upper"][place]
        yield f"Bootstrap: band at specificity {place / 100}", holds(limits, true_curve[place])
    for name in ("lr_positive", "lr_negative"):
        yield (
            "Bootstrap: likelihood ratios, fixed cutoff",
            holds(fixed["bootstrap"][name], truth[name]),
        )
    for name, prevalence in (("ppv", own), ("npv", 1 - own)):
        yield (
            "Bootstrap: predictive values, fixed cutoff",
            holds(fixed["bootstrap"][name], predictive(hit, prevalence)),
        )
    yield (
        "Bootstrap: Youden's threshold",
        holds(chosen["bootstrap"]["threshold"], population.cutoff),
    )
    yield (
        "Bootstrap: Youden's index at its own cutoff",
        holds(chosen["bootstrap"]["youden"], truth["youden"]),
    )
    yield (
        "Sensitivity at Youden's own cutoff",
        holds(chosen["sensitivity"], population.reached(chosen)),
    )
    reached = population.reached(screening)
    yield "Sensitivity at a cutoff chosen for it", holds(screening["sensitivity"], reached)
    limits = screening["bootstrap"]["sensitivity"]
    yield "Bootstrap: sensitivity at a cutoff chosen for it", holds(limits, reached)


def comparisons(population: Population, data: dict[str, Any], seed: int, **layout: Any) -> Findings:
    spec = {"data": data, "points": "none", "cutoffs": [], **layout}
    fixed = {"cutoffs": [{"method": "fixed", "threshold": population.cutoff}]}
    result = run(**spec | fixed, markers=higher(*"abc"), compare={})
    paired = result["comparisons"][0]
    yield "Paired DeLong difference", holds(paired["difference"], 0)
    yield "McNemar difference", holds(paired["mcnemar"][0]["sensitivity"]["difference"], 0)
    yield "test: Paired DeLong", rejects(paired)
    yield "test: Omnibus", rejects(result["omnibus"][0])
    yield "test: McNemar", rejects(paired["mcnemar"][0]["sensitivity"])
    yield "test: AUC against 0.5", rejects(run(**spec, markers=higher("null"))["curves"][0]["auc"])
    resampled = spec | {
        "markers": higher("a", "b"),
        "bootstrap": {"replicates": 499, "seed": seed, "band": False},
    }
    for name, compare in (
        ("AUC", {}),
        ("partial AUC", {"measure": "partial_auc"}),
        ("sensitivity", {"measure": "sensitivity", "specificity": SPECIFICITY}),
    ):
        span = {"specificity": [SPECIFICITY, 1]}
        (pair,) = run(**resampled, partial_auc=span, compare={"method": "bootstrap", **compare})[
            "comparisons"
        ]
        yield f"Bootstrap: difference in {name}", holds(pair["difference"], 0)
        yield f"test: Bootstrap, {name}", rejects(pair)
    yield (
        "test: Venkatraman, paired",
        rejects(run(**resampled, compare={"method": "venkatraman"})["comparisons"][0]),
    )
    result = run(
        **spec,
        markers=higher("a"),
        models=[{"name": "m", "predictors": ["a", "noise"]}],
        compare={},
    )
    if model := result["curves"][1]["model"]:
        yield "Logistic coefficient and odds ratio", holds(model["coefficients"][1], 1)
        yield "test: Nested models", rejects(result["comparisons"][0])


def two_samples(population: Population, rng: np.random.Generator, seed: int) -> Findings:
    worse = Population(
        population.positives, population.negatives, population.auc - 0.05, population.graded
    )
    first, second, third = (
        {"data": source.draw(rng), "outcome": OUTCOME, "markers": higher("a")}
        for source in (population, population, worse)
    )
    spec = {"points": "none", "cutoffs": [], "bootstrap": None}
    (pair,) = run(samples=[first, second], **spec, compare={})["comparisons"]
    yield "Unpaired DeLong difference", holds(pair["difference"], 0)
    yield "test: Unpaired DeLong", rejects(pair)
    margin = population.truth["auc"] - worse.area()
    (pair,) = run(samples=[third, first], **spec, compare={"margin": margin})["comparisons"]
    yield "test: Non-inferiority, at the margin", rejects(pair["non_inferiority"])
    spec["bootstrap"] = {"replicates": 199, "seed": seed, "band": False}
    (pair,) = run(samples=[first, second], **spec, compare={"method": "venkatraman"})["comparisons"]
    yield "test: Venkatraman, unpaired", rejects(pair)


def simulate(population: Population, studies: int) -> dict[tuple[str, bool], float]:
    """The rate of each finding, with independent rows and with three rows to a subject."""
    rng = np.random.default_rng(
        [population.positives, population.negatives, round(population.auc * 100), population.graded]
    )
    found = defaultdict(list)
    for seed in range(studies):
        plain = population.draw(rng)
        checks = {
            False: [
                *one_curve(population, plain, seed),
                *comparisons(population, plain, seed),
                *two_samples(population, rng, seed),
            ]
        }
        if population.positives == population.negatives <= 100:
            repeated = population.draw(rng, repeats=3)
            checks[True] = [
                finding
                for check in (one_curve, comparisons)
                for finding in check(population, repeated, seed, cluster="subject")
            ]
        for clustered, findings in checks.items():
            for name, outcome in findings:
                if outcome is not None:
                    found[name, clustered].append(outcome)
    return {key: float(np.mean(outcomes)) for key, outcomes in found.items()}


def table(rates: dict[Population, dict[tuple[str, bool], float]], *, tests: bool) -> Iterator[str]:
    worst = max if tests else min
    subject = "Test" if tests else "Interval"
    yield f"| {subject} | Median | Worst | Where | Worst at 10+10 | Worst with clusters |"
    yield "|---|---|---|---|---|---|"
    names = dict.fromkeys(name for found in rates.values() for name, _ in found)
    for name in (name for name in names if name.startswith("test: ") == tests):
        usual, tiny, clustered = (
            {
                p: found[name, repeated]
                for p, found in rates.items()
                if (p.positives < 30) == small and (name, repeated) in found
            }
            for small, repeated in ((False, False), (True, False), (False, True))
        )
        where = worst(usual, key=usual.__getitem__)
        figures = (
            np.median(list(usual.values())),
            usual[where],
            *(worst(r.values(), default=np.nan) for r in (tiny, clustered)),
        )
        median, lowest, at_ten, with_clusters = (
            "" if np.isnan(x) else f"{100 * x:.1f}" for x in figures
        )
        cells = name.removeprefix("test: "), median, lowest, str(where), at_ten, with_clusters
        yield f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=500, help="for each population")
    populations = [
        Population(*size, auc, graded) for size, auc, graded in product(SIZES, AUCS, (False, True))
    ]
    with ProcessPoolExecutor() as pool:
        rates = dict(
            zip(
                populations,
                pool.map(partial(simulate, studies=parser.parse_args().studies), populations),
                strict=True,
            )
        )
    print(*table(rates, tests=False), "", *table(rates, tests=True), sep="\n")


if __name__ == "__main__":
    main()
