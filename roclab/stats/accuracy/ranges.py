"""The accuracy of a cutoff, and interval likelihood ratios, with their confidence intervals."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from roclab.memo import remembered
from roclab.stats.accuracy.overall import overall_estimates
from roclab.stats.accuracy.proportions import Proportion, ProportionMethod, koopman
from roclab.stats.accuracy.table import TwoByTwo, post_test
from roclab.stats.clusters import covariance_effect, design_effect
from roclab.stats.curve.adjustment import CovariateFit
from roclab.stats.curve.tally import Cases
from roclab.stats.estimates import Estimate, Level


@dataclass(frozen=True)
class Inference:
    """The choices that all of a study's intervals share."""

    confidence: float = 0.95
    proportion_method: ProportionMethod = "modified_wilson"
    prevalence: float | None = None


@dataclass(frozen=True)
class Accuracy:
    """A 2×2 table and its measures. Its cells are integers, unless the cases are weighted."""

    tp: Annotated[int | float, "True positives."]
    fp: Annotated[int | float, "False positives."]
    tn: Annotated[int | float, "True negatives."]
    fn: Annotated[int | float, "False negatives."]
    youden: Annotated[float, "Sensitivity + specificity − 1."]
    sensitivity: Estimate
    specificity: Estimate
    lr_positive: Annotated[Estimate, "The likelihood ratio of a positive result."]
    lr_negative: Annotated[Estimate, "The likelihood ratio of a negative result."]
    ppv: Annotated[Estimate, "The positive predictive value at `prevalence`."]
    npv: Annotated[Estimate, "The negative predictive value at `prevalence`."]
    # Results stored by version 0.1 lack these four.
    accuracy: Annotated[Estimate | None, "The share of the analysed cases called rightly."] = None
    diagnostic_odds_ratio: Annotated[Estimate | None, "lr_positive over lr_negative."] = None
    kappa: Annotated[Estimate | None, "Cohen's, between the test and the outcome."] = None
    f1: Annotated[Estimate | None, "The harmonic mean of sensitivity and the sample's PPV."] = None


class ScoreRange(NamedTuple):
    """The cases whose scores lie between two points of the curve."""

    of_positives: Proportion
    of_negatives: Proportion
    of_all: Proportion
    positive_within: Proportion
    ratio_limits: tuple[float, float]  # of the likelihood ratio
    level: Level  # of the figures that rise with the likelihood ratio
    inference: Inference

    @property
    def table(self) -> TwoByTwo:
        """That of the test which calls this range positive."""
        ill, well = self.of_positives, self.of_negatives
        return TwoByTwo(ill.hits, well.hits, well.total - well.hits, ill.total - ill.hits)

    def share(self) -> Estimate:
        level = Level.of(self.inference.confidence)
        return self.of_all.estimate(level, self.inference.proportion_method)

    def likelihood_ratio(self) -> Estimate:
        return Estimate.of(self.table.measures()["lr_positive"], *self.ratio_limits)

    def probability(self, pre_test: float | None) -> Estimate:
        """Of the condition, from a pre-test probability or else from the sample's prevalence."""
        return Estimate.of(self.table.measures(pre_test)["ppv"], *self.probability_limits(pre_test))

    def probability_limits(self, pre_test: float | None) -> tuple[float, float]:
        if pre_test is None:
            return self.positive_within.limits(self.level, self.inference.proportion_method)
        low, high = post_test(pre_test, self.ratio_limits).tolist()
        return low, high


