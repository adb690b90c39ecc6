"""The flow of cases, from the table to the two sides of the first cutoff."""

from collections.abc import Iterator, Sequence

from roclab.analysis.measures.cutoffs.wording import printed_rule
from roclab.analysis.results import CaseSummary, Intake
from roclab.document.wording import counted, reason_text
from roclab.reports.drawing.canvas import INK, LEADING, SIZE, STRONG, WHITE, Canvas, Pen
from roclab.reports.fonts import width_of
from roclab.reports.plots.layout import WIDE
from roclab.reports.plots.plot import Plot, PlotContent
from roclab.reports.plots.plotted import PlottedCurve
from roclab.reports.plots.style import MARGIN, footnote
from roclab.tables import SetAside

BOX, GAP = 146.0, 8.0
MOST_REASONS = 8


def draw(canvas: Canvas, shown: PlotContent) -> None:
    canvas.width = WIDE
    intakes = {intake.sample: intake for intake in shown.result.inputs}
    for curve in shown.curves:
        if intake := intakes.pop(curve.sample, None):
            _set_aside(canvas, intake)
        title = canvas.fit(shown.name(curve), WIDE - 2 * MARGIN, 2, STRONG)
        top = canvas.write(MARGIN, canvas.height + 14, title, STRONG) - 5
        _diagram(canvas, curve, top, shown.result.spec.condition_name)
    if any(len(curve.cutoffs) > 1 and not curve.is_weighted for curve in shown.curves):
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


def _diagram(canvas: Canvas, curve: PlottedCurve, top: float, condition: str) -> None:
    """From left to right, with exclusions branching off below the first box."""
    cases, pen = curve.cases, Pen()
    first, second, third = MARGIN, (WIDE - BOX) / 2, WIDE - MARGIN - BOX
    y = top + 13
    end = _box(canvas, first, top, "In the data", [counted(cases.total, "case")])
    _arrow(canvas, first + BOX, second, y)
    judged = "Validation part" if cases.derivation_count else "Analysed"
    counts = _divided(judged, cases.positive, cases.negative, condition)
    bottoms, branch, level = [_box(canvas, second, top, *counts)], (first + BOX + second) / 2, end
    for heading, lines in _apart(cases, condition):
        canvas.line([branch, branch], [y, level + GAP + 8], pen)
        _arrow(canvas, branch, first + BOX, level + GAP + 8)
        bottoms.append(level := _box(canvas, first, level + GAP, heading, lines))
    if curve.cutoffs and not curve.is_weighted:  # whose 2×2 table holds weights, not cases
        cut, branch = curve.cutoffs[0], (second + BOX + third) / 2
        heading, lines = _divided("Test positive", cut.tp, cut.fp, condition)
        _arrow(canvas, second + BOX, third, y)
        level = _box(canvas, third, top, heading, [printed_rule(curve, cut), *lines]) + 6
        canvas.line([branch, branch], [y, level + 13], pen)
        _arrow(canvas, branch, third, level + 13)
        bottoms.append(
            _box(canvas, third, level, *_divided("Test negative", cut.fn, cut.tn, condition))
        )
    canvas.height = max(bottoms)


def _apart(cases: CaseSummary, condition: str) -> Iterator[tuple[str, list[str]]]:
    """The boxes of the cases that the curve is not drawn from."""
    reasons = []
    for part in cases.exclusions:
        if part.reason == "derivation":
            yield _divided("Derivation part", part.positive, part.negative, condition)
        else:
            reasons.append((part.count, f"{part.count:,} {reason_text(part.reason)}"))
    if reasons:
        yield f"Not analysed: {cases.excluded - cases.derivation_count:,}", _commonest(reasons)


def _divided(
    heading: str, positive: float, negative: float, condition: str
) -> tuple[str, list[str]]:
    lines = [f"{positive:,} with {condition}, {negative:,} without"]
    if width_of(lines[0], SIZE) > BOX - 10:
        lines = [f"{positive:,} with {condition}", f"{negative:,} without"]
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
