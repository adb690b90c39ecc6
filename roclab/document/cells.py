"""Figures as table cells: rounded for the eye, and in full for a spreadsheet."""

from roclab.document import wording
from roclab.document.blocks import Cell
from roclab.document.wording import UNBOUNDED, Writer, decimals
from roclab.stats.estimates import Estimate, Interval
from roclab.stats.resampling.limits import BootstrapInterval
from roclab.tables import Label


def count(value: float | None) -> Cell | None:
    """A number of cases, or their weight."""
    return None if value is None else Cell(wording.amount(value), values={"": value})


def number(value: float | None, write: Writer = decimals) -> Cell | None:
    return None if value is None else Cell(write(value), values={"": value})


def label(value: Label, write: Writer = wording.label_text) -> Cell:
    text = write(value) if isinstance(value, float) else wording.label_text(value)
    return Cell(text, values={"": value})


def p_value(p: float | None) -> Cell | None:
    return number(p, wording.p_text)


def described(text: str, detail: str, **values: Label | None) -> Cell:
    return Cell(text, detail, {"": text, **values}, numeric=False)


def with_limits(
    value: float | str,
    ci: Interval | None,
    write: Writer = decimals,
    unbounded: tuple[str, str] = UNBOUNDED,
) -> Cell:
    """`value` is a word where there is no number."""
    text = value if isinstance(value, str) else write(value)
    if ci is None:
        return Cell(text, values={"": value})
    limits = _range(ci, write, unbounded)
    detail = f"({limits.removesuffix('%') if text.endswith('%') else limits})"
    return Cell(text, detail, {"": value} | _limit_values(ci, unbounded))


def estimate(figure: Estimate | None, write: Writer = decimals) -> Cell | None:
    if figure is None:
        return None
    missing = "∞" if figure.infinite else "undefined"
    return with_limits(missing if figure.estimate is None else figure.estimate, figure.ci, write)


def fraction(figure: Estimate, hits: float, total: float) -> Cell | None:
    """A percentage with the counts behind it."""
    cell = estimate(figure, wording.percent)
    if cell is None or not total or isinstance(total, float):  # weights are no counts
        return cell
    values = {**cell.values, "numerator": hits, "denominator": total}
    return Cell(f"{cell.text} ({hits:,}/{total:,})", cell.detail, values)


def interval(ci: Interval | None) -> Cell | None:
    return resampled(BootstrapInterval(ci))


def resampled(found: BootstrapInterval | None, write: Writer = decimals) -> Cell | None:
    if found is None or found.ci is None:
        return None
    # A percentile limit is null only when it is infinite, and no measure is below −1.
    unbounded = "∞", "∞"
    values = _limit_values(found.ci, unbounded)
    detail = ""
    if found.undefined:
        detail, values["undefined replicates"] = f"{found.undefined:,} undefined", found.undefined
    return Cell(_range(found.ci, write, unbounded), detail, values)


def summary_columns(name: str, path: str) -> dict[str, str]:
    """The batch summary's columns for an estimate and its limits."""
    return {name: f"{path}/estimate"} | summary_limits(name, path)


def summary_limits(name: str, path: str) -> dict[str, str]:
    return {f"{name}_low": f"{path}/ci/0", f"{name}_high": f"{path}/ci/1"}


def _range(ci: Interval, write: Writer, unbounded: tuple[str, str]) -> str:
    """As journals print it: with a dash, unless that could be taken for a sign."""
    low, high = wording.limit_texts(ci, write, unbounded)
    between = "–" if low[0].isdigit() and not high.startswith(("−", "<")) else " to "
    return f"{low.removesuffix('%')}{between}{high}"


def _limit_values(ci: Interval, unbounded: tuple[str, str]) -> dict[str, Label | None]:
    low, high = ci
    return {
        "lower": unbounded[0] if low is None else low,
        "upper": unbounded[1] if high is None else high,
    }
