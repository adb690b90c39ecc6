"""Warnings about a study's cases, and the merging of all that say the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from roclab.analysis.results import AnalysisWarning, Concern, Intake
from roclab.analysis.study import CurveData
from roclab.document.wording import counted, series
from roclab.stats.curve.influence import independent_units

FEW = 30
MOST_DETAILS = 12
# The exclusions that a method allows for.
BY_DESIGN = "derivation", "censored_before_horizon", "unverified"


def merged(concerns: Iterable[Concern]) -> tuple[AnalysisWarning, ...]:
    """Each warning once, with all its curves and their details."""
    alike: dict[tuple[str, str], list[Concern]] = defaultdict(list)
    for concern in concerns:
        alike[concern.code, concern.message].append(concern)
    warnings = []
    for (code, message), same in alike.items():
        curves = tuple(dict.fromkeys(name for concern in same for name in concern.curves))
        details = list(dict.fromkeys(concern.detail for concern in same if concern.detail))
        if len(details) > MOST_DETAILS:
            details[MOST_DETAILS:] = [f"There are {len(details) - MOST_DETAILS:,} more."]
        only = curves[0] if len(curves) == 1 else None
        warnings.append(AnalysisWarning(code, " ".join([message, *details]), only, curves))
    return tuple(warnings)


def about_input(intake: Intake) -> Iterator[Concern]:
    where = f' of "{intake.sample}"' if intake.sample else ""
    if intake.without_group:
        message = f"{intake.without_group:,} of the cases{where} have no group and are in no curve."
        yield Concern("missing_group", message)
    aside = Counter[str]()
    for entry in intake.set_aside:
        aside["subject" if entry.reason.startswith("subject_") else "row"] += entry.count
    if aside:
        amounts = series([counted(count, noun) for noun, count in aside.items()])
        message = f"Set aside before analysis: {amounts}{where}."
        yield Concern("rows_set_aside", message)


def about_cases(data: CurveData) -> Iterator[Concern]:
    cases = data.summary
    if lost := sum(part.count for part in cases.exclusions if part.reason not in BY_DESIGN):
        yield Concern(
            "cases_excluded",
            "Cases were excluded. If they are atypical, the figures are biased.",
            f'"{data.name}" lost {lost:,} of {cases.total:,}.',
        )
    if min(cases.positive, cases.negative) < FEW:
        yield Concern(
            "few_cases",
            f"With under {FEW} cases in a class, estimates are unstable.",
            f'"{data.name}" has {cases.positive:,} positive and {cases.negative:,} negative cases.',
        )
    elif (fewest := min(independent_units(data.cases))) < FEW:
        yield Concern(
            "few_clusters",
            f"With under {FEW} subjects in a class, estimates are unstable.",
            f'One class of "{data.name}" has {fewest}.',
        )
