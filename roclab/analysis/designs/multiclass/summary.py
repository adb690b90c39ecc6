"""The mean AUCs that sum up several classes or stages."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np

from roclab.analysis.designs.multiclass.classes import ClassScore
from roclab.analysis.parts import Arrays, Design
from roclab.analysis.results import Curve, StudyResult
from roclab.analysis.study import CurveData, Study
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Paragraph, Row
from roclab.document.wording import with_interval
from roclab.stats.curve.multiclass import Linearized, MeanAuc, against_strata, mean_auc, summed
from roclab.stats.curve.tally import shared_rows
from roclab.tables import Label
from roclab.tables.spelling import label_key

MOST_DESCRIBED = 4
HEADINGS = {"pairwise": "Over pairs", "macro": "Macro mean", "weighted": "Weighted mean"}


@dataclass(frozen=True, kw_only=True)
class ClassCurve(Curve):
    positive_label: Annotated[
        Label | None, "With classes, its own. With stages, the lowest that it counts as positive."
    ] = None


@dataclass(frozen=True, kw_only=True)
class Multiclass:
    """The means over the classes of one group, or over the stages for one marker in one group."""

    name: Annotated[str, "The marker's name, or `classes`, with its sample and group."]
    marker: Annotated[str | None, "With stages, the name of the marker."]
    group: Annotated[Label | None, "Its label in the spec's `group` column."]
    sample: Annotated[str | None, "Its sample's name, with `samples`."]
    curves: Annotated[tuple[str, ...], "The names of its curves."]
    n: Annotated[int, "The cases that have every score."]
    classes: Annotated[
        int, "How many classes or stages occur among those. The means are over them."
    ]
    pairwise: Annotated[MeanAuc | None, "Over pairs of classes (Hand and Till) or of stages."] = (
        None
    )
    macro: Annotated[MeanAuc | None, "With classes: over each against the rest."] = None
    weighted: Annotated[MeanAuc | None, "The same, weighted by the classes' sizes."] = None


@dataclass(frozen=True, kw_only=True)
class Figures(StudyResult[ClassCurve]):
    multiclass: Annotated[tuple[Multiclass, ...], "With several classes or stages."] = ()


class MulticlassSummary(Design):
    """It makes no curves of its own, and sums up those of the other two designs."""

    keys = (ClassCurve, Figures)
    section = "Classes"
    summary = {"positive_label": "positive_label"}

    def conclude(self, result: Figures, study: Study, outputs: Sequence[Arrays]) -> Figures:
        members: dict[object, list[CurveData]] = defaultdict(list)
        for curve in study.curves:
            if "positive_label" in curve.labels:
                group = None if curve.group is None else label_key(curve.group)
                members[curve.sample, _marker(curve), group].append(curve)
        found = tuple(_summary(curves, study.spec.confidence) for curves in members.values())
        return replace(result, multiclass=found) if found else result

    def summary_rows(self, result: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
        for found in result.get("multiclass", ()):
            for key in filter(found.get, HEADINGS):
                yield found | {"name": f"{found['name']}: {key} mean", "auc": found[key]}

    def study_findings(self, result: Figures, names: Mapping[str, str]) -> Iterator[Paragraph]:
        for found in result.multiclass[:MOST_DESCRIBED]:
            if mean := found.pairwise:
                noun = "classes" if found.marker is None else "stages"
                value = with_interval(mean.estimate, mean.ci, result.spec.confidence)
                text = f"In {found.n:,} cases, the mean AUC over pairs of {found.classes} {noun}"
                yield Paragraph(f"{text} was {value}.", found.name)

    def tables(self, result: Figures) -> Content:
        rows: Iterator[Row] = (
            {
                "Scores": found.name,
                "Cases": cells.count(found.n),
                "Classes": cells.count(found.classes),
            }
            | {
                heading: (mean := getattr(found, key)) and cells.with_limits(mean.estimate, mean.ci)
                for key, heading in HEADINGS.items()
            }
            for found in result.multiclass
        )
        yield Draft("Mean AUC", "Mean AUCs over the classes or stages.", rows)

    def methods(self, result: Figures) -> Iterator[str]:
        for found in result.multiclass:
            if found.marker is None:
                yield (
                    "Each class was set against all the others by its own score. The macro mean "
                    "of those AUCs counts the classes alike, and the weighted mean by their sizes. "
                    "The mean over pairs is Hand and Till’s."
                )
            else:
                yield (
                    "Each curve sets a stage and those above it against those below. The mean AUC "
                    "is over all pairs of stages, with the higher one as positive."
                )
        if result.multiclass:
            yield (
                "Means use the cases that have every score. Their intervals are Wilson’s, at the "
                "sample size that has the variance of the cases’ influences."
            )


def _marker(curve: CurveData) -> str | None:
    return None if isinstance(curve.test, ClassScore) else curve.marker


def _summary(curves: Sequence[CurveData], confidence: float) -> Multiclass:
    first, marker = curves[0], _marker(curves[0])
    rows = shared_rows(*(curve.cases for curve in curves))
    cases = first.cases.within(rows)
    present, classes = np.unique(
        first.kept["classes"][first.cases.places_of(rows)], return_inverse=True
    )
    within = ", ".join(str(part) for part in (first.sample, first.group) if part is not None)
    found = Multiclass(
        name=f"{marker or 'classes'} ({within})" if within else marker or "classes",
        marker=marker,
        group=first.group,
        sample=first.sample,
        curves=tuple(curve.name for curve in curves),
        n=cases.size,
        classes=(count := len(present)),
    )
    if count < 2:
        return found
    mean = partial(mean_auc, cases=cases, classes=classes, confidence=confidence)
    pairs = count * (count - 1)
    if marker is not None:
        above = [
            against_strata(cases, classes == k, np.where(classes < k, classes, -1))
            for k in range(1, count)
        ]
        return replace(found, pairwise=mean(summed(above, [2 / pairs] * len(above))))
    scored = [curves[place].cases.within(rows) for place in present]
    each, rest = (
        [against_strata(own, classes == k, strata) for k, own in enumerate(scored)]
        for strata in (classes, np.zeros_like(classes))
    )
    weighted = summed(rest, (np.bincount(classes, cases.frequencies) / cases.size).tolist())
    # A case also moves the weights, towards its own class.
    own_auc = np.array([term.value for term in rest])[classes]
    weighted = Linearized(
        weighted.value, weighted.influence + (own_auc - weighted.value) / cases.size
    )
    return replace(
        found,
        pairwise=mean(summed(each, [1 / pairs] * count)),
        macro=mean(summed(rest, [1 / count] * count)),
        weighted=mean(weighted),
    )


PART = MulticlassSummary()
