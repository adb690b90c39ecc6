"""The report's findings in words. They state what was seen, and pass no verdict on a test."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from roclab.analysis.parts import Part
from roclab.analysis.registry import COMPARISONS
from roclab.document.blocks import Paragraph
from roclab.document.wording import counted
from roclab.reports.scope import CURVE_PARTS, Scope, short_names

MOST_CURVES, MOST_PAIRS = 6, 3  # that each get a paragraph


def findings(scope: Scope) -> Iterator[Paragraph]:
    result = scope.result
    names = {curve.name: curve.name for curve in result.curves} | short_names(result)
    paragraphs = [*_of_curves(scope, names), *_of_pairs(scope, names)]
    for part, covered in scope.results("findings"):
        paragraphs += part.study_findings(covered, names)
    return (paragraph for paragraph in paragraphs if paragraph.text)


def _of_curves(scope: Scope, names: Mapping[str, str]) -> Iterator[Paragraph]:
    spec, curves = scope.result.spec, scope.result.curves
    if len(curves) > MOST_CURVES:
        yield Paragraph(_overview(scope, CURVE_PARTS, names), counted(len(curves), "curve"))
        return
    for curve in curves:
        cases = curve.cases.in_words(spec)
        text = f"No curve could be estimated from {cases}: the warnings say why."
        if curve.estimable:
            parts = scope.parts_for(curve, "findings")
            text = " ".join(line for part in parts for line in part.findings(curve, spec))
        yield Paragraph(text, names[curve.name])


def _of_pairs(scope: Scope, names: Mapping[str, str]) -> Iterator[Paragraph]:
    result = scope.result
    if len(result.comparisons) > MOST_PAIRS:
        yield Paragraph(_overview(scope, COMPARISONS, names), "Comparisons")
        return
    for pair in result.comparisons:
        parts = (part for part in COMPARISONS if scope.speaks(part, "findings", pair.a, pair.b))
        text = " ".join(line for part in parts for line in part.findings(pair, result))
        yield Paragraph(text, f"{names[pair.a]} against {names[pair.b]}")


def _overview(scope: Scope, parts: Iterable[Part], names: Mapping[str, str]) -> str:
    lines = (part.overview(covered, names) for part, covered in scope.results("findings", parts))
    return " ".join(chain.from_iterable(lines))
