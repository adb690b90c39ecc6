"""The arithmetic of one pair of curves, in the arrays that a worker hands back."""

import math
from typing import NamedTuple

import numpy as np

from roclab.analysis.pairs import Pair
from roclab.analysis.resampled import Arrays, Runner
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray
from roclab.stats.comparisons.delong import auc_variance, difference_variance, welch_df
from roclab.stats.comparisons.venkatraman import PairedPermuter, UnpairedPermuter, distance
from roclab.stats.curve.geometry import BAND_FRACTIONS, area, as_fractions, sensitivities_at
from roclab.stats.curve.influence import has_variance
from roclab.stats.curve.partial_auc import partial_auc
from roclab.stats.curve.tally import Cases, Tally
from roclab.stats.models.nested import chi_square_of_added
from roclab.stats.resampling.bootstrap import NO_SPAN, Questions, Resampler
from roclab.stats.resampling.generator import stream_key
from roclab.stats.resampling.units import draw_together


class Contrast(NamedTuple):
    """What is known of a pair without resampling. NaN stands for what its cases do not allow."""

    n: float
    auc_a: float = math.nan
    auc_b: float = math.nan
    value_a: float = math.nan
    value_b: float = math.nan
    crossing: float = False
    variance: float = math.nan  # DeLong's, of the difference
    statistic: float = math.nan  # of a whole-curve test, or of nested models
    df: float = math.nan


def contrast(pair: Pair, spec: Spec) -> Contrast:
    assert spec.compare
    a, b = pair.cases()
    n = a.size if pair.paired else a.size + b.size
    if not _estimable(pair, a, b):
        return Contrast(n)
    tallies = a.tally, b.tally
    (auc_a, value_a), (auc_b, value_b) = (_measures(tally, spec) for tally in tallies)
    found = Contrast(n, auc_a, auc_b, value_a, value_b, _cross(*tallies))
    if not (has_variance(a) and has_variance(b)):
        return found
    if nesting := pair.nesting:
        statistic, df = chi_square_of_added(_terms(nesting.a, a), _terms(nesting.b, a), a)
        return found._replace(statistic=statistic, df=df)
    if spec.compare.method == "venkatraman":
        return found._replace(statistic=distance(*tallies, paired=pair.paired))
    if spec.compare.method == "bootstrap":
        return found
    if pair.paired:
        return found._replace(variance=difference_variance(a, b))
    apart = auc_variance(a), auc_variance(b)
    variance = difference_variance(a, b) if pair.dependent else sum(apart)
    return found._replace(variance=variance, df=welch_df(a, b, *apart) or math.nan)


def pair_resampler(pair: Pair, spec: Spec, seed: int) -> Runner:
    """Gives each replicate's a minus b, or whether each permutation lies as far apart as the data.

    The curves are taken in the order of their names, so their order in the spec changes nothing.
    """
    assert spec.compare
    sign = 1 if pair.a.name < pair.b.name else -1
    a, b = pair.cases()[::sign]
    if not (_estimable(pair, a, b) and has_variance(a) and has_variance(b)):
        return lambda _: [np.empty(0)]
    key = stream_key(seed)
    if spec.compare.method == "venkatraman":
        permuter = PairedPermuter.of(a, b) if pair.paired else UnpairedPermuter(a.tally, b.tally)
        return lambda replicates: [permuter.run(key, replicates)]

    measure, questions = spec.compare.measure, _questions(spec)
    if pair.dependent:
        units = draw_together([a, b], [a.ranks, b.ranks])
        engines = [
            (Resampler.of_units(cases, units.strata, own, questions), key)
            for cases, own in zip((a, b), units.of_cases, strict=True)
        ]
    else:
        engines = [(Resampler.of(c, questions), stream_key(seed, s)) for s, c in enumerate((a, b))]

    def run(replicates: range) -> Arrays:
        values: list[FloatArray] = []
        for engine, own_key in engines:
            answers = engine.run(own_key, replicates)
            values.append(
                answers.sensitivities[0] if measure == "sensitivity" else getattr(answers, measure)
            )
        return [sign * (values[0] - values[1])]

    return run


def _estimable(pair: Pair, *curves: Cases) -> bool:
    both_classes = all(cases.positive.any() and not cases.positive.all() for cases in curves)
    return both_classes and not pair.a.obstacle and not pair.b.obstacle


def _cross(a: Tally, b: Tally) -> bool:
    """Whether each leads somewhere by more than 0.01, and by two standard errors of a share."""
    first, second = (sensitivities_at(t.tp, t.fp, BAND_FRACTIONS) for t in (a, b))
    pooled = (first + second) / 2
    noise = 2 * np.sqrt(pooled * (1 - pooled) * (1 / a.positives + 1 / b.positives))
    least = np.maximum(noise, 0.01)
    return bool((first - second > least).any() and (second - first > least).any())


def _questions(spec: Spec) -> Questions:
    assert spec.compare
    at = spec.compare.specificity
    partial = spec.partial_auc if spec.compare.measure == "partial_auc" else None
    return Questions(
        as_fractions([] if at is None else [at]), span=partial.span if partial else NO_SPAN
    )


def _measures(tally: Tally, spec: Spec) -> tuple[float, float]:
    """The AUC, and the measure that is compared."""
    auc, asked = area(tally.tp, tally.fp), _questions(spec)
    if len(asked.specificities):
        return auc, float(sensitivities_at(tally.tp, tally.fp, asked.specificities)[0])
    return auc, auc if asked.span is NO_SPAN else partial_auc(tally.tp, tally.fp, asked.span)


def _terms(curve: CurveData, shared: Cases) -> FloatArray:
    """A model's terms at the shared rows. A marker is the model with itself as the one term."""
    cases, terms = curve.cases, curve.terms
    if terms is None:
        terms = (cases.ranks.astype(float) if curve.summary.censored else cases.scores)[None]
    return terms[:, cases.places_of(shared.rows)]
