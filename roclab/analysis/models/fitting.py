"""From a model's predictors to its terms, its fit and its log odds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.models.results import Coefficient, FittedModel
from roclab.analysis.results import Concern
from roclab.analysis.spec import Marker, Model, Sample, Transform
from roclab.arrays import FloatArray
from roclab.errors import Fault, FaultCollector, InputError
from roclab.limits import Limits
from roclab.stats.curve.influence import independent_units
from roclab.stats.estimates import Estimate, critical_value, finite, interval, p_value
from roclab.stats.models.logistic import (
    CollinearError,
    Fit,
    SeparationError,
    content_key,
    fit_logistic,
    predict,
)
from roclab.tables import Label, Labels, Measurements, Reading, Table
from roclab.tables.spelling import listed, name_key, quoted

MOST_TERMS = 200
TRANSFORMS = {"log": np.log, "log2": np.log2, "log10": np.log10, "sqrt": np.sqrt}


@dataclass(frozen=True)
class Predictor:
    column: str
    values: Measurements | Labels
    pointer: str
    reference: int | None = None
    transform: Transform | None = None


@dataclass(frozen=True)
class Term:
    predictor: str | None = None
    category: Label | None = None
    reference: Label | None = None
    transform: Transform | None = None

    @property
    def name(self) -> str:
        if self.predictor is None:
            return "intercept"
        if self.transform:
            return f"{self.transform}({self.predictor})"
        return self.predictor if self.category is None else f"{self.predictor}={self.category}"


@dataclass(frozen=True)
class ModelScores:
    """A model's log odds in one group. If it could not be fitted, they mean nothing."""

    selection: Selection
    scores: FloatArray
    model: FittedModel | None = None
    terms: FloatArray | None = None
    not_estimable: Concern | None = None


def read_predictors(
    table: Table, sample: Sample, model: Model, pointer: str, key: str = "predictors"
) -> list[Predictor]:
    """A predictor that is also a marker is read as that marker is."""
    readings: dict[str, Reading] = {name_key(marker.column): marker for marker in sample.markers}
    faults, predictors = FaultCollector(), []
    for index, column in enumerate(model.predictors):
        with faults:
            reading = readings.get(name_key(column), Reading(column=column))
            predictors.append(_read(table, model, column, reading, f"{pointer}/{key}/{index}"))
    faults.raise_any()
    return predictors


def score(
    table: Table,
    predictors: list[Predictor],
    selection: Selection,
    confidence: float,
    limits: Limits,
) -> ModelScores:
    selection = complete_rows(predictors, selection)
    unfitted = ModelScores(selection, np.zeros(len(selection.rows)))
    early = selection.in_derivation()
    fitted = np.arange(len(selection.rows)) if early is None else np.flatnonzero(early)
    cases = selection.cases(unfitted.scores)
    if cases.positive[fitted].all() or not cases.positive[fitted].any():
        return unfitted

    names, terms = terms_of(table, predictors, selection, limits)
    # Sums round by the order of their rows, and so would the probabilities.
    fitted = fitted[np.argsort(content_key(terms, cases.positive)[fitted])]
    cases = cases.take(fitted)
    try:
        fit = fit_logistic(
            terms.take(fitted, axis=1), cases.positive, cases.weights, clusters=cases.subjects
        )
    except CollinearError as error:
        message = (
            f'The term "{names[error.term].name}" is constant, or collinear with the terms before '
            "it, so its effect cannot be told apart. Leave that predictor out."
        )
        return replace(unfitted, not_estimable=Concern("collinearity", message))
    except SeparationError:
        message = (
            "The predictors tell some outcomes perfectly (separation), so a coefficient would be "
            "infinite. Look for a category with only one class, use fewer predictors, or add cases."
        )
        return replace(unfitted, not_estimable=Concern("separation", message))
    with np.errstate(over="ignore", invalid="ignore"):
        scores = predict(fit.coefficients, terms)
    if not np.isfinite(scores).all() or not np.isfinite(fit.coefficients).all():
        message = "The predictors' values are too large or too small to compute with. Rescale them."
        return replace(unfitted, not_estimable=Concern("extreme_values", message))
    # With few subjects a sandwich error is itself uncertain.
    df = None if cases.subjects is None else max(independent_units(cases)[2] - len(terms) - 1, 1)
    coefficients, in_sample = _coefficients(fit, names, confidence, df), early is None
    model = FittedModel(coefficients, fit.log_likelihood, in_sample, cross_fitted=in_sample)
    return ModelScores(selection, scores, model, terms if in_sample else None)


def complete_rows(predictors: list[Predictor], selection: Selection) -> Selection:
    """The rows with every predictor, and with no category that the derivation part lacks."""
    for predictor in predictors:
        if isinstance(predictor.values, Labels):
            selection = selection.without(selection.of(predictor.values.codes) < 0, "missing")
        else:
            selection = selection.with_results(predictor.values)
    for predictor in predictors:
        if (
            isinstance(predictor.values, Labels)
            and (early := selection.in_derivation()) is not None
        ):
            codes = selection.of(predictor.values.codes)
            selection = selection.without(~np.isin(codes, codes[early]), "unseen_category")
    return selection


