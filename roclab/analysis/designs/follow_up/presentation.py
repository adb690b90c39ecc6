"""What a report says of follow-up time."""

from collections.abc import Iterator, Mapping
from typing import Any

from roclab.analysis.designs.follow_up.keys import Figures, HorizonCurve
from roclab.analysis.parts import Design
from roclab.analysis.spec import Spec
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Figure, Paragraph, Row
from roclab.document.wording import (
    counted,
    label_text,
    p_clause,
    percent,
    significant,
    with_interval,
)

MOST_DESCRIBED = 4  # of the concordances in the findings, and of their comparisons


class FollowUpPresentation(Design):
    section = "Follow-up"
    summary = {
        "horizon": "horizon",
        "incidence": lambda curve: curve.get("horizon") and curve.get("weighted_prevalence"),
        **cells.summary_columns("concordance", "concordance"),
    }

    def summary_rows(self, result: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
        for found in result.get("concordance", ()):
            yield found | {"name": f"{found['name']}: Harrell’s C", "concordance": found}

    def findings(self, curve: HorizonCurve, spec: Spec) -> Iterator[str]:
        if curve.horizon is not None and curve.weighted_prevalence is not None:
            time, share = label_text(curve.horizon), percent(curve.weighted_prevalence)
            yield f"The cumulative incidence by time {time} was {share}."

    def study_findings(self, result: Figures, names: Mapping[str, str]) -> Iterator[Paragraph]:
        confidence = result.spec.confidence
        for found in result.concordance[:MOST_DESCRIBED]:
            if found.estimate is not None:
                text = (
                    f"Over all follow-up, with {counted(found.events, 'event')} among {found.n:,} "
                    f"cases, Harrell’s C was {with_interval(found.estimate, found.ci, confidence)}."
                )
                yield Paragraph(text, found.name)
        pairs = result.concordance_comparisons
        for pair in pairs if len(pairs) <= MOST_DESCRIBED else ():
            if pair.difference.estimate is not None and pair.p_adjusted is not None:
                lead = with_interval(pair.difference.estimate, pair.difference.ci, confidence)
                p = "adjusted " * (len(pairs) > 1) + p_clause(pair.p_adjusted)
                text = f"In Harrell’s C, the first minus the second was {lead}, with {p}."
                yield Paragraph(text, f"{pair.a} against {pair.b}")

    def main_notes(self, result: Figures) -> Iterator[str]:
        if result.concordance:
            yield "Cases are those whose state at the horizon is known, weighted for censoring."

    def tables(self, result: Figures) -> Content:
        yield Figure("auc-over-time", "The AUC at each horizon.")
        timed = (curve for curve in result.curves if curve.horizon is not None)
        yield Draft("Horizons", "What was known at each horizon.", map(_horizon_row, timed))
        rows: Iterator[Row] = (
            {
                "Marker": found.name,
                "Cases": cells.count(found.n),
                "Events": cells.count(found.events),
                "Competing events": cells.count(found.competing or None),
                "Harrell’s C": cells.with_limits(_or_word(found.estimate), found.ci),
                "SE": cells.number(found.se),
            }
            for found in result.concordance
        )
        yield Draft("Concordance", "Harrell’s C over all follow-up.", rows)
        several = len(result.concordance_comparisons) > 1
        tests: Iterator[Row] = (
            {
                "A": pair.a,
                "B": pair.b,
                "Design": pair.design,
                "Cases": cells.count(pair.n),
                "A − B": cells.with_limits(_or_word(pair.difference.estimate), pair.difference.ci),
                "t": cells.number(pair.statistic, significant),
                "df": cells.count(pair.df),
                "p": cells.p_value(pair.p_value),
                "Adjusted p": cells.p_value(pair.p_adjusted if several else None),
            }
            for pair in result.concordance_comparisons
        )
        yield Draft("Concordance tests", "Differences in Harrell’s C.", tests)

    def methods(self, result: Figures) -> Iterator[str]:
        if not result.concordance:
            return
        yield (
            "At each horizon, positive cases had the event by then and negative cases had not "
            "(cumulative cases, dynamic controls). Each was weighted by the inverse of the "
            "Kaplan–Meier probability of remaining uncensored, which assumes that censoring is "
            "unrelated to the marker and the outcome. DeLong’s standard errors and tests were "
            "extended by influence functions that allow for the estimated weights."
        )
        if result.spec.resampling:
            yield "The bootstrap held those weights fixed."
        yield (
            "Harrell’s C has the infinitesimal jackknife’s standard error, and Jeffreys’ interval."
        )
        if any(found.competing for found in result.concordance):
            yield (
                "Cases with a competing event were negative at every horizon. Harrell’s C treats "
                "them as censored, so it concerns the cause-specific hazard."
            )
        if result.concordance_comparisons:
            yield (
                "Curves were compared only at the same horizon. Differences in C were tested by "
                "Student’s t, and adjusted among themselves by Holm’s method."
            )


def _or_word(estimate: float | None) -> float | str:
    return "not estimable" if estimate is None else estimate


def _horizon_row(curve: HorizonCurve) -> Row:
    lost = {exclusion.reason: exclusion.count for exclusion in curve.cases.exclusions}
    return {
        "Curve": curve.name,
        "Had the event": cells.count(curve.cases.positive),
        "Had not": cells.count(curve.cases.negative),
        "Censored earlier": cells.count(lost.get("censored_before_horizon", 0)),
        "Still at risk": cells.count(curve.at_risk),
        "Cumulative incidence": cells.number(curve.weighted_prevalence, percent),
    }
