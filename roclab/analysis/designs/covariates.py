"""Covariate adjustment: a result is judged against those of negatives with the same covariates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Annotated, Any

import numpy as np
from annotated_types import MaxLen

from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.cohort.source import CohortSource, Scored
from roclab.analysis.models.fitting import Predictor, complete_rows, read_predictors, terms_of
from roclab.analysis.options import refusal
from roclab.analysis.parts import Arrays, Design
from roclab.analysis.rates import Charge, Rate
from roclab.analysis.results import Concern, Curve, StudyResult
from roclab.analysis.spec import Marker, Model, Sample, Spec
from roclab.analysis.study import CurveData, Study
from roclab.arrays import FloatArray
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Row
from roclab.document.wording import series, six_digits
from roclab.errors import Fault, InputError
from roclab.frozen import amended
from roclab.stats.curve.adjustment import adjusted
from roclab.stats.models.logistic import CollinearError
from roclab.tables import Scale, Table
from roclab.tables.spelling import name_key

LEAST_PER_TERM, FEW_PER_TERM = 3, 10  # negative cases


@dataclass(frozen=True, kw_only=True)
class MarkerOptions(Marker):
    adjust: Annotated[
        tuple[str, ...],
        MaxLen(20),
        "Covariates, as columns of numbers or of categories. The curve and every threshold are "
        "then of the result less what a linear model in the negative cases predicts for it.",
    ] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for key in ("levels", "probability") if self.adjust else ():
            if getattr(self, key):
                message = f'Only a measured number is adjusted. Leave out "adjust" or "{key}".'
                raise refusal("/adjust", message)
        if len(set(map(name_key, self.columns))) < len(self.columns):
            raise refusal("/adjust", "List each covariate once, and not the marker itself.")

    @property
    def columns(self) -> tuple[str, ...]:
        return (*super().columns, *self.adjust)


@dataclass(frozen=True, kw_only=True)
class Options(Sample):
    @property
    def has_simple_cases(self) -> bool:
        return super().has_simple_cases and not any(map(_covariates, self.markers))


@dataclass(frozen=True)
class Adjustment:
    """The linear model in the negative cases. Thresholds are of a result less its prediction."""

    covariates: Annotated[tuple[str, ...], "The marker's `adjust`."]
    terms: Annotated[tuple[str, ...], "`intercept`, and then a column or `column=category`."]
    coefficients: Annotated[tuple[float, ...], "Of each term, in the marker's unit."]
    fitted_in: Annotated[int, "How many negative cases; with a split, of the derivation part."]


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    adjustment: Adjustment | None = None


class CovariatesDesign(Design):
    keys = (MarkerOptions, Options, Figures)
    key = "/adjust"
    summary = {
        "adjusted_for": lambda curve: (
            "; ".join((curve.get("adjustment") or {}).get("covariates", ())) or None
        )
    }

    def applies(self, sample: Sample, spec: Spec) -> bool:
        return any(map(_covariates, sample.markers))

    def cost(self, sample: Sample, spec: Spec, table: Table) -> Iterator[Charge]:
        columns = sum(len(_covariates(marker)) for marker in sample.markers)
        yield Charge(columns * table.row_count, Rate(0.3, 0.2))
        markers = sum(bool(_covariates(marker)) for marker in sample.markers)
        cutoffs = len(getattr(spec, "cutoffs", ()))
        yield Charge(markers * table.row_count * (cutoffs + 1), Rate(0, 0.6))
        yield Charge(columns, Rate(500, 0, 300))

    def pointer_in(self, sample: Sample) -> str:
        first = next(place for place, marker in enumerate(sample.markers) if _covariates(marker))
        return f"/markers/{first}{self.key}"

    def curves(
        self, source: CohortSource, groups: Sequence[Selection]
    ) -> Iterator[tuple[CurveData, Selection]]:
        for pointer, in_groups in groupby(source.scored(groups), lambda s: s.details["pointer"]):
            each = list(in_groups)
            with source.faults:
                if covariates := _covariates(each[0].details["test"]):
                    model = Model(name="", predictors=covariates)
                    read = read_predictors(source.table, source.sample, model, pointer, "adjust")
                    each = [_adjusted(source, scored, read) for scored in each]
                yield from ((scored.curve(), scored.selection) for scored in each)

    def conclude(
        self, result: StudyResult[Figures], study: Study, outputs: Sequence[Arrays]
    ) -> Any:
        curves = list(result.curves)
        for place, data in enumerate(study.curves):
            if kept := data.kept.get("adjustment"):
                terms, coefficients = tuple(kept["terms"]), tuple(kept["coefficients"])
                found = Adjustment(_covariates(data.test), terms, coefficients, kept["fitted_in"])
                curves[place] = replace(curves[place], adjustment=found)
        return amended(result, curves=tuple(curves))

    def study_warnings(self, result: StudyResult[Figures]) -> Iterator[Concern]:
        for curve in result.curves:
            if not (fit := curve.adjustment):
                continue
            yield Concern(
                "adjusted_thresholds",
                "The thresholds of an adjusted marker, fixed ones too, are of the result less the "
                "value that the covariates predict for a negative case.",
                curves=(curve.name,),
            )
            if fit.fitted_in < FEW_PER_TERM * (len(fit.terms) - 1):
                yield Concern(
                    "overfitted_adjustment",
                    f"With under {FEW_PER_TERM} negative cases for each term, an adjustment fits "
                    "their noise, and the specificity looks better than it is.",
                    curves=(curve.name,),
                )

    def findings(self, curve: Figures, spec: Spec) -> Iterator[str]:
        if curve.adjustment:
            yield (
                f"Results were adjusted for {series(list(curve.adjustment.covariates))}, so a "
                "cutoff is a distance from the value expected without the condition."
            )

    def tables(self, result: StudyResult[Figures]) -> Content:
        yield Draft(
            "Adjustment",
            "The result that is expected without the condition.",
            (row for curve in result.curves for row in _rows(curve)),
            "To apply a cutoff, add up each coefficient times its term, and subtract that from "
            "the result.",
        )

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        if any(curve.adjustment for curve in result.curves):
            yield (
                "An adjusted curve is that of the residuals from a linear model, fitted to the "
                "negative cases by least squares (Janes and Pepe). Intervals and tests allow for "
                "that fit, unless it was made in a separate derivation part."
            )


def _covariates(test: Marker | Model) -> tuple[str, ...]:
    return test.adjust if isinstance(test, MarkerOptions) else ()


def _adjusted(source: CohortSource, scored: Scored, predictors: list[Predictor]) -> Scored:
    marker, pointer = scored.details["test"], f"{scored.details['pointer']}/adjust"
    selection = complete_rows(predictors, scored.selection)
    scores = scored.scores[np.searchsorted(scored.selection.rows, selection.rows)]
    _require_exact(source.table, marker, selection, scores, pointer)
    scored = Scored(selection, scores, Scale(unit=scored.scale.unit), scored.details)
    cases, early = selection.cases(scores), selection.in_derivation()
    fitted = np.ones(len(scores), bool) if early is None else early
    if not (negatives := cases.count(fitted & ~cases.positive)):
        return scored  # and is reported as lacking a class

    names, terms = terms_of(source.table, predictors, selection, source.limits)
    if negatives < (needed := LEAST_PER_TERM * (len(names) + 1)):
        message = (
            f"Its adjustment needs {needed} negative cases, and there are {negatives}. Adjust "
            "for fewer covariates, or merge categories."
        )
        return _not_estimable(scored, "few_negatives", message)
    try:
        with np.errstate(all="ignore"):
            residuals, coefficients, fit = adjusted(cases, terms, fitted)
    except CollinearError as error:
        message = (
            f'Among the negative cases, "{names[error.term].name}" is constant or collinear '
            "with the terms before it. Leave that covariate out, or merge its categories."
        )
        return _not_estimable(scored, "collinearity", message)
    if not all(np.isfinite(x).all() for x in (residuals, fit.shifts)):
        message = "Its values or its covariates are too large to compute with. Rescale them."
        return _not_estimable(scored, "extreme_values", message)
    if not residuals.any():
        message = "Its covariates predict every result exactly. Leave out those made from it."
        return _not_estimable(scored, "no_residual", message)
    kept = {
        "terms": ["intercept", *(term.name for term in names)],
        "coefficients": (coefficients * (-1 if marker.direction == "lower" else 1)).tolist(),
        "fitted_in": negatives,
    }
    details = scored.details | {"kept": {"adjustment": kept}}
    return Scored(replace(selection, nuisance=fit), residuals, scored.scale, details)


def _require_exact(
    table: Table, marker: Marker, selection: Selection, scores: FloatArray, pointer: str
) -> None:
    if len(inexact := selection.rows[np.isinf(scores)]):
        message = (
            "Adjustment needs exact numbers, and a result beyond a limit is never replaced by "
            'one. State a number with "recode", or use "group" in place of "adjust".'
        )
        rows = (table.row_number(int(row), marker.column) for row in inexact)
        raise InputError(
            "censored_result", (Fault(message, pointer, marker.column, r) for r in rows)
        )


def _not_estimable(scored: Scored, code: str, message: str) -> Scored:
    return replace(scored, details=scored.details | {"not_estimable": Concern(code, message)})


def _rows(curve: Figures) -> Iterator[Row]:
    if fit := curve.adjustment:
        for term, value in zip(fit.terms, fit.coefficients, strict=True):
            yield {
                "Curve": curve.name,
                "Term": term,
                "Coefficient": cells.number(value, six_digits),
            }


PART = CovariatesDesign()