def terms_of(
    table: Table, predictors: list[Predictor], selection: Selection, limits: Limits
) -> tuple[list[Term], FloatArray]:
    """The terms without the intercept, and their values as terms × rows."""
    names: list[Term] = []
    columns: list[FloatArray] = []
    for predictor in predictors:
        for name, values in _terms(table, predictor, selection):
            names.append(name)
            columns.append(values)
            limits.require("cells", len(names) * len(values), pointer=predictor.pointer)
            if len(names) > MOST_TERMS:
                message = f"A model may have {MOST_TERMS} terms. Merge categories, or leave it out."
                raise InputError(
                    "limit_exceeded", Fault(message, predictor.pointer, predictor.column)
                )
    return names, np.stack(columns)


def _read(table: Table, model: Model, column: str, reading: Reading, pointer: str) -> Predictor:
    reference = (model.reference or {}).get(column)
    declared = column in model.categorical or reference is not None or reading.levels
    transform = (model.transform or {}).get(column)
    is_yes_no = isinstance(reading, Marker) and reading.is_yes_no
    if not declared and not is_yes_no:
        if transform or reading.recode or table.is_numeric(column, pointer=pointer):
            results = table.measurements(reading, pointer=pointer)
            return Predictor(column, results, pointer, transform=transform)
    elif transform:
        message = f'"{column}" holds categories, which cannot be transformed.'
        raise InputError("invalid_spec", Fault(message, pointer, column))
    if isinstance(reading, Marker) and (is_yes_no or reading.levels):
        labels = _levels(reading.read(table, pointer)[0])
    else:
        labels = table.labels(column, pointer=pointer)
    code = None if reference is None else labels.find(reference)
    if reference is not None and code is None:
        message = f"The reference {quoted(reference)} is not among {listed(labels.names)}."
        raise InputError("label_not_found", Fault(message, pointer, column))
    return Predictor(column, labels, pointer, code)


def _levels(results: Measurements) -> Labels:
    codes = np.full(len(results.present), -1)
    rows = np.flatnonzero(results.present)
    codes[rows] = results.rank(rows)[0]
    return Labels(codes, results.scale.levels or ())


def _terms(
    table: Table, predictor: Predictor, selection: Selection
) -> Iterator[tuple[Term, FloatArray]]:
    column, values = predictor.column, predictor.values
    if isinstance(values, Labels):
        codes = selection.of(values.codes)
        present = np.flatnonzero(np.bincount(codes)).tolist()
        base = predictor.reference if predictor.reference in present else present[0]
        # A lone category keeps its term, which the fit then reports as constant.
        for code in [code for code in present if code != base] or present:
            yield (
                Term(column, values.names[code], values.names[base]),
                (codes == code).astype(float),
            )
        return
    numbers = values.rank(selection.rows)[0]
    if len(censored := np.flatnonzero(np.isinf(numbers))):
        message = (
            "A model needs exact numbers, and a result beyond a limit is never replaced by one. "
            'Group the predictor into categories, or state a number with a marker\'s "recode".'
        )
        row = table.row_number(int(selection.rows[censored[0]]), column)
        raise InputError("censored_predictor", Fault(message, predictor.pointer, column, row))
    if transform := predictor.transform:
        with np.errstate(all="ignore"):
            numbers = TRANSFORMS[transform](numbers)
        if len(outside := selection.rows[~np.isfinite(numbers)]):
            message = (
                f'"{transform}" needs numbers {"from 0 up" if transform == "sqrt" else "above 0"}. '
                'Leave out the transform, or state a number for this one with a marker\'s "recode".'
            )
            rows = (table.row_number(int(row), column) for row in outside)
            faults = (Fault(message, predictor.pointer, column, row) for row in rows)
            raise InputError("invalid_transform", faults)
    yield Term(column, transform=transform), numbers


def _coefficients(
    fit: Fit, names: list[Term], confidence: float, df: int | None
) -> tuple[Coefficient, ...]:
    with np.errstate(all="ignore"):
        ses = np.sqrt(np.diag(fit.covariance))
        reach = critical_value(confidence, df) * ses
        logs = np.column_stack(
            [fit.coefficients, fit.coefficients - reach, fit.coefficients + reach]
        )
        odds, statistics = np.exp(logs), fit.coefficients / ses
    return tuple(
        Coefficient(
            term=term.name,
            predictor=term.predictor,
            category=term.category,
            reference=term.reference,
            estimate=float(logs[k, 0]),
            se=finite(ses[k]),
            ci=interval(*logs[k, 1:]),
            p_value=finite(p_value(statistics[k], df=df)),
            odds_ratio=Estimate.of(*odds[k]),
            transform=term.transform,
        )
        for k, term in enumerate([Term(), *names])
    )
