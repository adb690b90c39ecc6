"""What a result in one stretch of the scale tells: shares of each class, ratios and chances."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from roclab.arrays import BoolArray
from roclab.stats.accuracy.proportions import ProportionMethod, Ratio, Share, proportion, ratio
from roclab.stats.clusters import covariance_effect, design_effect
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import Estimate


@dataclass(frozen=True)
class Inference:
    """The choices that all of a study's intervals share."""

    confidence: float = 0.95
    proportion_method: ProportionMethod = "wilson"
    prevalence: float | None = None

    def proportion(self, share: Share) -> Estimate:
        return proportion(share, confidence=self.confidence, method=self.proportion_method)


@dataclass(frozen=True)
class Stretch:
    """The cases whose scores lie between two points of the curve."""

    of_positives: Share
    of_negatives: Share
    of_all: Share
    positive_within: Share
    likelihood_ratio: Ratio

    def chance_of_positive(self, inference: Inference) -> Estimate:
        if inference.prevalence is None:
            return inference.proportion(self.positive_within)
        return self.likelihood_ratio.post_test(inference.prevalence)

    def chance_of_negative(self, inference: Inference) -> Estimate:
        if inference.prevalence is None:
            return inference.proportion(self.positive_within.complement())
        return self.likelihood_ratio.inverse().post_test(1 - inference.prevalence)


@dataclass(frozen=True)
class Accuracy:
    """A 2×2 table and its measures."""

    tp: Annotated[int, "True positives."]
    fp: Annotated[int, "False positives."]
    tn: Annotated[int, "True negatives."]
    fn: Annotated[int, "False negatives."]
    youden: Annotated[float, "Sensitivity + specificity − 1."]
    sensitivity: Estimate
    specificity: Estimate
    lr_positive: Annotated[Estimate, "The likelihood ratio of a positive result."]
    lr_negative: Annotated[Estimate, "The likelihood ratio of a negative result."]
    ppv: Annotated[Estimate, "The positive predictive value at `prevalence`."]
    npv: Annotated[Estimate, "The negative predictive value at `prevalence`."]


def stretch(cases: Cases, start: int, stop: int, *, confidence: float) -> Stretch:
    tally = cases.tally
    positives, negatives = (
        int(tally.tp[stop] - tally.tp[start]),
        int(tally.fp[stop] - tally.fp[start]),
    )
    shares = [
        Share(positives, tally.positives),
        Share(negatives, tally.negatives),
        Share(positives + negatives, tally.positives + tally.negatives),
        Share(positives, positives + negatives),
    ]
    extra = 1.0
    if (clusters := cases.subjects) is not None:
        inside, positive, weights = (
            (cases.ranks >= start) & (cases.ranks < stop),
            cases.positive,
            cases.weights,
        )

        def effect(hit: BoolArray, among: BoolArray) -> float:
            rows = np.flatnonzero(among)
            values = hit[rows].astype(float)
            return design_effect(values, clusters[rows], weights[rows], confidence=confidence)

        parts = (
            (inside, positive),
            (inside, ~positive),
            (inside, np.ones_like(inside)),
            (positive, inside),
        )
        shares = [
            replace(s, design_effect=effect(*part)) for s, part in zip(shares, parts, strict=True)
        ]
        extra = covariance_effect(inside, positive, clusters, weights)
    top, bottom = (Share(s.hits, s.total, s.design_effect * extra) for s in shares[:2])
    return Stretch(
        shares[0], shares[1], shares[2], shares[3], ratio(top, bottom, confidence=confidence)
    )


def sides(cases: Cases, point: int, *, confidence: float) -> tuple[Stretch, Stretch]:
    """Those that a cutoff calls positive, and those that it calls negative."""
    return (
        stretch(cases, 0, point, confidence=confidence),
        stretch(cases, point, len(cases.tally.scores), confidence=confidence),
    )


def accuracy(called: Stretch, cleared: Stretch, inference: Inference) -> Accuracy:
    tp, fp = called.of_positives.hits, called.of_negatives.hits
    fn, tn = cleared.of_positives.hits, cleared.of_negatives.hits
    return Accuracy(
        tp=tp,
        fp=fp,
        tn=tn,
        fn=fn,
        youden=(tp * tn - fp * fn) / ((tp + fn) * (tn + fp)),
        sensitivity=inference.proportion(called.of_positives),
        specificity=inference.proportion(cleared.of_negatives),
        lr_positive=called.likelihood_ratio.estimate(),
        lr_negative=cleared.likelihood_ratio.estimate(),
        ppv=called.chance_of_positive(inference),
        npv=cleared.chance_of_negative(inference),
    )
