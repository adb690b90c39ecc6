"""A result from its JSON."""

from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from roclab.analysis.measures.points import Points
from roclab.analysis.results import Result
from roclab.schemas.derive import load


def read_result(text: bytes) -> Result:
    """The points go round the schema, which would check a million thresholds one by one."""
    document = orjson.loads(text)
    apart = [curve.pop("points") for curve in document["curves"]]
    result = load(Result, document)
    curves = (
        replace(curve, points=points and _points(points))
        for curve, points in zip(result.curves, apart, strict=True)
    )
    return replace(result, curves=tuple(curves))


def _points(stored: dict[str, Any]) -> Points:
    sensitivity, specificity = (
        np.array(stored[key], float) for key in ("sensitivity", "specificity")
    )
    return Points(
        tuple(stored["threshold"]), sensitivity, specificity, stored["total"], stored["thinned"]
    )
