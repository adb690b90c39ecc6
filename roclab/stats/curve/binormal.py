"""A smooth curve: the straight line through the points on probit axes, fitted as pROC does."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.special import ndtr, ndtri

from roclab.arrays import FloatArray
from roclab.stats.curve.tally import Tally

# Closer together at the ends, where the curve bends fastest.
SPECIFICITIES = np.round((1 - np.cos(np.linspace(0, np.pi, 201))) / 2, 6)


@dataclass(frozen=True)
class Binormal:
    """The curve sensitivity = Φ(a + b·Φ⁻¹(1 − specificity))."""

    a: Annotated[float, "The intercept on probit axes."]
    b: Annotated[float, "The slope on probit axes."]
    auc: Annotated[float, "The area under the smooth curve."]
    specificity: Annotated[FloatArray, "Of points to draw it through."]
    sensitivity: Annotated[FloatArray, "At each."]


def binormal(tally: Tally) -> Binormal | None:
    """None where fewer than two points off the axes differ in both coordinates."""
    tp, fp = tally.tp, tally.fp
    inner = (tp > 0) & (tp < tally.positives) & (fp > 0) & (fp < tally.negatives)
    true, false = ndtri(tp[inner] / tally.positives), ndtri(fp[inner] / tally.negatives)
    if not len(true) or true[0] == true[-1] or false[0] == false[-1]:
        return None
    centred = true - true.mean()
    b = float((centred @ centred) / (centred @ false))
    a = float(true.mean() - b * false.mean())
    sensitivity = ndtr(a - b * ndtri(SPECIFICITIES))
    return Binormal(a, b, float(ndtr(a / math.hypot(1, b))), SPECIFICITIES, sensitivity)
