"""Where each class's results lie."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from roclab.analysis.parts import Measure
from roclab.analysis.results import Curve, StudyResult
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Figure, Row
from roclab.document.wording import measured
from roclab.stats.curve.distribution import PERCENTS, percentile_places
from roclab.tables import Label

PERCENTILE_NAMES = {0: "Least", 50: "Median", 100: "Greatest"}


@dataclass(frozen=True)
class Distribution:
    """Each class's observed values at some percentiles."""

    percentiles: Annotated[tuple[int, ...], "From 0, the least, to 100."]
    positive: Annotated[tuple[Label, ...], "Of cases with the condition."]
    negative: Annotated[tuple[Label, ...], "Of cases without it."]


@dataclass(frozen=True, kw_only=True)
class Figures(Curve):
    distribution: Distribution | None = None


class DistributionMeasure(Measure[Spec, Figures]):
    keys = (Figures,)
    section = "Distribution of results"

    def estimate(self, data: CurveData, spec: Spec) -> dict[str, Any]:
        tally = data.cases.tally
        places = (percentile_places(x, descending=data.sign > 0) for x in (tally.tp, tally.fp))
        positive, negative = (tuple(data.display_all(tally.scores[each])) for each in places)
        return {"distribution": Distribution(tuple(PERCENTS.tolist()), positive, negative)}

    def tables(self, result: StudyResult[Figures]) -> Content:
        yield Figure(
            "distribution", f"Results in those with and without {result.spec.condition_name}."
        )
        yield Draft(
            "Distribution",
            "Percentiles of the results in each class.",
            (row for curve in result.curves for row in _rows(curve)),
            "Each is an observed value. Long ones are rounded.",
        )


def _rows(curve: Figures) -> Iterator[Row]:
    if spread := curve.distribution:
        headings = [PERCENTILE_NAMES.get(percent, f"{percent}th") for percent in spread.percentiles]
        for name, labels in (("with", spread.positive), ("without", spread.negative)):
            values = (cells.label(label, measured) for label in labels)
            row = {"Curve": curve.name, "Unit": curve.scale.unit, "Condition": name}
            yield {**row, **dict(zip(headings, values, strict=True))}


PART = DistributionMeasure()
