"""Curves at a horizon, and Harrell's C."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from benchmarks.coverage.findings import Check, Finding, holds, rejects, run, seed_from
from tests.analysis.running import higher

OUTCOME = {"column": "status", "positive": 1, "competing": 2, "time": "time"}
SPECIFICITY = 0.8
LARGE = 400_000  # cases from which true values are taken


@dataclass(frozen=True)
class Cohort:
    size: int
    incidence: float  # by the horizon, which is 1, if nothing competes
    correlation: float  # of the markers with the logarithm of the time to the event
    censoring: float  # hazards
    competing: float = 0

    def __str__(self) -> str:
        return (
            f"{self.size} cases, incidence {self.incidence}, correlation {self.correlation}, "
            f"censoring {self.censoring}, competing {self.competing}"
        )

    def draw(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        risk, *noise = rng.normal(size=(3, self.size))
        censored, competing = (
            rng.exponential(1 / (hazard or 1e-9), self.size)
            for hazard in (self.censoring, self.competing)
        )
        ends = np.array([np.minimum(censored, 3), np.exp(-risk - ndtri(self.incidence)), competing])
        a, b = (self.correlation * risk + np.sqrt(1 - self.correlation**2) * e for e in noise)
        return {"time": ends.min(axis=0), "status": ends.argmin(axis=0), "a": a, "b": b}


@cache
def truths(cohort: Cohort) -> dict[str, float]:
    """From a large cohort without censoring, and for C from random pairs of one with it."""
    rng = np.random.default_rng(0)
    whole = replace(cohort, size=LARGE, censoring=0).draw(rng)
    event, a = (whole["status"] == 1) & (whole["time"] <= 1), whole["a"]
    threshold = float(np.quantile(a[~event], SPECIFICITY))
    seen, ahead, pairs = replace(cohort, size=LARGE).draw(rng), 0, 0
    for shift in range(1, 20):
        first = (seen["status"] == 1) & (seen["time"] < np.roll(seen["time"], shift))
        ahead, pairs = (
            ahead + np.sum(first & (seen["a"] > np.roll(seen["a"], shift))),
            pairs + first.sum(),
        )
    return {
        "auc": (rankdata(a)[event].mean() - (event.sum() + 1) / 2) / (~event).sum(),
        "c": ahead / pairs,
        "threshold": threshold,
        "sensitivity": np.mean(a[event] >= threshold),
        "specificity": SPECIFICITY,
        "ppv": event[a >= threshold].mean(),
        "npv": 1 - event[a < threshold].mean(),
    }


def study(cohort: Cohort, rng: np.random.Generator) -> Iterator[Finding]:
    data, true = cohort.draw(rng), truths(cohort)
    spec = {"data": data, "outcome": OUTCOME, "horizons": [1]}
    fixed = [{"method": "fixed", "threshold": true["threshold"]}]
    plan = {"replicates": 199, "seed": seed_from(rng)}
    if not (result := run(**spec, markers=higher("a"), cutoffs=fixed, bootstrap=plan)):
        return
    (curve,), (c,) = result["curves"], result["concordance"]
    yield holds("AUC at a horizon", curve["auc"], true["auc"])
    yield holds("AUC at a horizon", curve["auc"]["wald_ci"], true["auc"], usual=True)
    yield holds("Its bootstrap interval", curve["auc"]["bootstrap"], true["auc"])
    for name in ("sensitivity", "specificity", "ppv", "npv"):
        yield holds(f"At a fixed cutoff|{name}", curve["cutoffs"][0][name], true[name])
    if band := curve["band"]:
        limits = [band[side][round(100 * SPECIFICITY)] for side in ("lower", "upper")]
        yield holds("Band at specificity 0.8", limits, true["sensitivity"])
    if c["se"] is not None:
        symmetric = [c["estimate"] + z * c["se"] for z in (-1.96, 1.96)]
        yield holds("Harrell's C", c, true["c"])
        yield holds("Harrell's C", symmetric, true["c"], usual=True)

    result = run(**spec, markers=higher("a", "b"), cutoffs=[], compare={})
    assert result
    yield rejects("Two AUCs at a horizon", result["comparisons"][0])
    yield rejects("Two values of C", result["concordance_comparisons"][0])
    useless = data | {"a": rng.permutation(data["a"])}
    result = run(**spec | {"data": useless}, markers=higher("a"), cutoffs=[])
    yield rejects("AUC against 0.5", result and result["curves"][0]["auc"])


COHORTS = [
    Cohort(36, 0.4, 0.5, 0.5),
    Cohort(36, 0.4, 0.97, 0.5),
    Cohort(80, 0.5, 0.8, 1.2, 0.3),
    Cohort(300, 0.05, 0.6, 0.5),
    Cohort(300, 0.3, 0.95, 1.2),
]
CHECKS = {"Follow-up time": Check(study, COHORTS)}
