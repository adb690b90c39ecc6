"""Each reader's AUC in each modality, and the mean over readers with its interval."""

import math

import numpy as np

from roclab.analysis.designs.readers.keys import Figures, ReaderAnalysis
from roclab.arrays import FloatArray
from roclab.document.wording import label_text, stated_percent
from roclab.reports.drawing.axes import Axis, linear_axis
from roclab.reports.drawing.canvas import INK, MUTED, Canvas, Pen
from roclab.reports.plots.layout import grid
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.style import Look, footnote, look

MOST_PANELS = 9
READER, MEAN = Look(Pen(MUTED, 0.5), 0.6 * look(0).symbol), Look(Pen(INK, 1.2), look(1).symbol)
ASIDE = 0.15  # keeps the mean clear of the readers


def draw(canvas: Canvas, shown: PlotContent) -> None:
    assert isinstance(shown.result, Figures)
    every = [found for found in shown.result.readers if found.modalities]
    analyses = every[:MOST_PANELS]
    by_name = {curve.name: curve.auc.estimate for curve in shown.result.curves if curve.auc}
    aucs = [
        np.reshape([by_name[name] for name in found.curves], (-1, found.readers))
        for found in analyses
    ]
    axes = list(map(_axes, analyses, aucs))
    panels = grid(canvas, [found.name for found in analyses], axes, 0.75)
    for panel, found, own in zip(panels, analyses, aucs, strict=True):
        for reader in own.T:
            panel.line(np.arange(len(reader)), reader, READER.pen)
            for place, auc in enumerate(reader.tolist()):
                READER.mark_at(panel, place, auc, filled=False)
        for place, modality in enumerate(found.modalities):
            panel.line([place + ASIDE] * 2, np.array(modality.ci, float), MEAN.pen)
            MEAN.mark_at(panel, place + ASIDE, modality.estimate)
    footnote(
        canvas,
        "Circles: single readers. Squares: the mean over readers, with its "
        f"{stated_percent(shown.confidence)} confidence interval.",
        f"The first {MOST_PANELS} of {len(every):,} are shown." if len(every) > MOST_PANELS else "",
    )


def _axes(found: ReaderAnalysis, aucs: FloatArray) -> tuple[Axis, Axis]:
    labels = ["" if m.modality is None else label_text(m.modality) for m in found.modalities]
    across = linear_axis(
        "Modality" if any(labels) else "", -0.5, len(labels) - 0.5, list(enumerate(labels))
    )
    least = min(0.9, aucs.min(), *(modality.ci[0] or 0 for modality in found.modalities))
    return across, linear_axis("AUC", math.floor(10 * least) / 10, 1)


PLOT = Plot(
    "AUCs of readers and modalities",
    draw,
    'a study with "readers"',
    suits_result=lambda result: any(found.modalities for found in result.readers),
)
