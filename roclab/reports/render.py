"""From a result, as JSON, to the bytes of a plot or a document."""

from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from roclab.analysis.measures.points import Points
from roclab.analysis.results import Result
from roclab.reports.drawing import pdf, png, svg
from roclab.reports.formats import html, xlsx
from roclab.reports.formats import pdf as pdf_report
from roclab.reports.formats.points import points_csv
from roclab.reports.lettering import printable, visible
from roclab.reports.orders import Order
from roclab.reports.plots.catalogue import draw_plot
from roclab.schemas.derive import load

REPORTS = {"html": html.html, "pdf": pdf_report.pdf, "xlsx": xlsx.xlsx}
PAINTERS = {"png": png.png, "pdf": pdf.pdf}


def render(result: Result, order: Order) -> bytes:
    if order.subject == "report":
        return REPORTS[order.format](result)
    if order.subject == "points":
        return points_csv(result)
    if order.format == "svg":
        return svg.svg(draw_plot(result, order.subject, visible, order.curves)).encode()
    return PAINTERS[order.format](draw_plot(result, order.subject, printable, order.curves))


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
