"""Grey zones and likelihood ratios for intervals of the scale."""

from collections.abc import Iterator

from roclab.analysis.curve_results import Curve
from roclab.analysis.cutoff_results import ResultInterval
from roclab.analysis.results import Result
from roclab.reports.content import cells
from roclab.reports.content.document import Draft, Parts, Row
from roclab.reports.wording import percent, significant, stated_percent, typeset


def zones(result: Result) -> Parts:
    source = "stated" if result.provenance.spec.prevalence else "sample’s"
    note = f"The probability is that of the condition, at the {source} prevalence."
    yield Draft(
        "Grey zone",
        "Results that rule in, results that rule out, and the grey zone between.",
        (_row(c, zone, part) for c in result.curves for zone, part in _zones(c)),
        f"{note} The zones are exploratory.",
    )
    yield Draft(
        "Intervals",
        "Likelihood ratios for intervals of the result.",
        (_row(curve, "", part) for curve in result.curves for part in curve.intervals),
        note,
    )
    yield Draft(
        "Post-test by interval",
        "Probability of the condition after a result in each interval.",
        _post_test(result),
    )


def _zones(curve: Curve) -> list[tuple[str, ResultInterval]]:
    if not (zone := curve.grey_zone):
        return []
    parts = {"ruled in": zone.ruled_in, "grey zone": zone.grey, "ruled out": zone.ruled_out}
    return [(name, part) for name, part in parts.items() if part]


def _heading(curve: Curve, zone: str, part: ResultInterval) -> Row:
    result = cells.described(typeset(part.label), zone, zone=zone or None)
    return {"Curve": curve.name, "Result": result}


def _row(curve: Curve, zone: str, part: ResultInterval) -> Row:
    return {
        **_heading(curve, zone, part),
        "With the condition": cells.count(part.positive),
        "Without": cells.count(part.negative),
        "Share of cases": cells.estimate(part.share, percent),
        "Likelihood ratio": cells.estimate(part.likelihood_ratio, significant),
        "Probability": cells.estimate(part.probability, percent),
    }


def _post_test(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        for zone, part in (*_zones(curve), *(("", part) for part in curve.intervals)):
            for before, after in zip(result.provenance.spec.pre_test, part.post_test, strict=True):
                yield {
                    **_heading(curve, zone, part),
                    "Before the test": cells.number(before, stated_percent),
                    "After": cells.estimate(after, percent),
                }
