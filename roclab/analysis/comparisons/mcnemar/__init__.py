"""Two curves compared at settled cutoffs: McNemar's test, and the other measures' tests."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from roclab.analysis.comparisons.mcnemar import wording
from roclab.analysis.comparisons.mcnemar.results import (
    CutoffComparison,
    Figures,
    MeasureDifference,
    MeasureRatio,
    UnpairedCutoffs,
)
from roclab.analysis.comparisons.non_inferiority import NonInferiority, margin_of
from roclab.analysis.comparisons.pairs import Pair
from roclab.analysis.measures.cutoffs import rules
from roclab.analysis.measures.cutoffs.options import Options
from roclab.analysis.measures.cutoffs.rules import PlacedRule
from roclab.analysis.parts import STEP_COST, Arrays, Comparison, Runner, Task
from roclab.analysis.rates import Charge, Rate
from roclab.analysis.results import StudyResult
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray
from roclab.document.blocks import Content
from roclab.frozen import amended
from roclab.stats.comparisons.mcnemar import Discordance, discordance, mcnemar
from roclab.stats.comparisons.tables import (
    PAIRED,
    RATIOS,
    UNPAIRED,
    Contrast,
    paired_contrasts,
    unpaired_contrasts,
)
from roclab.stats.curve.adjustment import CovariateFit
from roclab.stats.estimates import Alternative, Estimate, critical_value, finite, p_value

CONTRAST_NUMBERS = len(PAIRED) * len(Contrast._fields)


class McNemarComparison(Comparison[Figures]):
    keys = (Figures,)

    def cost(self, spec: Options) -> Iterator[Charge]:
        samples = [sample for _, sample in spec.sources()]
        is_split = any(sample.split for sample in samples)
        settled = Counter(
            rule.marker for rule in spec.cutoffs if is_split or rule.method == "fixed"
        )
        count = settled.pop(None, 0) + max(settled.values(), default=0)
        has_yes_no = any(marker.is_yes_no for sample in samples for marker in sample.markers)
        yield Charge(max(count, has_yes_no), Rate(0, 80, 1600), 2)

    def tasks(self, pair: Pair, spec: Options, seed: int) -> Iterator[Task]:
        if steps := _settled_rules(pair.a, spec):
            cost = 200 * STEP_COST + pair.size * (15 if pair.a.cases.is_simple else 80)
            steps = min(steps, _settled_rules(pair.b, spec))
            yield Task(steps, cost, partial(_figures, pair, spec), CONTRAST_NUMBERS + 8)

    def finish(
        self, found: Figures, pair: Pair, spec: Options, outputs: Sequence[Arrays]
    ) -> Figures:
        test = partial(mcnemar, confidence=spec.confidence, alternative=found.alternative)
        settled = (_settled(curve, spec) for curve in pair)
        for a, b, numbers in zip(*settled, outputs[0][0].T, strict=False):
            contrasts, counts = np.split(numbers, [CONTRAST_NUMBERS])
            if pair.paired:
                tests = (test(Discordance(*own)) for own in counts.reshape(2, -1).tolist())
                own = _measures(PAIRED, contrasts, found.alternative)
                paired = CutoffComparison(a.text, b.text, next(tests), next(tests), **own)
                found = amended(found, mcnemar=(*found.mcnemar, paired))
            else:
                own = _measures(UNPAIRED, contrasts, found.alternative)
                unpaired = UnpairedCutoffs(a.text, b.text, **own)
                found = amended(found, unpaired_cutoffs=(*found.unpaired_cutoffs, unpaired))
        if (margin := margin_of(spec.compare)) and all(rules.is_yes_no(c.test) for c in pair):
            found = amended(found, non_inferiority=_non_inferiority(found, margin, spec.confidence))
        return found

    def findings(self, found: Figures, result: StudyResult) -> Iterator[str]:
        return wording.findings(found, result)

    def overview(self, result: StudyResult, names: Mapping[str, str]) -> Iterator[str]:
        return wording.overview(self.pairs_of(result), result, names)

    def tables(self, result: StudyResult) -> Content:
        return wording.tables(self.pairs_of(result), result)

    def methods(self, result: StudyResult) -> Iterator[str]:
        return wording.methods(self.pairs_of(result), result)


def _settled(curve: CurveData, spec: Options) -> list[PlacedRule]:
    """The first of these is compared with the other curve's first, and so on."""
    return [rule for rule in rules.placed(curve, spec) if rule.origin != "data"]


def _settled_rules(curve: CurveData, spec: Options) -> int:
    """How many rules these cases did not choose. They did choose an adjusted marker's terms."""
    if curve.not_estimable or isinstance(curve.cases.nuisance, CovariateFit):
        return 0
    return len(rules.settled(curve, spec))


def _figures(pair: Pair, spec: Options) -> Runner:
    """For each pair of cutoffs: its contrasts and, if paired, each class's `Discordance`."""
    if not pair.is_estimable():
        return lambda _: [np.empty(0)]
    both = pair.cases()
    if pair.nesting:  # its cases are the model's own, at which a fixed cutoff looks too good
        both = pair.shared(*(curve.cross_fitted or curve.cases for curve in pair))
    settled = [_settled(curve, spec) for curve in pair]
    positive = both[0].positive
    classes = [(rows, both[0].take(rows)) for rows in map(np.flatnonzero, (positive, ~positive))]

    def figures(step: int) -> FloatArray:
        a, b = (
            own[step].threshold.cut.calls_positive(cases.scores)
            for own, cases in zip(settled, both, strict=True)
        )
        if not pair.paired:
            return np.ravel(unpaired_contrasts(a, b, *both, spec.inference))
        right_a, right_b = a == positive, b == positive
        counts = [
            discordance(right_a[rows], right_b[rows], cases, confidence=spec.confidence)
            for rows, cases in classes
        ]
        return np.append(paired_contrasts(a, b, both[0], spec.inference), counts)

    return lambda steps: [np.array(list(map(figures, steps)), float).T]


def _measures(
    names: Sequence[str], numbers: FloatArray, alternative: Alternative
) -> dict[str, Any]:
    return {
        name: (MeasureRatio if name in RATIOS else MeasureDifference)(
            finite(a),
            finite(b),
            Estimate.of(*estimate),
            None if math.isnan(z) else p_value(z, alternative),
        )
        for name, (a, b, *estimate, z) in zip(names, numbers.reshape(4, -1).tolist(), strict=True)
    }


def _non_inferiority(found: Figures, margin: float, confidence: float) -> NonInferiority | None:
    """A yes/no test must be within the margin in sensitivity and in specificity alike."""
    lows, p_values = [], []
    for at in found.at_cutoffs:
        for test in (at.sensitivity, at.specificity):
            low, high = np.array(test.difference.ci, float).tolist()
            se = (high - low) / 2 / critical_value(confidence)
            lows.append(low)
            p_values.append(p_value(((low + high) / 2 + margin) / se, "greater"))
    if not lows:
        return None
    return NonInferiority(margin, max(p_values), None, min(lows) > -margin, min(lows))


PART = McNemarComparison()
