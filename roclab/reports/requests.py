"""What can be made of a result. The service's routes and their description follow from this."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Le, MaxLen

from roclab.errors import Fault, InputError

# Each is a module in `plots`, with _ for -, whose `PLOT` is the plot.
PLOT_KINDS = (
    "roc",
    "threshold",
    "distribution",
    "predictive-values",
    "precision-recall",
    "calibration",
    "decision-curve",
    "cross-validation",
    "forest",
    "auc-over-time",
    "readers",
    "screen",
    "flow",
)
PLOT_FORMATS = ("svg", "png", "tiff", "pdf")
FORMATS: dict[str, tuple[str, ...]] = {
    "report": ("html", "pdf", "docx", "xlsx", "json"),
    **dict.fromkeys(PLOT_KINDS, PLOT_FORMATS),
    "points": ("csv", "json"),
}
MEDIA_TYPES = {
    "html": "text/html",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
    "svg": "image/svg+xml",
    "png": "image/png",
    "tiff": "image/tiff",
    "csv": "text/csv",
}
MOST_THRESHOLDS = 2_000


@dataclass(frozen=True, kw_only=True)
class PlotOptions:
    """What a plot shows, and how large it is."""

    curves: Annotated[
        str | None,
        MaxLen(400),
        "Which curves to show, by their places in the result from 1, such as `1,4,5`. "
        "By default the first 12; in a forest plot 40, and in a flow diagram 4.",
    ] = None
    title: Annotated[str | None, MaxLen(200), "A title to put above the plot."] = None
    width: Annotated[
        float | None, Ge(40), Le(400), "In millimetres. The whole plot is scaled to it."
    ] = None
    dpi: Annotated[int, Ge(72), Le(1200), "The resolution of PNG and TIFF, in dots an inch."] = 300
    bands: Annotated[
        Literal["all", "pointwise", "simultaneous", "none"] | None,
        "Which confidence bands to shade. By default all, unless many curves would hide them.",
    ] = None

    def curve_numbers(self) -> tuple[int, ...]:
        try:
            return tuple(map(int, self.curves.split(","))) if self.curves else ()
        except ValueError:
            message = "Query curves: give whole numbers separated by commas, such as 1,4,5."
            raise InputError("invalid_query", Fault(message)) from None


@dataclass(frozen=True, kw_only=True)
class ThresholdOptions:
    """Which rows of which curve's table of thresholds to give."""

    curve: Annotated[
        int | None, Ge(1), "Its place in the result, from 1; by default the first with points."
    ] = None
    offset: Annotated[int, Ge(0), "How many of its points to pass over."] = 0
    limit: Annotated[int, Ge(1), Le(MOST_THRESHOLDS), "The most rows to give."] = MOST_THRESHOLDS


OPTIONS: dict[str, type[PlotOptions | ThresholdOptions]] = {
    **dict.fromkeys(PLOT_KINDS, PlotOptions),
    "points": ThresholdOptions,  # as JSON; the CSV file has every row
}


@dataclass(frozen=True)
class RenderRequest:
    """One file to make."""

    subject: str  # "report", "points" or a kind of plot
    format: str
    options: PlotOptions | ThresholdOptions | None = None
