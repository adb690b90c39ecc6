"""The area under part of the curve."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from annotated_types import MaxLen, MinLen

from roclab.analysis.options import Share, refusal
from roclab.analysis.parts import Measure, Statistic
from roclab.analysis.results import Concern, Curve, StudyResult
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Row
from roclab.document.wording import significant, stated_percent
from roclab.frozen import amended
from roclab.stats.curve.partial_auc import Span, standardize
from roclab.stats.estimates import Interval
from roclab.stats.resampling.limits import Replicated

ShareRange: TypeAlias = Annotated[tuple[Share, ...], MinLen(2), MaxLen(2)]


@dataclass(frozen=True, kw_only=True)
class PartialAucRange:
    """A range of specificity or of sensitivity, such as [0.9, 1]."""

    specificity: Annotated[ShareRange | None, "Its two bounds."] = None
    sensitivity: Annotated[ShareRange | None, "Its two bounds."] = None

    def __post_init__(self) -> None:
        if (self.specificity is None) == (self.sensitivity is None):
            raise refusal("", 'Give either "specificity" or "sensitivity".')
        if self.span.high - self.span.low < 1e-6:
            raise refusal("", "The two bounds must differ.")

    @property
    def span(self) -> Span:
        low, high = sorted(self.specificity or self.sensitivity or ())
        return Span(float(low), float(high), self.specificity is None)


@dataclass(frozen=True, kw_only=True)
class Options(Spec):
    partial_auc: PartialAucRange | None = None


@dataclass(frozen=True)
class PartialAuc:
    """The area over a range of specificity or sensitivity."""

    focus: Annotated[Literal["specificity", "sensitivity"], "What the bounds are of."]
    bounds: Annotated[tuple[float, ...], "Low and high."]
    estimate: Annotated[float, "At most the distance between the bounds."]
    standardized: Annotated[float | None, "McClish's: 0.5 is chance. Null below the diagonal."]
    ci: Annotated[Interval | None, "From the bootstrap."] = None
    standardized_ci: Annotated[Interval | None, "A limit below the diagonal is null."] = None


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    partial_auc: PartialAuc | None = None


class PartialAucMeasure(Measure[Options, Figures]):
    keys = (Options, Figures)
    section = "Discrimination"
    summary = {
        **cells.summary_columns("partial_auc", "partial_auc"),
        "partial_auc_standardized": "partial_auc/standardized",
    }

    def estimate(self, data: CurveData, spec: Options) -> dict[str, Any]:
        if not spec.partial_auc:
            return {}
        span = spec.partial_auc.span
        area = data.geometry.area(*span).item()
        found = PartialAuc(
            "sensitivity" if span.of_sensitivity else "specificity",
            (span.low, span.high),
            area,
            standardize(area, span),
        )
        return {"partial_auc": found}

    def statistics(self, data: CurveData, spec: Options) -> Iterator[Statistic]:
        if spec.partial_auc:
            span = spec.partial_auc.span
            yield Statistic(lambda curves: curves.area(*span))

    def with_bootstrap(
        self, curve: Figures, data: CurveData, spec: Options, replicated: Sequence[Replicated]
    ) -> Figures:
        assert curve.partial_auc
        assert spec.partial_auc
        limits = replicated[0].limits(np.array([curve.partial_auc.estimate]), spec.confidence)
        ci = tuple(limit.item() for limit in limits)
        standardized = tuple(standardize(limit, spec.partial_auc.span) for limit in ci)
        found = amended(curve.partial_auc, ci=ci, standardized_ci=standardized)
        return amended(curve, partial_auc=found)

    def warnings(self, curve: Figures, data: CurveData, spec: Options) -> Iterator[Concern]:
        if curve.partial_auc and curve.partial_auc.standardized is None:
            yield Concern(
                "partial_auc_below_diagonal",
                "The curve lies below the diagonal in that range, so it has no standardized area.",
            )

    def tables(self, result: StudyResult[Figures]) -> Content:
        yield Draft(
            "Partial AUC",
            "Partial AUC.",
            (_row(curve, curve.partial_auc) for curve in result.curves if curve.partial_auc),
            "Standardized, 0.5 is chance and 1 is perfect; below the diagonal it is undefined.",
        )

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        if any(curve.partial_auc for curve in result.curves):
            yield "Partial AUCs are trapezoidal, and standardized by McClish’s formula."


def _row(curve: Curve, part: PartialAuc) -> Row:
    return {
        "Curve": curve.name,
        "Range": f"{part.focus} {' to '.join(map(stated_percent, part.bounds))}",
        "Partial AUC": cells.with_limits(part.estimate, part.ci, significant),
        "Standardized": cells.with_limits(
            "undefined" if part.standardized is None else part.standardized,
            part.standardized_ci,
            unbounded=("<0.5", "<0.5"),
        ),
    }


PART = PartialAucMeasure()
