"""What a report says of a reader study."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from roclab.analysis.designs.readers.keys import Figures, ReaderAnalysis, ReaderCurve
from roclab.analysis.measures import auc
from roclab.analysis.measures.cutoffs import part as cutoffs
from roclab.analysis.parts import Design, Hook, Part
from roclab.analysis.spec import Spec
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Figure, Paragraph, Row
from roclab.document.wording import label_text, p_clause, series, significant, with_interval
from roclab.tables import Label

MOST_DESCRIBED = 4  # analyses in the findings


class ReaderPresentation(Design):
    section = "Readers"
    summary = {"modality": "modality", "reader": "reader", "modalities_p_value": "p_value"}

    def summary_rows(self, result: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
        for found in result.get("readers", ()):
            for mean in found["modalities"]:
                name = f"{found['name']}: mean of readers"
                yield found | {"name": name, "modality": mean["modality"], "auc": mean}

    def replaces(self, curve: ReaderCurve, spec: Spec) -> Mapping[Part, Collection[Hook]]:
        """The findings are about the modalities, and the main table gives each reader."""
        return {} if curve.reader is None else {auc.PART: ["findings"], cutoffs.PART: ["findings"]}

    def study_findings(self, result: Figures, names: Mapping[str, str]) -> Iterator[Paragraph]:
        curves = {curve.name: curve for curve in result.curves}
        for found in result.readers[:MOST_DESCRIBED]:
            cases = curves[found.curves[0]].cases.in_words(result.spec)
            text = " ".join(_findings(found, result.spec.confidence))
            yield Paragraph(f"Each of {found.readers:,} readers rated {cases}. {text}", found.name)

    def main_content(self, result: Figures) -> Content:
        rows: Iterator[Row] = (
            {
                "Ratings": found.name,
                "Modality": _label(each.modality),
                "Readers": cells.count(found.readers),
                "Mean AUC": cells.with_limits(each.estimate, each.ci),
                "SE": cells.number(each.se),
                "df": cells.number(each.df, significant),
            }
            for found in result.readers
            for each in found.modalities
        )
        note = "The intervals allow for new readers as well as new cases."
        yield Draft("Modalities", "The mean of the readers’ AUCs.", rows, note)

    def tables(self, result: Figures) -> Content:
        yield Figure("readers", "Each reader’s AUC in each modality, and the mean over readers.")
        tests: Iterator[Row] = (
            {
                "Ratings": found.name,
                "F": cells.number(found.statistic, significant),
                "Numerator df": cells.count(len(found.modalities) - 1),
                "Denominator df": cells.number(found.df[1], significant) or "∞",
                "p": cells.p_value(found.p_value),
            }
            for found in result.readers
            if found.df
        )
        yield Draft("Modality test", "The test that all modalities have one mean AUC.", tests)
        differences: Iterator[Row] = (
            {
                "Ratings": found.name,
                "A": _label(each.a),
                "B": _label(each.b),
                "A − B": cells.with_limits(each.estimate, each.ci),
                "SE": cells.number(each.se),
                "p": cells.p_value(each.p_value),
                "Adjusted p": cells.p_value(each.p_adjusted if len(found.modalities) > 2 else None),
            }
            for found in result.readers
            for each in found.differences
        )
        yield Draft("Modality differences", "Differences in mean AUC.", differences)

    def methods(self, result: Figures) -> Iterator[str]:
        if any(found.modalities for found in result.readers):
            yield (
                "The readers’ empirical AUCs were analysed by Obuchowski and Rockette’s method, "
                "with readers and cases both random, jackknife covariances and Hillis’s degrees of "
                "freedom. A modality’s interval uses its own ratings alone, and near 0 or 1 it is "
                "stretched over Jeffreys’ interval and that on the logit scale. The figures of one "
                "curve hold for its reader alone."
            )
        if any(len(found.differences) > 1 for found in result.readers):
            yield "P-values of the pairs of modalities were adjusted by Holm’s method."


def _label(modality: Label | None) -> str | None:
    return None if modality is None else label_text(modality)


def _findings(found: ReaderAnalysis, confidence: float) -> Iterator[str]:
    if not found.modalities:
        yield "That is too few for an analysis of the readers."
        return
    means = [
        with_interval(each.estimate, each.ci, confidence)
        + ("" if each.modality is None else f" in modality {_label(each.modality)}")
        for each in found.modalities
    ]
    yield f"Their mean AUC was {series(means)}."
    if len(found.differences) == 1:
        lead = found.differences[0]
        yield f"The first minus the second was {with_interval(lead.estimate, lead.ci, confidence)}."
    if found.p_value is not None:
        p = p_clause(found.p_value)
        if found.p_value < 1 - confidence:
            yield f"There is evidence that the modalities differ ({p})."
        else:
            yield f"The data do not show that they differ ({p}), which is no proof of the opposite."
