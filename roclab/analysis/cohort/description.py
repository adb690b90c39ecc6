"""The report's account of who was analysed and who was not."""

from collections.abc import Iterator

from roclab.analysis.cohort import eligibility
from roclab.analysis.results import StudyResult
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Figure, Row
from roclab.document.wording import MOST_LISTED, label_text, reason_text, stated_percent


def tables(result: StudyResult) -> Content:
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


def methods(result: StudyResult) -> Iterator[str]:
    yield f"All intervals are two-sided at {stated_percent(result.spec.confidence)} confidence."
    samples = [sample for _, sample in result.spec.sources()]
    designs = [" ".join(eligibility.sentences(sample, result.spec)) for sample in samples]
    if len(samples) > 1:
        yield f"There were {len(samples):,} separate samples."
    if len(set(designs)) == 1:
        yield designs[0]
    else:
        for sample, design in zip(samples[:MOST_LISTED], designs, strict=False):
            yield f"In “{sample.name}”: {design}"
        if len(samples) > MOST_LISTED:
            yield "The result’s provenance describes the other samples."
    yield "Each curve used the cases with both an outcome and a result; nothing was imputed."
    if any(curve.cases.censored for curve in result.curves):
        yield "Results beyond a detection limit were kept, and ranked as one tied group."


def scales(result: StudyResult) -> Draft:
    return Draft("Scales", "Ordinal levels and detection limits.", _scales(result))


def _intake(result: StudyResult) -> Iterator[Row]:
    for intake in result.inputs:
        lost = [(reason_text(rows.reason), rows.column, rows.count) for rows in intake.set_aside]
        if intake.without_group:
            lost.append(("missing group", None, intake.without_group))
        for reason, test, count in lost:
            yield {
                "Sample": intake.sample,
                "Reason": reason,
                "Test": test,
                "Rows": cells.count(count),
            }


def _roles(result: StudyResult) -> Iterator[Row]:
    for intake in result.inputs:
        for one in intake.columns:
            yield {
                "Sample": intake.sample,
                "Column": one.column,
                "Role": one.role,
                "For": one.marker,
            }


def _cases(result: StudyResult) -> Iterator[Row]:
    censoring = any(curve.cases.censored for curve in result.curves)
    for curve in result.curves:
        cases = curve.cases
        yield {
            "Curve": curve.name,
            "Total": cells.count(cases.total),
            "Not analysed": cells.count(cases.excluded - cases.derivation_count),
            "Derivation part": cells.count(cases.derivation_count or None),
            "Validation part" if cases.derivation_count else "Analysed": cells.count(
                cases.analyzed
            ),
            f"With {result.spec.condition_name}": cells.count(cases.positive),
            "Without": cells.count(cases.negative),
            "Beyond a limit": cells.count(cases.censored if censoring else None),
            "Subjects": cells.count(cases.clusters),
        }


def _exclusions(result: StudyResult) -> Iterator[Row]:
    for curve in result.curves:
        for part in curve.cases.exclusions:
            if part.reason == "derivation":
                continue
            yield {
                "Curve": curve.name,
                "Reason": reason_text(part.reason),
                "Cases": cells.count(part.count),
                f"With {result.spec.condition_name}": cells.count(part.positive),
                "Without": cells.count(part.negative),
            }


def _scales(result: StudyResult) -> Iterator[Row]:
    for curve in (curve for curve in result.curves if not curve.yes_no):
        scale = curve.scale
        # Infinite scores have a limit too, but no detection limit is behind it.
        limits = [limit for limit in (scale.below, scale.above) if limit and limit.censored]
        for limit in [None] if scale.levels else limits:
            yield {
                "Curve": curve.name,
                "Levels, lowest first": ", ".join(map(label_text, scale.levels or ())) or None,
                "Tied group": limit.label if limit else None,
                "Reported so": cells.count(limit.censored if limit else None),
                "Exact results tied in": cells.count(limit.collapsed if limit else None),
            }
