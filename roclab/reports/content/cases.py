"""Who was analysed, who was not, and what their results were."""

from collections.abc import Iterator

from roclab.analysis.results import Result
from roclab.reports.content import cells
from roclab.reports.content.document import Draft, Figure, Parts, Row
from roclab.reports.lettering import shortened
from roclab.reports.wording import reason_text, six_digits

LONGEST_NAME = 64
PERCENTILES = {0: "Least", 50: "Median", 100: "Greatest"}


def short_names(result: Result) -> dict[str, str]:
    """What tables show in place of a long name. The number keeps it unique."""
    return {
        curve.name: f"{number}. {shortened(curve.name, LONGEST_NAME)}"
        for number, curve in enumerate(result.curves, 1)
        if len(curve.name) > LONGEST_NAME
    }


def flow(result: Result) -> Parts:
    names = short_names(result).items()
    rows: list[Row] = [
        {"Shown as": short, "In full": cells.described(name, "")} for name, short in names
    ]
    yield Draft("Names", "Curves with long names.", rows)
    if any(intake.set_aside or intake.without_group for intake in result.inputs):
        caption = "Rows of the input, or whole subjects, that reached no curve."
        yield Draft("Input", caption, _intake(result))
    yield Draft("Columns", "Columns that were used in reading the results.", _roles(result))
    yield Draft("Cases", "Cases of each curve.", _cases(result))
    yield Draft(
        "Exclusions",
        "Cases that were not analysed, by reason.",
        _exclusions(result),
        "A case in neither class has no usable outcome.",
    )
    yield Figure("flow", "Flow of cases.")


def distribution(result: Result) -> Parts:
    yield Figure("distribution", "Results in those with and without the condition.")
    yield Draft(
        "Distribution",
        "Percentiles of the results in each class.",
        _percentiles(result),
        "Each is an observed value, shown to six digits.",
    )


def _intake(result: Result) -> Iterator[Row]:
    for intake in result.inputs:
        lost = [(reason_text(rows.reason), rows.column, rows.count) for rows in intake.set_aside]
        lost += [("missing group", None, intake.without_group)] * bool(intake.without_group)
        for reason, test, count in lost:
            yield {
                "Sample": intake.sample,
                "Reason": reason,
                "Test": test,
                "Rows": cells.count(count),
            }


def _roles(result: Result) -> Iterator[Row]:
    for intake in result.inputs:
        for one in intake.columns:
            yield {
                "Sample": intake.sample,
                "Column": one.column,
                "Role": one.role,
                "For": one.marker,
            }


def _cases(result: Result) -> Iterator[Row]:
    censoring = any(curve.cases.censored for curve in result.curves)
    for curve in result.curves:
        cases = curve.cases
        yield {
            "Curve": curve.name,
            "Total": cells.count(cases.total),
            "Not analysed": cells.count(cases.excluded),
            "Analysed": cells.count(cases.analyzed),
            "With the condition": cells.count(cases.positive),
            "Without": cells.count(cases.negative),
            "Beyond a limit": cells.count(cases.censored if censoring else None),
            "Subjects": cells.count(cases.clusters),
        }


def _exclusions(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        for part in curve.cases.exclusions:
            yield {
                "Curve": curve.name,
                "Reason": reason_text(part.reason),
                "Cases": cells.count(part.count),
                "With the condition": cells.count(part.positive),
                "Without": cells.count(part.negative),
            }


def _percentiles(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        if not (spread := curve.distribution):
            continue
        headings = [PERCENTILES.get(percent, f"{percent}th") for percent in spread.percentiles]
        for name, labels in (("with", spread.positive), ("without", spread.negative)):
            values = (cells.label(label, six_digits) for label in labels)
            row = {"Curve": curve.name, "Unit": curve.scale.unit, "Condition": name}
            yield {**row, **dict(zip(headings, values, strict=True))}
