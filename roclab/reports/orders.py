"""What can be made of a result."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

PlotKind: TypeAlias = Literal[
    "roc",
    "threshold",
    "distribution",
    "predictive-values",
    "precision-recall",
    "calibration",
    "forest",
    "flow",
]
PLOT_KINDS: tuple[PlotKind, ...] = get_args(PlotKind)
Subject: TypeAlias = Literal["report", "points"] | PlotKind

MEDIA_TYPES = {
    "html": "text/html",
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "svg": "image/svg+xml",
    "png": "image/png",
    "csv": "text/csv",
}


@dataclass(frozen=True)
class Order:
    subject: Subject
    format: str
    curves: tuple[int, ...] = ()  # those to plot, counted from 1; by default the first ones
