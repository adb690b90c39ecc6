"""The report: the findings and warnings, each part's tables, and the methods."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count

from roclab.analysis.cohort import description
from roclab.analysis.results import StudyResult
from roclab.document import cells
from roclab.document.blocks import Block, Content, Document, Draft, Figure, Paragraph, Row, Section
from roclab.document.wording import stated_percent
from roclab.reports.findings import findings
from roclab.reports.main_table import main_content
from roclab.reports.scope import Scope, short_names


def compose(result: StudyResult, most_rows: int, plots: Collection[str] = ()) -> Document:
    """The report of a result. A section, table or figure that would be empty is left out.

    Args:
        result: What to report.
        most_rows: The length at which a table is cut, with a note.
        plots: The kinds of plot that may be its figures.
    """
    spec, tables, figures = result.spec, count(1), count(1)
    scope, names = Scope(result), short_names(result)
    contents: dict[str, list[Content]] = defaultdict(list)
    contents["Findings"] += findings(scope), main_content(scope)
    contents["Warnings"].append(_warnings(result))
    contents["Cases"] += _long_names(names), description.tables(result)
    for part, own in scope.results("tables"):
        contents[part.section].append(part.tables(own))
    contents["Methods"].append(_methods(scope))
    contents["Provenance"].append(_provenance(result))

    def blocks(sources: list[Content]) -> Iterator[Block]:
        for item in (item for source in sources for item in source):
            if isinstance(item, Draft):
                if table := item.table(most_rows, names):
                    yield replace(table, caption=f"Table {next(tables)}. {table.caption}")
            elif isinstance(item, Figure):
                if item.kind in plots:
                    yield replace(item, caption=f"Figure {next(figures)}. {item.caption}")
            else:
                yield item

    sections = (Section(heading, list(blocks(sources))) for heading, sources in contents.items())
    kind = f"Diagnostic accuracy for {spec.condition}" if spec.condition else "Diagnostic accuracy"
    ranges = f"Ranges in brackets are {stated_percent(spec.confidence)} confidence intervals."
    return Document(
        spec.name or kind,
        f"{kind}. {ranges}" if spec.name else ranges,
        [section for section in sections if section.blocks],
    )


def _warnings(result: StudyResult) -> Content:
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


def _methods(scope: Scope) -> Content:
    result = scope.result
    sentences: dict[str, list[str]] = defaultdict(list, Cases=list(description.methods(result)))
    for part, covered in scope.results("methods"):
        sentences[part.section] += part.methods(covered)
    for lead, own in sentences.items():
        if own:
            yield Paragraph(" ".join(dict.fromkeys(own)), lead)
    yield description.scales(result)
    assumption = (
        "Sensitivity and specificity assume that the outcome is a valid reference standard; "
        "against any other comparator they are positive and negative percent agreement. "
    )
    yield Paragraph(
        "how participants were recruited and who they were, how the tests and the reference "
        "standard were carried out, who was blinded, whether a fixed cutoff was chosen before the "
        f"data were seen, and any adverse events. {'' if result.spec.is_agreement else assumption}"
        "Confidence intervals show the play of chance alone, and not any bias in how cases were "
        "chosen or judged.",
        "Not known from the data",
    )


def _provenance(result: StudyResult) -> Content:
    source = result.provenance
    facts = {
        "Software": f"{source.software} {source.version}",
        "SHA-256 of the analysed input": source.input_sha256,
        "Seed": None if source.seed is None else str(source.seed),  # too long for a spreadsheet
    }
    rows = ({"Item": item, "Value": value} for item, value in facts.items() if value)
    yield Draft("Provenance", "What it takes to get this result again.", rows)