def score_range(
    cases: Cases,
    start: int,
    stop: int,
    inference: Inference,
    *,
    chosen: bool = False,
    lead: float = math.inf,
) -> ScoreRange:
    """The cases between two points of their curve.

    Args:
        cases: All cases of the curve.
        start: The point where the range begins, 0 for the most suspicious score.
        stop: The point where it ends.
        inference: The confidence level and the method for proportions.
        chosen: Whether these very cases chose the points. A range at either end of the scale then
            looks more decisive than it is, and its limits allow for that.
        lead: As for `Level.of`.
    """
    tally = cases.tally
    ill, well = tally.positives, tally.negatives
    positives = tally.tp.item(stop) - tally.tp.item(start)
    negatives = tally.fp.item(stop) - tally.fp.item(start)
    both, is_binomial = positives + negatives, cases.is_simple and not chosen
    shares = [
        Proportion.of(hits, total, inference.proportion_method, is_binomial=is_binomial)
        for hits, total in (
            (positives, ill),
            (negatives, well),
            (both, ill + well),
            (positives, both),
        )
    ]
    top, bottom = shares[:2]
    if not cases.is_simple:
        inside, positive = (cases.ranks >= start) & (cases.ranks < stop), cases.positive
        is_last = stop == len(tally.scores)  # it then varies just as the rest of the scale does
        effects = [
            *_share_effects(
                cases, *((0, start) if is_last else (start, stop)), inference.confidence
            ),
            design_effect(cases, positive.astype(float), inside, confidence=inference.confidence),
        ]
        shares = [s._replace(design_effect=e) for s, e in zip(shares, effects, strict=True)]
        extra = covariance_effect(cases, inside)
        top, bottom = (s._replace(design_effect=s.design_effect * extra) for s in shares[:2])
    level = Level(
        Level.of(inference.confidence, optimistic=chosen and start == 0, lead=lead).lower,
        Level.of(
            inference.confidence, optimistic=chosen and stop == len(tally.scores), lead=lead
        ).lower,
    )
    of_positives, of_negatives, of_all, within = shares
    limits = koopman(top, bottom, level)
    return ScoreRange(of_positives, of_negatives, of_all, within, limits, level, inference)


@remembered
def _share_effects(cases: Cases, start: int, stop: int, confidence: float) -> list[float]:
    """The design effects of a range's share of the positives, of the negatives and of all."""
    inside = ((cases.ranks >= start) & (cases.ranks < stop)).astype(float)
    effects = [
        design_effect(cases, inside, among, confidence=confidence)
        for among in (cases.positive, ~cases.positive, None)
    ]
    if isinstance(fit := cases.nuisance, CovariateFit):
        effects[0] = max(effects[0], fit.shift_effect(cases, start, stop, confidence))
    return effects


def sides(
    cases: Cases, point: int, inference: Inference, *, chosen: bool = False, lead: float = math.inf
) -> tuple[ScoreRange, ScoreRange]:
    """The cases that a cutoff calls positive, and those that it calls negative."""
    return (
        score_range(cases, 0, point, inference, chosen=chosen, lead=lead),
        score_range(cases, point, len(cases.tally.scores), inference, chosen=chosen, lead=lead),
    )


def accuracy(cases: Cases, point: int, called: ScoreRange, cleared: ScoreRange) -> Accuracy:
    """The measures of the cutoff at a point, from its two `sides`."""
    inference, table = called.inference, called.table
    method, prevalence = inference.proportion_method, inference.prevalence
    values = table.measures(prevalence)
    least_missed, most_missed = cleared.probability_limits(prevalence)
    limits = {
        "sensitivity": called.of_positives.limits(called.level, method),
        "specificity": cleared.of_negatives.limits(cleared.level.swapped(), method),
        "lr_positive": called.ratio_limits,
        "lr_negative": cleared.ratio_limits,
        "ppv": called.probability_limits(prevalence),
        "npv": (1 - most_missed, 1 - least_missed),
    }
    estimates = {name: Estimate.of(values[name], *limits[name]) for name in limits}

    def effect(by_cell: TwoByTwo) -> float:
        is_cleared = cases.ranks >= point
        values = np.array(by_cell, float).take(2 * is_cleared + (cases.positive == is_cleared))
        return design_effect(cases, values, confidence=inference.confidence)

    level = Level(called.level.lower, inference.confidence)
    estimates |= overall_estimates(table, None if cases.is_simple else effect, level, method)
    return Accuracy(table.tp, table.fp, table.tn, table.fn, float(values["youden"]), **estimates)
