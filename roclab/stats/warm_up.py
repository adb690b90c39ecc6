"""Compiling every kernel, or loading it from the cache, so that no request has to."""

from dataclasses import replace

import numpy as np

from roclab.stats.accuracy.ranges import Inference, sides
from roclab.stats.comparisons.crossing import curves_cross
from roclab.stats.comparisons.venkatraman import PairedPermuter, UnpairedPermuter, distance
from roclab.stats.curve.adjustment import adjusted
from roclab.stats.curve.auc import estimate_auc
from roclab.stats.curve.cutoffs import YOUDEN, best_edges, best_points, min_sensitivity
from roclab.stats.curve.geometry import BAND_FRACTIONS, area
from roclab.stats.curve.influence import auc_influence, independent_variances
from roclab.stats.curve.screen import screen
from roclab.stats.curve.tally import Cases
from roclab.stats.curve.threshold import plausible_points
from roclab.stats.follow_up.censoring import Censoring
from roclab.stats.follow_up.concordance import HarrellsC
from roclab.stats.models.logistic import fit_logistic
from roclab.stats.models.refit import Optimism
from roclab.stats.resampling.bootstrap import Resampler
from roclab.stats.resampling.dirichlet import exponentials
from roclab.stats.resampling.generator import stream_key
from roclab.stats.resampling.limits import Replicated, tails
from roclab.stats.resampling.units import draw


def warm_up() -> None:
    cases = Cases(np.arange(4.0), np.arange(4) % 2 == 1, np.arange(4))
    tally, key = cases.tally, stream_key(0)
    estimate_auc(cases, confidence=0.95)
    plausible_points(cases, YOUDEN, confidence=0.95)
    screen(cases.scores[None], cases.positive, ~cases.positive, confidence=0.95)
    sides(cases, 1, Inference())
    curves_cross(cases, cases, confidence=0.95)
    distance(tally, tally, paired=True)
    follow_up = Censoring(rows=cases.rows, time_ranks=cases.rows, endings=cases.rows % 2)
    estimate_auc(follow_up.weigh(cases), confidence=0.95)
    HarrellsC.of(follow_up, cases.ranks)
    exponentials()
    draw(key, 0, np.array([0, 4]), np.empty(4, np.uint16))
    PairedPermuter.of(cases, cases).run(key, range(1))
    UnpairedPermuter(tally, tally).run(key, range(1))
    Resampler.of(cases, "percentile").draw(key, range(2))
    curves = Resampler.of(cases, "bayesian").draw(key, range(2)).best
    curves.area(0.5, 1.0)
    curves.specificity_at(BAND_FRACTIONS[:1])
    lesser, greater, _ = tails(np.zeros((1, 99)), np.zeros((1, 99)), 2)
    Replicated(lesser, greater, np.zeros(1, np.int64), 2, True).limits(np.zeros(1), 0.95)
    curves.sensitivity_at(BAND_FRACTIONS)
    best_edges(curves, YOUDEN)
    many = np.arange(1000)
    Resampler.of(Cases(many.astype(float), many % 2 == 1, many), "bayesian")
    weighted = replace(cases, case_weights=np.ones(4))
    estimate_auc(weighted, confidence=0.95)
    for each in (tally, weighted.tally):
        area(each.tp, each.fp)
        best_points(each, YOUDEN)
        best_points(each, min_sensitivity(0.5))
        independent_variances(each, auc_influence(each))
    fit = adjusted(cases, cases.scores[None] ** 2, np.ones(4, bool))[2]
    Resampler.of(replace(cases, nuisance=fit), "bayesian").draw(key, range(2))
    fit_logistic(cases.scores[None], cases.positive, cases.weights)
    Optimism.of(cases, cases.scores[None], [YOUDEN]).run(key, range(1))
