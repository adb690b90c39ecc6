"""The usual study: each case has the condition or has not."""

from collections.abc import Iterator, Sequence

from roclab.analysis.cohort.classes import Sides, outcome_sides
from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.cohort.source import CohortSource
from roclab.analysis.parts import Design
from roclab.analysis.study import CurveData


class BinaryDesign(Design):
    def classify(self, source: CohortSource) -> Sides:
        assert source.sample.outcome
        return outcome_sides(source.table, source.sample.outcome, f"{source.pointer}/outcome")

    def curves(
        self, source: CohortSource, groups: Sequence[Selection]
    ) -> Iterator[tuple[CurveData, Selection]]:
        return ((scored.curve(), scored.selection) for scored in source.scored(groups))


PART = BinaryDesign()
