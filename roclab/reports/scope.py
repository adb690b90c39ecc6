"""Which curves each part speaks of in a report, and under which names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from roclab.analysis.parts import Comparison, CurvePart, Hook, Part
from roclab.analysis.registry import DESIGNS, MEASURES, PARTS
from roclab.analysis.results import Curve, StudyResult
from roclab.document.text import shortened

CURVE_PARTS: tuple[CurvePart, ...] = (*DESIGNS, *MEASURES)
LONGEST_NAME = 64


class Scope:
    """A part speaks of every curve, except where another part `replaces` it."""

    def __init__(self, result: StudyResult) -> None:
        self.result = result
        self._replaced: dict[tuple[Part, Hook], set[str]] = defaultdict(set)
        for curve in result.curves:
            for part in CURVE_PARTS:
                for other, hooks in part.replaces(curve, result.spec).items():
                    for hook in hooks:
                        self._replaced[other, hook].add(curve.name)

    def speaks(self, part: Part, hook: Hook, *names: str) -> bool:
        """Whether the part's hook covers any of the curves with these names."""
        return not self._replaced[part, hook].issuperset(names)

    def parts_for(self, curve: Curve, hook: Hook) -> list[CurvePart]:
        return [part for part in CURVE_PARTS if self.speaks(part, hook, curve.name)]

    def results(
        self, hook: Hook, parts: Iterable[Part] = PARTS
    ) -> Iterator[tuple[Part, StudyResult]]:
        """Each part whose hook has something to cover, with that much of the result."""
        names = [curve.name for curve in self.result.curves]
        for part in parts:
            if not names or self.speaks(part, hook, *names):
                yield part, self._result_for(part, hook)

    def _result_for(self, part: Part, hook: Hook) -> StudyResult:
        if not self._replaced[part, hook]:
            return self.result
        # A comparison needs every curve, since only one of a pair may be replaced.
        keeps_all = isinstance(part, Comparison)
        curves = (c for c in self.result.curves if keeps_all or self.speaks(part, hook, c.name))
        pairs = (
            pair for pair in self.result.comparisons if self.speaks(part, hook, pair.a, pair.b)
        )
        return replace(self.result, curves=tuple(curves), comparisons=tuple(pairs))


def short_names(result: StudyResult) -> dict[str, str]:
    """What is shown in place of each long name of a curve. The number keeps it unique."""
    return {
        curve.name: f"{number}. {shortened(curve.name, LONGEST_NAME)}"
        for number, curve in enumerate(result.curves, 1)
        if len(curve.name) > LONGEST_NAME
    }
