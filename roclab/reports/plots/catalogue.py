"""From a kind of plot to its drawing."""

from collections.abc import Sequence
from importlib import import_module

from roclab.analysis.results import StudyResult
from roclab.document.text import visible
from roclab.errors import Fault, InputError
from roclab.reports.drawing.canvas import LEADING, Canvas, Font
from roclab.reports.fonts import Spelling
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.plotted import PlottedCurve
from roclab.reports.plots.style import MARGIN, footnote
from roclab.reports.requests import PLOT_KINDS, PlotOptions

PLOTS: dict[str, Plot] = {
    kind: import_module(f"{__package__}.{kind.replace('-', '_')}").PLOT for kind in PLOT_KINDS
}
TITLE = Font(9, bold=True)
POINTS_PER_MILLIMETRE = 72 / 25.4


def available_plots(result: StudyResult) -> dict[str, Plot]:
    return {kind: plot for kind, plot in PLOTS.items() if plot.suits(result, result.curves)}


def draw_plot(
    result: StudyResult, kind: str, spell: Spelling, options: PlotOptions | None = None
) -> Canvas:
    plot, options = PLOTS[kind], options or PlotOptions()
    numbers = options.curve_numbers()
    wanted = _numbered(result, numbers, plot.most_curves) if numbers else result.curves
    if not plot.suits(result, wanted):
        raise InputError("plot_unavailable", Fault(f"The {kind} plot needs {plot.needs}."))
    curves = [curve for curve in wanted if plot.suits_curve and plot.suits_curve(curve)]
    canvas = Canvas(visible(options.title or plot.title), spell)
    plot.draw(canvas, PlotContent(result, curves[: plot.most_curves], options))
    if len(curves) > plot.most_curves:
        footnote(canvas, f"The first {plot.most_curves} of {len(curves):,} curves are shown.")
    if options.title:
        lines = canvas.fit(options.title, canvas.width - 2 * MARGIN, 5, TITLE)
        canvas.move_down(LEADING * len(lines) + MARGIN)
        canvas.write(canvas.width / 2, MARGIN + TITLE.size - 2, lines, TITLE, "middle")
    canvas.height = round(canvas.height + MARGIN)
    if options.width:
        canvas.scale = options.width * POINTS_PER_MILLIMETRE / canvas.width
    return canvas


def _numbered(result: StudyResult, numbers: Sequence[int], most: int) -> list[PlottedCurve]:
    count, distinct = len(result.curves), dict.fromkeys(numbers)
    if len(distinct) > most or not all(1 <= number <= count for number in distinct):
        message = f"Query curves: give up to {most} numbers, each from 1 to {count}."
        raise InputError("invalid_query", Fault(message))
    return [result.curves[number - 1] for number in distinct]
