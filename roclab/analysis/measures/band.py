"""The confidence band of the curve."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from roclab.analysis.parts import Measure, Statistic
from roclab.analysis.rates import Charge, CurveShape, Rate
from roclab.analysis.results import Concern, Curve, StudyResult
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.arrays import FloatArray
from roclab.frozen import amended
from roclab.stats.clusters import effective_units
from roclab.stats.curve.geometry import BAND_FRACTIONS, BAND_SPECIFICITIES
from roclab.stats.resampling.limits import Replicated
from roclab.stats.resampling.simultaneous import simultaneous_limits

BOOTSTRAPS = {
    "bayesian": "Bootstrap intervals come from {:,} replicates of the Bayesian bootstrap. Half a "
    "case of each class was added at the unfavourable end of the scale for lower limits, and at "
    "the favourable end for upper limits.",
    "percentile": "Percentile intervals come from {:,} replicates, drawn with replacement.",
}


@dataclass(frozen=True)
class Band:
    """Bootstrap limits of the sensitivity at each specificity."""

    specificity: Annotated[FloatArray, "0, 0.01, … 1."]
    sensitivity: Annotated[FloatArray, "The data's own, at each."]
    lower: Annotated[FloatArray, "Pointwise."]
    upper: Annotated[FloatArray, "Pointwise."]
    simultaneous_lower: Annotated[FloatArray | None, "For the whole curve at once."] = None
    simultaneous_upper: Annotated[FloatArray | None, "For the whole curve at once."] = None


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    band: Band | None = None


class BandMeasure(Measure[Spec, Figures]):
    keys = (Figures,)
    section = "Discrimination"

    def cost(self, shape: CurveShape, spec: Spec) -> Iterator[Charge]:
        if spec.bootstrap:
            yield Charge(shape.curves, Rate(0, 1000, 12_000))

    def statistics(self, data: CurveData, spec: Spec) -> Iterator[Statistic]:
        if spec.bootstrap and spec.bootstrap.band:
            yield Statistic(
                lambda curves: curves.sensitivity_at(BAND_FRACTIONS),
                len(BAND_FRACTIONS),
                whole=spec.bootstrap.simultaneous,
            )

    def with_bootstrap(
        self, curve: Figures, data: CurveData, spec: Spec, replicated: Sequence[Replicated]
    ) -> Figures:
        own = data.geometry.sensitivity_at(BAND_FRACTIONS)[:, 0]
        lower, upper = replicated[0].limits(own, spec.confidence)
        band = Band(BAND_SPECIFICITIES, own, lower, upper)
        if spec.bootstrap and spec.bootstrap.simultaneous:
            units = effective_units(data.cases)
            low, high = simultaneous_limits(
                data.cases.tally, replicated[0], units, confidence=spec.confidence
            )
            band = amended(
                band,
                simultaneous_lower=np.minimum(low, lower),
                simultaneous_upper=np.maximum(high, upper),
            )
        return amended(curve, band=band)

    def warnings(self, curve: Figures, data: CurveData, spec: Spec) -> Iterator[Concern]:
        if spec.bootstrap and spec.bootstrap.method == "percentile":
            yield Concern(
                "percentile_bootstrap",
                "The percentile bootstrap's intervals are too narrow near the ends of the curve, "
                "in small samples and at cutoffs chosen from the data. Prefer the default method.",
            )

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        plan, method = result.spec.bootstrap, result.provenance.bootstrap_method
        if not plan or not method:
            return
        yield BOOTSTRAPS[method].format(plan.replicates)
        yield (
            "The bootstrap gave the intervals that bear its name, and any of bands, partial areas "
            "and operating points. Those of the main table do not come from it."
        )
        for curve in result.curves:
            if curve.cases.clusters is not None:
                yield "All rows of a subject were resampled together."
            if curve.band:
                yield "The confidence band is pointwise, for the sensitivity at each specificity."
            if curve.band and curve.band.simultaneous_lower is not None:
                yield "The simultaneous band is Campbell’s, of fixed width."


PART = BandMeasure()
