"""An outcome in stages: a curve for each stage or above, against those below it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import MaxLen, MinLen

from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.cohort.source import CohortSource
from roclab.analysis.designs.multiclass.shared import MOST_LABELS, LabelledDesign, curve_of
from roclab.analysis.options import refusal
from roclab.analysis.spec import Outcome, Sample, Spec
from roclab.analysis.study import CurveData
from roclab.document.wording import label_text
from roclab.tables import Label, Table


@dataclass(frozen=True, kw_only=True)
class StagedOutcome(Outcome):
    order: Annotated[
        tuple[Label, ...] | None,
        MinLen(2),
        MaxLen(MOST_LABELS),
        "The labels of an outcome in stages, lowest first, in place of `positive`.",
    ] = None


def stages_of(sample: Sample) -> tuple[Label, ...]:
    return (sample.outcome.order if isinstance(sample.outcome, StagedOutcome) else None) or ()


@dataclass(frozen=True, kw_only=True)
class Options(Sample):
    def __post_init__(self) -> None:
        super().__post_init__()
        for index, marker in enumerate(self.markers if stages_of(self) else ()):
            if marker.probability:
                message = "One column cannot be the probability of every stage. Leave this out."
                raise refusal(f"/markers/{index}/probability", message)

    @property
    def needs_positive_label(self) -> bool:
        return not stages_of(self) and super().needs_positive_label


class StagesDesign(LabelledDesign):
    keys = (StagedOutcome, Options)
    key, noun = "/outcome/order", "stages"

    def applies(self, sample: Sample, spec: Spec) -> bool:
        return bool(stages_of(sample))

    def labels(self, sample: Sample) -> Sequence[Label]:
        return stages_of(sample)

    def copies(self, sample: Sample, spec: Spec, table: Table) -> tuple[int, int]:
        return len(stages_of(sample)) - 1, len(stages_of(sample)) - 1

    def curves(
        self, source: CohortSource, groups: Sequence[Selection]
    ) -> Iterator[tuple[CurveData, Selection]]:
        source.faults.raise_any()
        _, places = self.places(source)
        for scored in source.scored(groups):
            for place, label in list(enumerate(stages_of(source.sample)))[1:]:
                yield curve_of(
                    scored, places, places >= place, label, f"{label_text(label)} or above"
                )


PART = StagesDesign()
