"""What the whole curve shows: its area, parts of it, and precision."""

from collections.abc import Iterator

from roclab.analysis.results import Result
from roclab.reports.content import cells
from roclab.reports.content.document import Draft, Figure, Parts, Row
from roclab.reports.wording import decimals, percent, significant, stated_percent

AUC_METHODS = {"delong": "DeLong", "delong_logit": "DeLong, logit", "score": "Newcombe"}


def discrimination(result: Result) -> Parts:
    spec = result.provenance.spec
    yield Figure("roc", "Receiver operating characteristic (ROC) curves.")
    yield Draft(
        "AUC",
        "Area under the ROC curve (AUC).",
        _aucs(result),
        "The p-value is two-sided, against an AUC of 0.5.",
    )
    if len(result.curves) > 1 and not result.comparisons:
        yield Figure("forest", "AUCs with their confidence intervals.")
    yield Draft(
        "Other AUCs",
        "Other estimates of the AUC.",
        _other_aucs(result),
        "The optimism-corrected AUC is the one to expect in new cases."
        * any(curve.model and curve.model.optimism_corrected_auc for curve in result.curves),
    )
    yield Draft(
        "Partial AUC",
        "Partial AUC.",
        _partial_aucs(result),
        "Standardized, 0.5 is chance and 1 is perfect; below the diagonal it is undefined.",
    )
    yield Draft(
        "Operating points",
        "Sensitivity and specificity read off the curve.",
        _operating_points(result),
        "These may lie between observed points, where no real cutoff gives them.",
    )
    if spec.precision_recall:
        yield Figure("precision-recall", "Precision against recall.")
        yield Draft("Average precision", "Average precision.", _precisions(result))


def _aucs(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        auc, in_sample = curve.auc, curve.model and curve.model.in_sample
        judged_on = "in-sample" if in_sample else "validation part" if curve.derivation else None
        yield {
            "Curve": curve.name,
            "Positive if": curve.direction,
            "AUC": cells.with_limits(auc.estimate, auc.ci) if auc else cells.label("not estimable"),
            "SE": cells.number(auc.se if auc else None),
            "p": cells.p_value(auc.p_value if auc else None),
            "Interval": AUC_METHODS[auc.method] if auc and auc.method else None,
            "Bootstrap interval": cells.resampled(auc.bootstrap if auc else None),
            "Judged on": judged_on,
        }


def _other_aucs(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        found = []
        if part := curve.derivation:
            basis = f"{part.positive:,} with the condition, {part.negative:,} without"
            found.append(("derivation part", part.auc.estimate, part.auc.ci, basis))
        if curve.model and (corrected := curve.model.optimism_corrected_auc):
            basis = f"optimism {decimals(corrected.optimism)}, {corrected.replicates:,} replicates"
            found.append(("optimism-corrected", corrected.estimate, None, basis))
        if fit := curve.smooth:
            basis = f"a = {significant(fit.a)}, b = {significant(fit.b)}"
            found.append(("binormal fit", fit.auc, None, basis))
        for kind, value, ci, basis in found:
            auc = cells.with_limits(value, ci)
            yield {"Curve": curve.name, "Estimate": kind, "AUC": auc, "Basis": basis}


def _partial_aucs(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        if part := curve.partial_auc:
            yield {
                "Curve": curve.name,
                "Range": f"{part.focus} {' to '.join(map(stated_percent, part.bounds))}",
                "Partial AUC": cells.with_limits(part.estimate, part.ci, significant),
                "Standardized": cells.with_limits(
                    "undefined" if part.standardized is None else part.standardized,
                    part.standardized_ci,
                    unbounded=("<0.5", "<0.5"),
                ),
            }


def _operating_points(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        for measure, points in (
            ("sensitivity at specificity", curve.sensitivity_at),
            ("specificity at sensitivity", curve.specificity_at),
        ):
            for point in points:
                ci = point.bootstrap.ci if point.bootstrap else None
                yield {
                    "Curve": curve.name,
                    "Measure": measure,
                    "At": cells.number(point.at, stated_percent),
                    "Estimate": cells.with_limits(point.estimate, ci, percent),
                }


def _precisions(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        if found := curve.precision_recall:
            yield {
                "Curve": curve.name,
                "Average precision": cells.estimate(found.average_precision),
                "Prevalence": cells.number(found.prevalence, percent),
            }
