"""Every curve's points as CSV."""

import csv
import io
from itertools import repeat

from roclab.analysis.measures.cutoffs.thresholds import operator
from roclab.analysis.measures.points import Options
from roclab.analysis.results import Result
from roclab.errors import Fault, InputError
from roclab.spreadsheets import inert

HEADINGS = ("curve", "operator", "threshold", "sensitivity", "specificity", "thinned")
MOST_NAME_BYTES = 2**28


def points_csv(result: Result) -> bytes:
    curves = [(curve, curve.points) for curve in result.curves if curve.points]
    if isinstance(result.spec, Options) and result.spec.points == "none":
        message = 'The result has no points, since its spec says "points": "none".'
        raise InputError("points_unavailable", Fault(message))
    if sum(len(c.name.encode()) * len(p.threshold) for c, p in curves) > MOST_NAME_BYTES:
        message = 'Each row repeats its curve’s name. Use shorter names, or fewer "points".'
        raise InputError("limit_exceeded", Fault(message))
    file = io.BytesIO()
    # The byte order mark is what makes Excel read the file as UTF-8.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(HEADINGS)
    for curve, points in curves:
        writer.writerows(
            zip(
                repeat(inert(curve.name)),
                repeat(operator(curve.direction)),
                map(inert, points.threshold),
                points.sensitivity.tolist(),
                points.specificity.tolist(),
                repeat(str(points.thinned).lower()),
            )
        )
    text.flush()
    return file.getvalue()
