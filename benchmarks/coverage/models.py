"""Logistic models on their own rows, and calibration."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from benchmarks.coverage.findings import Check, Finding, holds, rejects, run, seed_from
from benchmarks.coverage.populations import NORMAL_SCORES
from tests.analysis.running import higher


class Predictors(NamedTuple):
    """Independent normal predictors, of which the first is shifted in the positives."""

    auc: float
    terms: int
    positives: int
    negatives: int

    def __str__(self) -> str:
        return f"AUC {self.auc}, {self.terms} terms, {self.positives}+{self.negatives}"


def study(population: Predictors, rng: np.random.Generator, repeats: int = 1) -> Iterator[Finding]:
    auc, terms, positives, negatives = population
    shift, y = (
        np.sqrt(2) * ndtri(auc),
        np.repeat([1, 0], [positives * repeats, negatives * repeats]),
    )
    subject, columns = np.arange(len(y)) // repeats, rng.normal(size=(terms + 1, len(y)))
    if repeats > 1:
        columns = (columns + rng.normal(size=columns.shape)[:, subject]) / np.sqrt(2)
    columns[[0, -1]] += shift * y
    names = [f"x{k}" for k in range(terms)]
    prior = np.log(positives / negatives)
    data = dict(zip([*names, "rival"], columns, strict=True)) | {"y": y, "subject": subject}
    data["risk"] = expit(prior + shift * (columns[0] - shift / 2))
    spec = {"data": data, "cluster": "subject" if repeats > 1 else None}

    if shift and (result := run(**spec, markers=higher("risk", probability=True), cutoffs=[])):
        found = result["curves"][0]["calibration"]
        density = np.exp(-(NORMAL_SCORES**2) / 2)
        missed = 1 - expit(prior + shift * (NORMAL_SCORES + shift / 2))
        brier = np.average(missed, weights=density) * y.mean()
        for name, truth in (("slope", 1), ("intercept", 0), ("brier", brier)):
            yield holds(f"Calibration: {name}", found[name], truth)

    spec["models"] = [{"name": "model", "predictors": names}]
    result = run(**spec, markers=higher("rival", "x0"), compare={"reference": "model"})
    if not result or not (curve := result["curves"][-1])["estimable"]:
        return
    intercept, *slopes = (term["estimate"] for term in curve["model"]["coefficients"])
    spread, gain = np.linalg.norm(slopes), slopes[0] * shift
    true_auc = ndtr(gain / spread / np.sqrt(2))  # of this very fit, in new cases
    yield holds("Logistic coefficient", curve["model"]["coefficients"][1], shift)
    yield holds("A model's AUC", curve["auc"], true_auc)
    yield holds("A model's AUC", curve["auc"]["wald_ci"], true_auc, usual=True)
    (cutoff,) = curve["cutoffs"]
    if 0 < (cutoff["threshold"] or 0) < 1:
        edge = (np.log(cutoff["threshold"] / (1 - cutoff["threshold"])) - intercept) / spread
        title = "A model's sensitivity and specificity at Youden's cutoff"
        yield holds(f"{title}|sensitivity", cutoff["sensitivity"], ndtr(gain / spread - edge))
        yield holds(f"{title}|specificity", cutoff["specificity"], ndtr(edge))
    rival, nested = result["comparisons"]
    yield holds("A marker's AUC less a model's", rival["difference"], auc - true_auc)
    yield rejects("Nested models", nested)
    if not shift:
        yield rejects("A model of noise against a marker of noise|DeLong", rival)
        yield rejects("A model's AUC against 0.5", curve["auc"])
        for method in ("bootstrap", "venkatraman") if rng.random() < 0.5 else ():
            plan = {"replicates": 99, "seed": seed_from(rng), "band": False}
            found = run(
                **spec,
                markers=higher("rival"),
                cutoffs=[],
                bootstrap=plan,
                compare={"method": method},
            )
            test = found and found["comparisons"][0]
            yield rejects(f"A model of noise against a marker of noise|{method}", test)


POPULATIONS = [
    Predictors(auc, terms, *size)
    for auc, terms, size in product(
        (0.5, 0.75, 0.95), (2, 8), ((10, 10), (30, 30), (15, 200), (150, 150))
    )
    if terms < min(size) / 1.5
]
CHECKS = {
    "Models": Check(study, POPULATIONS),
    "Models, three rows to a subject": Check(
        partial(study, repeats=3), [p for p in POPULATIONS if p.positives == p.negatives < 150]
    ),
}
