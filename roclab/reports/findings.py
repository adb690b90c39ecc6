"""The report's findings in words. They state what was seen, and pass no verdict on a test."""

from collections.abc import Iterator

from roclab.analysis.comparisons.difference import is_significant
from roclab.analysis.registry import COMPARISONS, PARTS
from roclab.document.blocks import Paragraph
from roclab.document.wording import stated_percent
from roclab.reports.scope import Scope, short_names

MOST_CURVES, MOST_PAIRS = 12, 6  # that the findings describe


def findings(scope: Scope) -> Iterator[Paragraph]:
    result = scope.result
    spec, curves, pairs = result.spec, result.curves, result.comparisons
    names = {curve.name: curve.name for curve in curves} | short_names(result)
    for curve in curves[:MOST_CURVES]:
        text = (
            f"No curve could be estimated from {curve.cases.in_words(spec)}: the warnings say why."
        )
        if curve.estimable:
            parts = scope.parts_for(curve, "findings")
            text = " ".join(line for part in parts for line in part.findings(curve, spec))
        if text:
            yield Paragraph(text, names[curve.name])
    if len(curves) > MOST_CURVES:
        yield Paragraph(f"The tables give the rest of the {len(curves):,} curves.")
    if len(pairs) > MOST_PAIRS:
        clear = sum(is_significant(pair, spec.confidence) for pair in pairs)
        level = stated_percent(1 - spec.confidence)
        text = f"Of {len(pairs):,} pairs, {clear:,} differed at the {level} level after adjustment."
        yield Paragraph(text, "Comparisons")
    else:
        for pair in pairs:
            tests = (part for part in COMPARISONS if scope.speaks(part, "findings", pair.a, pair.b))
            if text := " ".join(line for part in tests for line in part.findings(pair, result)):
                yield Paragraph(text, f"{names[pair.a]} against {names[pair.b]}")
    for part in PARTS:
        yield from part.study_findings(scope.result_for(part, "findings"), names)
