"""ROC curves on a matplotlib Axes, in the data's coordinates, so that a caller can add to them."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from roclab.document.text import visible
from roclab.document.wording import with_interval
from roclab.errors import Fault, InputError


def draw_curves(curves: Sequence[Any], confidence: float, ax: Axes | None, **style: Any) -> Axes:
    drawable = [curve for curve in curves if curve.points]
    if not drawable:
        message = 'The plot needs an estimable curve, and a spec without "points": "none".'
        raise InputError("plot_unavailable", Fault(message))
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots()[1]
    if not ax.has_data():
        ax.plot([0, 1], [0, 1], color="0.6", linestyle=":", linewidth=0.8)
        ax.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    for curve in drawable:
        area = with_interval(curve.auc.estimate, curve.auc.ci, confidence)
        # matplotlib sets text between dollar signs as mathematics, and hides a label with _ first.
        name = visible(curve.name).replace("$", r"\$")
        label = f"{' ' if name.startswith('_') else ''}{name}: AUC {area}"
        points = curve.points
        [line] = ax.plot(1 - points.specificity, points.sensitivity, **{"label": label, **style})
        colour = line.get_color()
        if band := curve.band:
            ax.fill_between(
                1 - band.specificity, band.lower, band.upper, color=colour, alpha=0.15, linewidth=0
            )
        for cutoff in curve.cutoffs:
            ax.scatter(1 - cutoff.specificity.estimate, cutoff.sensitivity.estimate, color=colour)
    ax.legend(loc="lower right", fontsize="small")
    return ax
