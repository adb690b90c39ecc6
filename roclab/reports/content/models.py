"""Logistic models, and whether probabilities come true."""

from collections.abc import Iterator

from roclab.analysis.results import Result
from roclab.reports.content import cells
from roclab.reports.content.document import Draft, Figure, Parts, Row
from roclab.reports.wording import label_text, percent, significant, six_digits


def models(result: Result) -> Parts:
    yield Draft(
        "Coefficients",
        "Logistic regression.",
        _coefficients(result),
        "The probability is 1 / (1 + exp(−s)), where s is the sum of each coefficient times its "
        "term. To apply a model, take its coefficients in full from the XLSX file or the result.",
    )
    yield Figure("calibration", "Observed proportions against predicted probabilities.")
    yield Draft(
        "Calibration",
        "Overall fit and calibration.",
        _calibration(result),
        "Ideally the Brier score is 0, the slope 1 and the intercept 0. In a model’s own cases the "
        "last two are so by construction, and are left out.",
    )
    yield Draft("Calibration groups", "Calibration in groups of cases.", _bins(result))


def _coefficients(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        for term in curve.model.coefficients if curve.model else ():
            against = "" if term.reference is None else f"against {label_text(term.reference)}"
            yield {
                "Curve": curve.name,
                "Term": cells.described(term.term, against, reference=term.reference),
                "Coefficient": cells.with_limits(term.estimate, term.ci, significant),
                "SE": cells.number(term.se, significant),
                "Odds ratio": cells.estimate(term.odds_ratio if term.predictor else None, _odds),
                "p": cells.p_value(term.p_value),
            }


def _odds(ratio: float) -> str:
    """For one unit of a widely spread predictor, three digits would often read 1.00."""
    return six_digits(ratio) if 0.99 < ratio < 1.01 else significant(ratio)


def _calibration(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        if fit := curve.calibration:
            likelihood = curve.model.log_likelihood if curve.model else None
            yield {
                "Curve": curve.name,
                "Brier score": cells.estimate(fit.brier),
                "Slope": cells.estimate(fit.slope),
                "Intercept": cells.estimate(fit.intercept),
                "Log likelihood of the fit": cells.number(likelihood),
            }


def _bins(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        for part in curve.calibration.bins if curve.calibration else ():
            hits = round((part.observed.estimate or 0) * part.cases)
            yield {
                "Curve": curve.name,
                "Mean predicted": cells.number(part.predicted, percent),
                "Observed": cells.fraction(part.observed, hits, part.cases),
            }
