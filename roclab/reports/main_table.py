"""The one table that a paper prints, and what else the parts put on the first page."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from roclab.analysis.results import Curve, StudyResult
from roclab.document.blocks import Cell, Content, Draft, FormattedTable, Row
from roclab.document.wording import stated_percent
from roclab.reports.scope import Scope, short_names


def main_tables(result: StudyResult, most_rows: int) -> list[FormattedTable]:
    """The tables of the first page, for a short printout."""
    drafts = (item for item in main_content(Scope(result)) if isinstance(item, Draft))
    return list(filter(None, (draft.table(most_rows, short_names(result)) for draft in drafts)))


def main_content(scope: Scope) -> Content:
    result = scope.result
    level = stated_percent(result.spec.confidence)
    notes = [note for part, own in scope.results("main_rows") for note in part.main_notes(own)]
    is_split = any(curve.cases.derivation_count for curve in result.curves)
    where = ", in the validation part" if is_split else ""
    notes.insert(0, f"Cases: with/without {result.spec.condition_name}{where}.")
    subject = f" for {result.spec.condition}" if result.spec.condition else ""
    yield Draft(
        "Main results",
        f"Diagnostic accuracy{subject}, with {level} confidence intervals.",
        (row for curve in result.curves for row in _rows(scope, curve)),
        " ".join(dict.fromkeys(notes)),
    )
    for part, own in scope.results("main_content"):
        yield from part.main_content(own)


def _rows(scope: Scope, curve: Curve) -> Iterator[Row]:
    """What all of a curve's rows share is printed once, and repeated in spreadsheets."""
    cases, spec = curve.cases, scope.result.spec
    counts = {"positive": cases.positive, "negative": cases.negative}
    shared: Row = {
        "Curve": curve.name,
        "Cases": Cell(
            f"{cases.positive:,}/{cases.negative:,}",
            "" if curve.estimable else "no curve",
            values=counts,
        ),
    }
    parts = scope.parts_for(curve, "main_rows") if curve.estimable else []
    groups = [[shared], *filter(None, (part.main_rows(curve, spec) for part in parts))]
    for place, pieces in enumerate(product(*groups)):
        yield {
            heading: _repeated(cell) if place and len(group) == 1 else cell
            for group, piece in zip(groups, pieces, strict=True)
            for heading, cell in piece.items()
        }


def _repeated(cell: Cell | str | None) -> Cell | None:
    if isinstance(cell, str):
        return Cell("", values={"": cell}, numeric=False)
    return cell and replace(cell, text="", detail="")
