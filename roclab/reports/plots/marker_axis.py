"""An axis for a marker's own values: levels, or numbers with a place for each censored group."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from roclab.analysis.measures.cutoffs.wording import printed_rule
from roclab.arrays import FloatArray
from roclab.document.wording import label_text
from roclab.reports.drawing.axes import Axis, Panel, Tick, linear_axis, power_ticks, tick_text
from roclab.reports.drawing.canvas import ASIDE, LEADING, Pen
from roclab.reports.fonts import width_of
from roclab.reports.plots.plotted import PlottedCurve
from roclab.reports.plots.style import CUTOFF_PENS, is_prespecified
from roclab.tables import Label

SLOT = 0.12  # the share of the axis that a censored group takes
CUTOFF_NOTE = "Upright lines: cutoffs, solid if prespecified and dashed if chosen from the data."


def values_of(curve: PlottedCurve, labels: Iterable[Label | None]) -> FloatArray:
    """A level's place, a number itself, or an infinity for a censored group."""
    scale = curve.scale
    places: dict[Label | None, float] = {
        level: place for place, level in enumerate(scale.levels or ())
    }
    for limit, place in ((scale.below, -math.inf), (scale.above, math.inf)):
        places |= {limit.label: place} if limit else {}
    return np.array([places.get(label, label) for label in labels] if places else labels, float)


def marker_axis(curve: PlottedCurve, title: str) -> Axis:
    scale, spread = curve.scale, curve.distribution
    assert spread
    if scale.levels:
        ticks = [(float(place), label_text(level)) for place, level in enumerate(scale.levels)]
        axis = linear_axis(title, -0.5, len(ticks) - 0.5, ticks[:: len(ticks) // 30 + 1])
        return replace(axis, label_rows=2)
    limits = [limit.value for limit in (scale.below, scale.above) if limit]
    observed = values_of(curve, [*spread.positive, *spread.negative])
    values = np.concatenate([observed, limits, list(_cutoff_values(curve).values())])
    unit = scale.unit or ("probability" if curve.calibration else None)
    title = f"{title} ({unit})" if unit else title
    inner = _number_axis(title, np.sort(values[np.isfinite(values)]))
    start, stop = SLOT * bool(scale.below), 1 - SLOT * bool(scale.above)

    def share(values: FloatArray) -> FloatArray:
        finite = np.isfinite(values)
        along = inner.share(np.where(finite, values, limits[0] if limits else 0))
        ends = np.where(values < 0, 0.02, 0.98)
        return np.where(finite, start + (stop - start) * along, ends)

    groups = ((-math.inf, scale.below), (math.inf, scale.above))
    censored = [(place, limit.label) for place, limit in groups if limit]
    return Axis(inner.title, share, [*censored, *inner.ticks])


def draw_cutoffs(panel: Panel, curve: PlottedCurve, *, between_levels: bool = False) -> None:
    """Upright lines, each with its rule beside it where there is room."""
    canvas, lines = panel.canvas, []
    for index, value in _cutoff_values(curve).items():
        cutoff = curve.cutoffs[index]
        if between_levels:
            value += -0.5 if cutoff.operator in (">=", "<") else 0.5
        panel.upright(value, CUTOFF_PENS[is_prespecified(cutoff)])
        lines.append((float(panel.x(value)), printed_rule(curve, cutoff)))
    taken = [(x, x) for x, _ in lines]
    for x, text in dict(lines).items():
        label = canvas.fit(text, panel.width / 2, font=ASIDE)
        width = width_of(label[0], ASIDE.size)
        for left in (x + 2.5, x - 2.5 - width):
            inside = panel.left < left and left + width < panel.right + 6
            if inside and all(stop < left - 2 or left + width + 2 < start for start, stop in taken):
                taken.append((left, left + width))
                canvas.write(left, panel.top + LEADING - 3, label, ASIDE)
                break


def draw_breaks(panel: Panel, curve: PlottedCurve) -> None:
    """Slashes on the axis, between a censored group and the measured values."""
    for limit, share in ((curve.scale.below, 0.75 * SLOT), (curve.scale.above, 1 - 0.75 * SLOT)):
        for shift in (-1, 1) if limit else ():
            x = panel.left + share * panel.width + shift
            panel.canvas.line([x - 1, x + 1], [panel.bottom + 2.5, panel.bottom - 2.5], Pen())


def _cutoff_values(curve: PlottedCurve) -> dict[int, float]:
    return {
        index: curve.scale.position(cutoff.threshold, cutoff.operator, pointer="")
        for index, cutoff in enumerate(curve.cutoffs)
        if cutoff.threshold is not None
    }


def _number_axis(title: str, values: FloatArray) -> Axis:
    """Logarithmic where a few large values would squeeze the rest into a corner."""
    low, middle, high = (float(values[place]) for place in (0, len(values) // 2, -1))
    if high / 2 - low / 2 < 1e-300:
        only = [(low, tick_text(low))]
        return Axis(title, lambda values: np.full(np.shape(values), 0.5), only)
    if low < 0 or high < 10 * middle or high < 20 * (least := float(values[values > 0][0])):
        return linear_axis(title, low, high)
    ticks: Sequence[Tick] = power_ticks(least, high)
    floor = math.log10(least)
    if low == 0:  # which goes a little below the least positive value
        floor -= (math.log10(high) - floor) / 8
        ticks = [(0.0, "0"), *ticks]
    along: Callable[[FloatArray], FloatArray] = linear_axis("", floor, math.log10(high), ()).share

    def share(values: FloatArray) -> FloatArray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return along(np.fmax(np.log10(values), floor))

    return Axis(f"{title}, log scale", share, ticks)
