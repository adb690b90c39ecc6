"""Decision curves, smooth calibration curves and cross-validated AUCs."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks.coverage.findings import Check, Finding, holds, run
from benchmarks.coverage.models import Predictors
from tests.analysis.running import higher

THRESHOLDS = np.array([0.05, 0.2, 0.5, 0.8])


def study(population: Predictors, rng: np.random.Generator, repeats: int = 1) -> Iterator[Finding]:
    auc, terms, positives, negatives = population
    shift, share = np.sqrt(2) * ndtri(auc), positives / (positives + negatives)
    subject = np.arange((positives + negatives) * repeats) // repeats
    y = (rng.random(positives + negatives) < share)[subject].astype(int)
    columns = rng.normal(size=(terms, len(y)))
    if repeats > 1:
        columns = (columns + rng.normal(size=columns.shape)[:, subject]) / np.sqrt(2)
    columns[0] += shift * y
    names, intercept = [f"x{k}" for k in range(terms)], logit(share) - shift**2 / 2
    data = dict(zip(names, columns, strict=True)) | {"y": y, "subject": subject}
    data["risk"] = expit(intercept + shift * columns[0])
    result = run(
        data=data,
        cluster="subject" if repeats > 1 else None,
        markers=higher("risk", probability=True),
        models=[{"name": "model", "predictors": names}],
        cutoffs=[],
        decision_curve={"thresholds": THRESHOLDS},
        cross_validation={"repeats": 1},
    )
    if not result:
        return

    def net_benefits(
        title: str, curve: dict, first: float, slopes: np.ndarray
    ) -> Iterator[Finding]:
        spread, found = np.linalg.norm(slopes), curve["decision_curve"]
        false, true = (
            ndtr((first + slopes[0] * d - logit(THRESHOLDS)) / spread) for d in (0, shift)
        )
        truths = share * true - (1 - share) * false * THRESHOLDS / (1 - THRESHOLDS)
        for at, truth, *limits in zip(
            THRESHOLDS, truths, found["lower"], found["upper"], strict=True
        ):
            yield holds(f"{title}|{at}", limits, truth)

    marker, model = result["curves"]
    yield from net_benefits("Net benefit", marker, intercept, np.array([shift]))
    if smooth := marker["calibration"]["smooth"]:
        for k in (0, 10, 20, 30, 40):
            limits = smooth["lower"][k], smooth["upper"][k]
            yield holds(f"Smooth calibration curve|{k}", limits, smooth["predicted"][k])
    if model["estimable"]:
        first, *slopes = (term["estimate"] for term in model["model"]["coefficients"])
        yield from net_benefits("A model's net benefit", model, first, np.array(slopes))
        if found := model["cross_validated"]:
            truth = ndtr(slopes[0] * shift / np.linalg.norm(slopes) / np.sqrt(2))
            yield holds("Cross-validated AUC", found["auc"], truth)


POPULATIONS = [
    Predictors(auc, 3, *size)
    for auc, size in product((0.65, 0.95), ((12, 12), (15, 200), (120, 120)))
]
CHECKS = {
    "Decision and calibration curves": Check(study, POPULATIONS),
    "Decision and calibration curves, three rows to a subject": Check(
        partial(study, repeats=3), POPULATIONS[::3]
    ),
}
