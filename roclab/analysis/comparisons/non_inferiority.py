"""The test that one curve is no more than a margin worse than another."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from roclab.analysis.comparisons.difference import Options, lead_cell, measure_text, pair_columns
from roclab.analysis.comparisons.pairs import Pair
from roclab.analysis.comparisons.results import PairResult
from roclab.analysis.options import Chance, Compare, refusal
from roclab.analysis.parts import STEP_COST, Arrays, Comparison, Task, single_step
from roclab.analysis.results import StudyResult
from roclab.analysis.study import Study
from roclab.document import cells
from roclab.document.blocks import Content, Draft
from roclab.document.wording import counted, label_text
from roclab.frozen import amended
from roclab.stats.clusters import effective_units
from roclab.stats.comparisons.holm import holm
from roclab.stats.estimates import critical_value, p_value


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Compare):
    margin: Annotated[Chance | None, "Also test that a is no more than this below b."] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method == "venkatraman" and self.margin:
            raise refusal(
                "/method", "Whole curves differ in no one direction: leave out the margin."
            )


@dataclass(frozen=True)
class NonInferiority:
    """The one-sided test that a is no more than the margin below b."""

    margin: Annotated[float, "As in the spec."]
    p_value: Annotated[float, "Not adjusted."]
    p_adjusted: Annotated[float | None, "Holm's, over all pairs."]
    non_inferior: Annotated[bool, "Whether `lower` is above −margin."]
    lower: Annotated[
        float | None, "The difference's lower limit, allowing for disagreements not yet seen."
    ] = None


@dataclass(frozen=True, kw_only=True)
class Figures(PairResult):
    non_inferiority: NonInferiority | None = None


def margin_of(compare: Compare | None) -> float | None:
    return compare.margin if isinstance(compare, CompareOptions) else None


class NonInferiorityComparison(Comparison[Figures]):
    keys = (CompareOptions, Figures)

    def is_asked(self, spec: Options) -> bool:
        return bool(margin_of(spec.compare))

    def tasks(self, pair: Pair, spec: Options, seed: int) -> Iterator[Task]:
        yield single_step(STEP_COST + pair.size, _unseen_variance, pair, spec)

    def finish(
        self, found: Figures, pair: Pair, spec: Options, outputs: Sequence[Arrays]
    ) -> Figures:
        margin, lead, se = margin_of(spec.compare), found.difference.estimate, found.difference.se
        if margin is None or lead is None or se is None:
            return found
        se = math.sqrt(se**2 + outputs[0][0].item())
        lower = max(lead - critical_value(spec.confidence, found.df) * se, -1.0)
        p = p_value((lead + margin) / se, "greater", found.df)
        return amended(
            found, non_inferiority=NonInferiority(margin, p, None, lower > -margin, lower)
        )

    def conclude(self, result: StudyResult, study: Study, outputs: Sequence[Arrays]) -> Any:
        if not margin_of(result.spec.compare):
            return result
        tests = [found.non_inferiority for found in self.pairs_of(result)]
        adjusted = holm([test.p_value if test else None for test in tests])
        pairs = (
            amended(found, non_inferiority=test and amended(test, p_adjusted=p))
            for found, test, p in zip(self.pairs_of(result), tests, adjusted, strict=True)
        )
        return amended(result, comparisons=tuple(pairs))

    def findings(self, found: Figures, result: StudyResult) -> Iterator[str]:
        if test := found.non_inferiority:
            verdict = "is shown" if test.non_inferior else "is not shown"
            if len(result.comparisons) > 1:
                verdict += ", before adjustment for the number of pairs"
            yield f"Non-inferiority of the first within {label_text(test.margin)} {verdict}."

    def overview(self, result: StudyResult, names: Mapping[str, str]) -> Iterator[str]:
        if tests := [
            found.non_inferiority for found in self.pairs_of(result) if found.non_inferiority
        ]:
            yield (
                f"Non-inferiority within {label_text(tests[0].margin)} is shown for "
                f"{sum(test.non_inferior for test in tests):,} of {counted(len(tests), 'pair')}, "
                "before adjustment."
            )

    def tables(self, result: StudyResult) -> Content:
        rows = (
            {
                **pair_columns(found),
                "A − B": lead_cell(found),
                "Lower limit": cells.number(test.lower),
                "Margin": cells.label(test.margin),
                "p": cells.p_value(test.p_value),
                "Adjusted p": cells.p_value(test.p_adjusted),
                "Non-inferior": "yes" if test.non_inferior else "not shown",
            }
            for found in self.pairs_of(result)
            if (test := found.non_inferiority)
        )
        if compare := result.spec.compare:
            yield Draft(
                "Non-inferiority",
                f"Non-inferiority of A to B in {measure_text(compare)}.",
                rows,
                "A is non-inferior if the lower limit is above minus the margin, with no "
                "adjustment for the number of pairs. The p-values are one-sided.",
            )

    def methods(self, result: StudyResult) -> Iterator[str]:
        for found in self.pairs_of(result):
            if test := found.non_inferiority:
                yield f"Non-inferiority was tested with a margin of {label_text(test.margin)}."
                if test.lower is not None:
                    yield "Its variance allows for disagreements that the sample did not show."


def _unseen_variance(pair: Pair, spec: Options) -> list[float]:
    """What half a case that only one curve gets right adds, for each curve and class.

    Two curves that agree in a small sample have almost no variance, although they may differ.
    """
    if not pair.is_testable():
        return [math.nan]
    span = spec.partial_auc.span if spec.partial_auc else None
    by_span = span and spec.compare and spec.compare.measure == "partial_auc"
    scale = span.high - span.low if span and by_span else 1.0
    sizes = (size for cases in pair.cases() for size in effective_units(cases))
    return [sum(scale**2 / 2 / (size + 1) ** 2 for size in sizes)]


PART = NonInferiorityComparison()
