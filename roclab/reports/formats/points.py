"""Every curve's points as CSV."""

import io
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from roclab.analysis.measures.cutoffs.thresholds import operator
from roclab.analysis.measures.points import Figures, Options
from roclab.analysis.results import StudyResult
from roclab.analysis.spec import Spec
from roclab.document.wording import label_text
from roclab.errors import Fault, InputError
from roclab.reports.thresholds import COUNTS, MEASURES, TableLimits, point_measures, table_limits
from roclab.spreadsheets import inert

HEADINGS = (
    *("curve", "operator", "threshold", "sensitivity", "specificity", "thinned"),
    *COUNTS,
    *("lr_positive", "lr_negative", "prevalence", "ppv", "npv"),
    *(f"{measure}_{side}" for measure in MEASURES for side in ("low", "high")),
)
MOST_NAME_BYTES = 2**28
MOST_WITH_INTERVALS = 100_000  # points in all; more would take minutes and gigabytes


def points_csv(result: StudyResult) -> bytes:
    curves = [(curve, curve.points) for curve in result.curves if curve.points]
    if isinstance(result.spec, Options) and result.spec.points == "none":
        message = 'The result has no points, since its spec says "points": "none".'
        raise InputError("points_unavailable", Fault(message))
    if sum(len(c.name.encode()) * len(p.threshold) for c, p in curves) > MOST_NAME_BYTES:
        message = 'Each row repeats its curve’s name. Use shorter names, or fewer "points".'
        raise InputError("limit_exceeded", Fault(message))
    intervals = sum(len(points.threshold) for _, points in curves) <= MOST_WITH_INTERVALS
    file, limits = io.BytesIO(), table_limits(result.spec) if intervals else None
    # The byte order mark is what makes Excel read the file as UTF-8.
    file.write(f"{','.join(HEADINGS)}\n".encode("utf-8-sig"))
    for curve, _ in curves:
        table = _table(curve, result.spec, limits)
        csv.write_csv(table, file, csv.WriteOptions(include_header=False))
    return file.getvalue()


def _table(curve: Figures, spec: Spec, limits: TableLimits | None) -> Any:
    assert curve.points
    found = point_measures(curve, spec, slice(None), limits)
    thresholds: Any = curve.points.threshold
    if curve.scale.levels or curve.scale.below or curve.scale.above:
        thresholds = [None if label is None else label_text(inert(label)) for label in thresholds]
    arrays: dict[str, Any] = {**found.counts, **found.values, "threshold": thresholds}
    arrays |= {"sensitivity": curve.points.sensitivity, "specificity": curve.points.specificity}
    for measure, both in found.limits.items():
        arrays[f"{measure}_low"], arrays[f"{measure}_high"] = np.ascontiguousarray(both.T)
    same = {
        "curve": inert(curve.name),
        "operator": operator(curve.direction),
        "thinned": curve.points.thinned,
        "prevalence": found.prevalence,
    }
    columns = [
        pa.array(arrays[name], from_pandas=True)  # which makes NaN an empty cell
        if name in arrays
        else pa.repeat(same.get(name), len(thresholds))
        for name in HEADINGS
    ]
    return pa.table(columns, names=HEADINGS)
