"""Whether two curves cross, so that neither is the better one throughout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from roclab.analysis.comparisons.difference import about_pair
from roclab.analysis.comparisons.pairs import Pair
from roclab.analysis.comparisons.results import PairResult
from roclab.analysis.parts import STEP_COST, Arrays, Comparison, Task, single_step
from roclab.analysis.results import Concern, StudyResult
from roclab.analysis.spec import Spec
from roclab.frozen import amended
from roclab.stats.comparisons.crossing import curves_cross


@dataclass(frozen=True, kw_only=True)
class Figures(PairResult):
    curves_cross: Annotated[
        bool, "Whether a test at the study's level shows that each curve leads somewhere."
    ] = False


class CrossingComparison(Comparison[Figures]):
    keys = (Figures,)

    def tasks(self, pair: Pair, spec: Spec, seed: int) -> Iterator[Task]:
        yield single_step(50 * STEP_COST + 4 * pair.size, _test, pair, spec.confidence)

    def finish(self, found: Figures, pair: Pair, spec: Spec, outputs: Sequence[Arrays]) -> Figures:
        return amended(found, curves_cross=True) if outputs[0][0].item() else found

    def study_warnings(self, result: StudyResult) -> Iterator[Concern]:
        message = "Where curves cross, which is better depends on the specificity that is needed."
        for found in self.pairs_of(result):
            if found.curves_cross:
                yield about_pair("curves_cross", message, found)

    def findings(self, found: Figures, result: StudyResult) -> Iterator[str]:
        if found.curves_cross:
            yield "The curves cross, so which is better depends on the specificity that is needed."


def _test(pair: Pair, confidence: float) -> list[float]:
    return [pair.is_testable() and curves_cross(*pair.cases(), confidence=confidence)]


PART = CrossingComparison()
