"""Compiling every kernel, or loading it from the cache, so that no request has to."""

import numpy as np

from roclab.stats.accuracy.ranges import sides
from roclab.stats.comparisons.venkatraman import PairedPermuter, UnpairedPermuter, distance
from roclab.stats.curve.cutoffs import YOUDEN, best_points
from roclab.stats.curve.geometry import BAND_FRACTIONS, area, mirror, sensitivities_at
from roclab.stats.curve.partial_auc import partial_auc
from roclab.stats.curve.tally import Cases
from roclab.stats.resampling.bootstrap import NO_SPAN, Questions, Resampler
from roclab.stats.resampling.generator import stream_key
from roclab.stats.resampling.units import draw


def warm_up() -> None:
    cases = Cases(np.arange(4.0), np.arange(4) % 2 == 1, np.arange(4))
    tally, key = cases.tally, stream_key(0)
    area(*mirror(tally.tp, tally.fp))
    sensitivities_at(tally.tp, tally.fp, BAND_FRACTIONS)
    partial_auc(tally.tp, tally.fp, NO_SPAN)
    best_points(tally.tp, tally.fp, *YOUDEN)
    sides(cases, 1, confidence=0.95)
    distance(tally, tally, paired=True)
    draw(key, 0, np.array([0, 4]), np.empty(4, np.uint8))
    for engine in (
        Resampler.of(cases, Questions()),
        PairedPermuter.of(cases, cases),
        UnpairedPermuter(tally, tally),
    ):
        engine.run(key, range(1))
