"""The flow of cases, from the table to the two sides of the first cutoff."""

from collections.abc import Sequence

from roclab.analysis.measures.cutoffs.wording import brief_condition
from roclab.analysis.results import Intake
from roclab.document.wording import counted, reason_text
from roclab.reports.drawing.canvas import INK, LEADING, STRONG, WHITE, Canvas, Pen
from roclab.reports.plots.layout import WIDE
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.plotted import PlottedCurve
from roclab.reports.plots.style import MARGIN, footnote
from roclab.tables import SetAside

BOX, GAP = 138.0, 14.0
MOST_REASONS = 8


def draw(canvas: Canvas, shown: PlotContent) -> None:
    canvas.width = WIDE
    intakes = {intake.sample: intake for intake in shown.result.inputs}
    for curve in shown.curves:
        if intake := intakes.pop(curve.sample, None):
            _set_aside(canvas, intake)
        title = canvas.fit(shown.name(curve), WIDE - 2 * MARGIN, 2, STRONG)
        _diagram(canvas, curve, canvas.write(MARGIN, canvas.height + 16, title, STRONG) - 4)
    if any(len(curve.cutoffs) > 1 for curve in shown.curves):
        footnote(canvas, "Results are divided at each curve’s first cutoff.")


def _set_aside(canvas: Canvas, intake: Intake) -> None:
    """A box above a sample's first diagram, with all that never became one of its cases."""
    parts = [(entry.count, _described(entry)) for entry in intake.set_aside]
    if intake.without_group:
        parts.append((intake.without_group, f"{counted(intake.without_group, 'case')}: no group"))
    if parts:
        heading = "Set aside first" + ("" if intake.sample is None else f", in {intake.sample}")
        width = WIDE - 2 * MARGIN
        heading = canvas.fit(heading, width - 10, 1, STRONG)[0]
        top = canvas.height + MARGIN
        canvas.height = _box(canvas, MARGIN, top, heading, _commonest(parts), width)


def _described(entry: SetAside) -> str:
    if entry.reason.startswith("subject_"):
        return f"{counted(entry.count, 'subject')} {reason_text(entry.reason[len('subject_') :])}"
    column = "" if entry.column is None else f" ({entry.column})"
    return f"{counted(entry.count, 'row')}: {reason_text(entry.reason)}{column}"


def _commonest(parts: list[tuple[int, str]]) -> list[str]:
    """The lines of the commonest reasons, and one for all the others."""
    parts = sorted(parts, key=lambda part: -part[0])
    lines = [line for _, line in parts[:MOST_REASONS]]
    if rest := sum(count for count, _ in parts[MOST_REASONS:]):
        lines.append(f"{rest:,} for other reasons")
    return lines


def _diagram(canvas: Canvas, curve: PlottedCurve, top: float) -> None:
    """From left to right, with exclusions branching off below the first box."""
    cases, pen = curve.cases, Pen()
    first, second, third = MARGIN, (WIDE - BOX) / 2, WIDE - MARGIN - BOX
    y = top + 13
    end = _box(canvas, first, top, "In the data", [counted(cases.total, "case")])
    _arrow(canvas, first + BOX, second, y)
    bottoms = [_box(canvas, second, top, *_divided("Analysed", cases.positive, cases.negative))]
    if cases.excluded:
        reasons = _commonest(
            [
                (part.count, f"{part.count:,} {reason_text(part.reason)}")
                for part in cases.exclusions
            ]
        )
        branch, level = (first + BOX + second) / 2, end + GAP
        canvas.line([branch, branch], [y, level + 8], pen)
        _arrow(canvas, branch, first + BOX, level + 8)
        bottoms.append(_box(canvas, first, level, f"Not analysed: {cases.excluded:,}", reasons))
    if curve.cutoffs:
        cut, branch = curve.cutoffs[0], (second + BOX + third) / 2
        heading, lines = _divided("Test positive", cut.tp, cut.fp)
        _arrow(canvas, second + BOX, third, y)
        level = _box(canvas, third, top, heading, [brief_condition(curve, cut), *lines]) + 6
        canvas.line([branch, branch], [y, level + 13], pen)
        _arrow(canvas, branch, third, level + 13)
        bottoms.append(_box(canvas, third, level, *_divided("Test negative", cut.fn, cut.tn)))
    canvas.height = max(bottoms)


def _divided(heading: str, positive: int, negative: int) -> tuple[str, list[str]]:
    lines = [f"{positive:,} with the condition", f"{negative:,} without"]
    return f"{heading}: {positive + negative:,}", lines


def _box(
    canvas: Canvas, left: float, top: float, heading: str, lines: Sequence[str], width: float = BOX
) -> float:
    fitted = [part for line in lines for part in canvas.fit(line, width - 10, 2)]
    bottom = top + LEADING * (len(fitted) + 1) + 6
    canvas.box(left, top, left + width, bottom, WHITE, Pen())
    canvas.write(left + 5, canvas.write(left + 5, top + 10.5, [heading], STRONG), fitted)
    return bottom


def _arrow(canvas: Canvas, start: float, tip: float, y: float) -> None:
    base = tip - 5 if tip > start else tip + 5
    canvas.line([start, base], y, Pen())
    canvas.area([base, tip, base], [y - 2, y, y + 2], INK)


PLOT = Plot("Flow of cases", draw, "a curve", lambda _: True, most_curves=4)
