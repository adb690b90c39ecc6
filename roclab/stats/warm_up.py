"""Compiling every kernel, or loading it from the cache, so that no request has to."""

import numpy as np

from roclab.stats.accuracy import sides
from roclab.stats.bootstrap import NO_SPAN, Questions, Resampler
from roclab.stats.curve import BAND_FRACTIONS, area, mirror, sensitivities_at
from roclab.stats.cutoffs import YOUDEN, best_points
from roclab.stats.generator import stream_key
from roclab.stats.partial_auc import partial_auc
from roclab.stats.tally import Cases
from roclab.stats.units import draw
from roclab.stats.venkatraman import PairedPermuter, UnpairedPermuter, distance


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
