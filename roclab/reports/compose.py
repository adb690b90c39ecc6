"""The report: the findings and warnings, each part's tables, and the methods."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from roclab.analysis.cohort import description
from roclab.analysis.comparisons.difference import is_significant
from roclab.analysis.registry import COMPARISONS, MEASURES, PARTS
from roclab.analysis.results import Result
from roclab.document import cells
from roclab.document.blocks import Block, Content, Document, Draft, Figure, Paragraph, Row, Section
from roclab.document.wording import counted, stated_percent
from roclab.reports.lettering import shortened
from roclab.reports.plots.catalogue import can_draw

MOST_CURVES, MOST_PAIRS = 12, 6  # that the findings describe
LONGEST_NAME = 64


def compose(result: Result, most_rows: int) -> Document:
    """A section, table or figure that this result would leave empty is left out."""
    spec, tables, figures = result.spec, count(1), count(1)
    # What tables show in place of a long name. The number keeps it unique.
    short_names = {
        curve.name: f"{number}. {shortened(curve.name, LONGEST_NAME)}"
        for number, curve in enumerate(result.curves, 1)
        if len(curve.name) > LONGEST_NAME
    }
    contents: dict[str, list[Content]] = defaultdict(list)
    contents["Findings"].append(_findings(result, short_names))
    contents["Warnings"].append(_warnings(result))
    contents["Cases"] += _long_names(short_names), description.tables(result)
    for part in PARTS:
        contents[part.section].append(part.tables(result))
    contents["Methods"].append(_methods(result))
    contents["Provenance"].append(_provenance(result))

    def blocks(sources: list[Content]) -> Iterator[Block]:
        for item in (item for source in sources for item in source):
            if isinstance(item, Draft):
                if table := item.table(most_rows, short_names):
                    yield replace(table, caption=f"Table {next(tables)}. {table.caption}")
            elif isinstance(item, Figure):
                if can_draw(result, item.kind):
                    yield replace(item, caption=f"Figure {next(figures)}. {item.caption}")
            else:
                yield item

    sections = (Section(heading, list(blocks(sources))) for heading, sources in contents.items())
    subtitle = (
        f"ROC analysis of {counted(len(result.curves), 'curve')}. "
        f"Ranges in brackets are {stated_percent(spec.confidence)} confidence intervals."
    )
    return Document(
        spec.name or "Diagnostic accuracy report",
        f"Diagnostic accuracy: {subtitle}" if spec.name else subtitle,
        [section for section in sections if section.blocks],
    )


def _findings(result: Result, short_names: dict[str, str]) -> Content:
    """They state what was seen, and pass no verdict on a test."""
    spec, curves, pairs = result.spec, result.curves, result.comparisons
    names = {curve.name: curve.name for curve in curves} | short_names
    for curve in curves[:MOST_CURVES]:
        text = f"No curve could be estimated from {curve.cases.in_words()}: the warnings say why."
        if curve.estimable:
            text = " ".join(line for measure in MEASURES for line in measure.findings(curve, spec))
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
            lines = (line for part in COMPARISONS for line in part.findings(pair, result))
            yield Paragraph(" ".join(lines), f"{names[pair.a]} against {names[pair.b]}")
    for part in PARTS:
        yield from part.study_findings(result, names)
    yield Paragraph(
        "The AUC is the chance that a case with the condition has a more suspicious result than a "
        "case without it: 0.5 is no better than a coin, and 1 is perfect. Confidence intervals "
        "(CI) show the play of chance alone, and not any bias in how cases were chosen or judged."
    )


def _warnings(result: Result) -> Content:
    curves: dict[str, list[str]] = defaultdict(list)
    for warning in result.warnings:  # version 0.1 stored a warning for each curve
        curves[warning.message] += warning.curves or filter(None, [warning.curve])

    def concerned(names: list[str]) -> str:
        return "every curve" if len(names) == len(result.curves) > 1 else "; ".join(names)

    rows = (
        {"Concerns": concerned(names) or None, "Warning": message}
        for message, names in curves.items()
    )
    yield Draft("Warnings", "What to bear in mind.", rows)


def _long_names(short_names: dict[str, str]) -> Content:
    rows: list[Row] = [
        {"Shown as": short, "In full": cells.described(name, "")}
        for name, short in short_names.items()
    ]
    yield Draft("Names", "Curves with long names.", rows)


def _methods(result: Result) -> Content:
    sentences: dict[str, list[str]] = defaultdict(list, Cases=list(description.methods(result)))
    for part in PARTS:
        sentences[part.section] += part.methods(result)
    for lead, own in sentences.items():
        if own:
            yield Paragraph(" ".join(dict.fromkeys(own)), lead)
    yield description.scales(result)
    yield Paragraph(
        "how participants were recruited and who they were, how the tests and the reference "
        "standard were carried out, who was blinded, whether a fixed cutoff was chosen before the "
        "data were seen, and any adverse events. Sensitivity and specificity assume that the "
        "outcome is a valid reference standard; against any other comparator they are positive "
        "and negative percent agreement.",
        "Not known from the data",
    )


def _provenance(result: Result) -> Content:
    source = result.provenance
    facts = {
        "Software": f"{source.software} {source.version}",
        "SHA-256 of the analysed input": source.input_sha256,
        "Seed": None if source.seed is None else str(source.seed),  # too long for a spreadsheet
    }
    rows = ({"Item": item, "Value": value} for item, value in facts.items() if value)
    yield Draft("Provenance", "What it takes to get this result again.", rows)
