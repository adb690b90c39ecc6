"""What warnings, reports and batch summaries say of a screen."""

from collections.abc import Iterator, Mapping
from typing import Any

from roclab.analysis.designs.screen.entries import ScreenedMarker
from roclab.analysis.designs.screen.keys import Figures, ScreenSummary
from roclab.analysis.parts import Design
from roclab.analysis.results import Concern
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Figure, Paragraph, Row
from roclab.document.wording import counted, label_text, reason_text, stated_percent, with_interval
from roclab.tables.spelling import listed

MOST_DESCRIBED, ON_FIRST_PAGE = 4, 10


def ranked(result: Figures) -> list[ScreenedMarker]:
    """The best of each group first, and those that could not be tested last."""
    return sorted(result.screen, key=lambda found: found.rank or len(result.screen) + 1)


class ScreenPresentation(Design):
    section = "Screen"
    summary = {"q_value": "q_value", "rank": "rank"}

    def study_warnings(self, result: Figures) -> Iterator[Concern]:
        for found in result.screens:
            where = _name(found)
            if found.cases.excluded:
                message = "Cases were excluded. If they are atypical, the figures are biased."
                detail = f"{where} lost {found.cases.excluded:,} of {found.cases.total:,}."
                yield Concern("cases_excluded", message, detail)
            if found.not_numbers:
                message = "Columns that hold no numbers were not screened."
                yield Concern(
                    "columns_not_screened", message, f"They are {listed(found.not_numbers)}."
                )
            if untested := found.markers - found.tested:
                message = "A marker with under two results in a class is not tested or ranked."
                yield Concern("markers_not_tested", message, f"{where} has {untested:,} such.")
            yield Concern(
                "optimistic_ranking",
                "The best of many markers owe part of their AUCs to chance, and their intervals "
                "do not allow for having been picked. Confirm them in new cases.",
            )

    def summary_rows(self, result: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
        return (
            found | {"name": found["marker"], "cases": found} for found in result.get("screen", ())
        )

    def study_findings(self, result: Figures, names: Mapping[str, str]) -> Iterator[Paragraph]:
        spec, firsts = result.spec, [found for found in result.screen if found.rank == 1]
        for found in result.screens[:MOST_DESCRIBED]:
            text = (
                f"In {found.cases.in_words(spec)}, {found.discoveries:,} of the "
                f"{counted(found.tested, 'marker')} tested differed between the classes at a false "
                f"discovery rate of {stated_percent(1 - spec.confidence)}."
            )
            for first in firsts:
                if (first.sample, first.group) == (found.sample, found.group) and first.auc:
                    auc = with_interval(first.auc.estimate, first.auc.ci, spec.confidence)
                    text += (
                        f" The least p-value was that of “{first.marker}”, with an AUC of {auc}."
                    )
            yield Paragraph(text, _name(found))

    def main_content(self, result: Figures) -> Content:
        yield Draft(
            "Best markers",
            "The markers with the least p-values.",
            map(_row, ranked(result)[:ON_FIRST_PAGE]),
            "q is the least false discovery rate at which a marker is a discovery. The best of "
            "many markers will do worse in new cases than their AUCs and intervals suggest.",
        )
        yield Figure("screen", "Each marker’s AUC against its p-value.")

    def tables(self, result: Figures) -> Content:
        lost: Iterator[Row] = (
            {
                "Screen": _name(found),
                "Reason": reason_text(part.reason),
                "Cases": cells.count(part.count),
            }
            for found in result.screens
            for part in found.cases.exclusions
        )
        yield Draft("Screen exclusions", "Cases that were not screened, by reason.", lost)
        if len(result.screen) > ON_FIRST_PAGE:
            yield Draft("Screen", "All markers, by rank.", map(_row, ranked(result)))

    def methods(self, result: Figures) -> Iterator[str]:
        if result.screens:
            yield (
                "Every other column of numbers was screened, on the cases that have a result in "
                "it. Each AUC has DeLong’s interval, or Jeffreys’ where cases were few or the AUC "
                "near 0 or 1, and was tested against 0.5 by Mann and Whitney’s two-sided test. "
                "Markers are ranked by that p-value, and q-values are Benjamini and Hochberg’s."
            )


def _name(found: ScreenSummary | ScreenedMarker) -> str:
    within = ", ".join(label_text(part) for part in (found.sample, found.group) if part is not None)
    return f"The screen ({within})" if within else "The screen"


def _row(found: ScreenedMarker) -> Row:
    auc = found.auc
    return {
        "Rank": cells.count(found.rank),
        "Marker": found.marker,
        "Sample": found.sample,
        "Group": None if found.group is None else label_text(found.group),
        "Positive": cells.count(found.positive),
        "Negative": cells.count(found.negative),
        "AUC": cells.with_limits(auc.estimate, auc.ci) if auc else None,
        "p": cells.p_value(auc.p_value if auc else None),
        "q": cells.p_value(found.q_value),
    }
