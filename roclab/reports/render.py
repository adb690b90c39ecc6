"""From a result to the bytes of a plot or a document."""

from roclab.analysis.results import StudyResult
from roclab.document.text import visible
from roclab.reports.drawing import pdf, raster, svg
from roclab.reports.fonts import printable
from roclab.reports.formats import docx, html, json, xlsx
from roclab.reports.formats import pdf as pdf_report
from roclab.reports.formats.points import points_csv
from roclab.reports.plots.catalogue import draw_plot
from roclab.reports.requests import PlotOptions, RenderRequest, ThresholdOptions

REPORTS = {
    "html": html.html,
    "pdf": pdf_report.pdf,
    "docx": docx.docx,
    "xlsx": xlsx.xlsx,
    "json": json.report_json,
}
RASTERS = {"png": raster.png, "tiff": raster.tiff}


def render(result: StudyResult, request: RenderRequest) -> bytes:
    """Make the file that the request names."""
    options = request.options
    if request.subject == "report":
        return REPORTS[request.format](result)
    if request.subject == "points" and request.format == "csv":
        return points_csv(result)
    if request.subject == "points":
        assert not isinstance(options, PlotOptions)
        return json.thresholds_json(result, options or ThresholdOptions())
    assert not isinstance(options, ThresholdOptions)
    return _plot(result, request.subject, request.format, options or PlotOptions())


def _plot(result: StudyResult, kind: str, format_: str, options: PlotOptions) -> bytes:
    if format_ == "svg":
        return svg.svg(draw_plot(result, kind, visible, options)).encode()
    canvas = draw_plot(result, kind, printable, options)
    return pdf.pdf(canvas) if format_ == "pdf" else RASTERS[format_](canvas, options.dpi)
