"""Several classes, each with a score of its own and a curve against all the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import MaxLen

from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.cohort.source import CohortSource
from roclab.analysis.designs.multiclass.shared import MOST_LABELS, LabelledDesign, curve_of
from roclab.analysis.options import refusal
from roclab.analysis.spec import Direction, Marker, Model, Sample, Spec
from roclab.analysis.study import CurveData
from roclab.document.wording import label_text
from roclab.tables import Label


@dataclass(frozen=True, kw_only=True)
class ClassScore(Marker):
    """One class, and the column that scores it. It is read as a marker is."""

    label: Annotated[Label, "The class's label in the outcome's column."]
    direction: Annotated[Direction | None, "Which values indicate the class."] = "higher"

    @property
    def names(self) -> list[str]:
        return [self.name or label_text(self.label), self.column]


@dataclass(frozen=True, kw_only=True)
class Options(Sample):
    classes: Annotated[
        tuple[ClassScore, ...],
        MaxLen(MOST_LABELS),
        "Every class of the outcome, in place of `markers`.",
    ] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.classes) == 1:
            raise refusal("/classes", "List at least two classes.")
        if self.classes and self.markers:
            raise refusal(
                "/markers", 'Each of the "classes" has its own column. Leave out "markers".'
            )

    @property
    def needs_positive_label(self) -> bool:
        return not self.classes and super().needs_positive_label

    def tests_by_pointer(self, pointer: str) -> dict[str, Marker | Model]:
        own = {f"{pointer}/classes/{i}": score for i, score in enumerate(self.classes)}
        return super().tests_by_pointer(pointer) | own


class ClassesDesign(LabelledDesign):
    keys = (Options,)
    key, noun = "/classes", "classes"

    def applies(self, sample: Options, spec: Spec) -> bool:
        return bool(sample.classes)

    def labels(self, sample: Any) -> Sequence[Label]:
        return [score.label for score in sample.classes]

    def curves(
        self, source: CohortSource, groups: Sequence[Selection]
    ) -> Iterator[tuple[CurveData, Selection]]:
        source.faults.raise_any()
        labels, (_, places) = self.labels(source.sample), self.places(source)
        for scored in source.scored(groups):
            own = int(scored.details["pointer"].rpartition("/")[2])
            yield curve_of(scored, places, places == own, labels[own])


PART = ClassesDesign()
