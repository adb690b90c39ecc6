"""From a pair's arithmetic to its tests."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from roclab.analysis.choices import choose, rule_text
from roclab.analysis.comparison_results import (
    Comparison,
    CutoffComparison,
    Difference,
    NonInferiority,
)
from roclab.analysis.contrasts import Contrast
from roclab.analysis.options import Compare
from roclab.analysis.pairs import Pair
from roclab.analysis.spec import Spec
from roclab.arrays import FloatArray
from roclab.stats.comparisons.holm import holm
from roclab.stats.comparisons.mcnemar import mcnemar
from roclab.stats.estimates import critical_value, finite, p_value
from roclab.stats.resampling.limits import bootstrap_interval


def describe_comparison(
    pair: Pair, spec: Spec, found: Contrast, replicates: FloatArray
) -> Comparison:
    """`replicates` is empty where nothing was, or could be, resampled."""
    assert spec.compare
    compare, lead = spec.compare, found.value_a - found.value_b
    comparison = Comparison(
        a=pair.a.name,
        b=pair.b.name,
        design="paired" if pair.paired else "unpaired",
        method=compare.method,
        measure=compare.measure,
        alternative=compare.alternative,
        n=int(found.n),
        auc_a=finite(found.auc_a),
        auc_b=finite(found.auc_b),
        value_a=finite(found.value_a),
        value_b=finite(found.value_b),
        difference=Difference(finite(lead)),
        statistic=finite(found.statistic),
        df=finite(found.df),
        curves_cross=bool(found.crossing),
        mcnemar=tuple(_at_cutoffs(pair, spec, compare))
        if pair.paired and not math.isnan(lead)
        else (),
    )
    if pair.nesting:
        return replace(
            comparison,
            method="likelihood_ratio" if pair.a.cases.clusters is None else "robust_wald",
            alternative="two_sided",
            p_value=finite(float(chdtrc(found.df, found.statistic))),
        )
    if compare.method == "venkatraman" and len(replicates):
        return replace(comparison, p_value=_counted(replicates))
    if compare.method == "bootstrap" and len(replicates):
        ci = bootstrap_interval(replicates, confidence=spec.confidence).ci
        se = float(replicates.std(ddof=1)) if np.ptp(replicates) else 0.0
    elif math.isnan(found.variance):
        return comparison
    else:
        se = math.sqrt(found.variance)
        reach = critical_value(spec.confidence, comparison.df) * se
        ci = lead - reach, lead + reach
    if lead and not se:
        return replace(comparison, difference=Difference(lead, se))
    statistic = lead / se if se else 0.0
    comparison = replace(
        comparison,
        difference=Difference(lead, se, ci),
        statistic=statistic,
        p_value=max(p_value(statistic, compare.alternative, comparison.df), sys.float_info.min),
    )
    # A model's own rows flatter it, and so cannot show that it is no worse.
    if not (compare.margin and se and ci and ci[0] is not None and pair.a.terms is None):
        return comparison
    p = p_value((lead + compare.margin) / se, "greater", comparison.df)
    if len(replicates):  # counted, so that it goes with the percentile interval
        p = _counted(replicates <= -compare.margin)
    margin = NonInferiority(compare.margin, p, None, ci[0] > -compare.margin)
    return replace(comparison, non_inferiority=margin)


def adjusted(comparisons: Sequence[Comparison]) -> list[Comparison]:
    margins = [comparison.non_inferiority for comparison in comparisons]
    return [
        replace(
            comparison,
            p_adjusted=p,
            non_inferiority=margin and replace(margin, p_adjusted=margin_p),
        )
        for comparison, p, margin, margin_p in zip(
            comparisons,
            holm([comparison.p_value for comparison in comparisons]),
            margins,
            holm([margin.p_value if margin else None for margin in margins]),
            strict=True,
        )
    ]


def _counted(as_extreme: np.ndarray) -> float:
    """The data count as one more replicate, so that this p-value is never 0."""
    return (int(as_extreme.sum()) + 1) / (len(as_extreme) + 1)


def _at_cutoffs(pair: Pair, spec: Spec, compare: Compare) -> Iterator[CutoffComparison]:
    """Each curve's first cutoff that was not chosen on these cases, then each one's second..."""
    if not all(curve.derivation or any(rule.fixed for rule in curve.rules) for curve in pair):
        return
    shared = pair.cases()[0]
    settled = ([c for c in choose(curve, spec.prevalence) if c.origin != "data"] for curve in pair)
    for choices in zip(*settled, strict=False):
        right_a, right_b = (
            (curve.cases.ranks[curve.cases.places_of(shared.rows)] < choice.point)
            == shared.positive
            for curve, choice in zip(pair, choices, strict=True)
        )
        sensitivity, specificity = (
            mcnemar(
                right_a[rows],
                right_b[rows],
                shared.take(rows),
                confidence=spec.confidence,
                alternative=compare.alternative,
            )
            for rows in map(np.flatnonzero, (shared.positive, ~shared.positive))
        )
        rule_a, rule_b = map(rule_text, pair, choices)
        yield CutoffComparison(rule_a, rule_b, sensitivity, specificity)
