"""What several classes and stages have in common: the rows' labels, and a curve for each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from roclab.analysis.cohort.classes import FIRST, MISSING, SECOND, Sides
from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.cohort.source import CohortSource, Scored
from roclab.analysis.options import refusal
from roclab.analysis.parts import Design
from roclab.analysis.spec import Sample, Spec
from roclab.analysis.study import CurveData
from roclab.arrays import BoolArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables import Label, Labels
from roclab.tables.spelling import listed, quoted

MOST_LABELS = 100


class LabelledDesign(Design):
    """A design whose spec lists every label of the outcome."""

    section = "Classes"
    stands_alone = True
    noun: ClassVar[str]

    def labels(self, sample: Sample) -> Sequence[Label]:
        raise NotImplementedError

    def check_spec(self, spec: Spec) -> None:
        for pointer, sample in spec.sources():
            if not self.applies(sample, spec):
                continue
            assert sample.outcome
            for key in ("positive", "negative", "any"):
                if getattr(sample.outcome, key) not in (None, False):
                    message = (
                        f'With {self.noun}, each curve has its own classes. Leave out "{key}".'
                    )
                    raise refusal(f"{pointer}/outcome/{key}", message)
            if sample.models:
                message = (
                    f"A model here has two classes. With {self.noun}, give its scores instead."
                )
                raise refusal(f"{pointer}/models", message)
            if spec.prevalence is not None:
                message = f'With {self.noun}, each curve has its own prevalence. Use "pre_test".'
                raise refusal("/prevalence", message)

    def classify(self, source: CohortSource) -> Sides:
        """Until a curve says otherwise, every row with a label counts as positive."""
        labels, places = self.places(source)
        return Sides(np.where(places < 0, MISSING, FIRST).astype(np.int8), labels)

    def places(self, source: CohortSource) -> tuple[Labels, IntArray]:
        """The outcome, and each row's place among the listed labels: −1 if it has none."""
        assert source.sample.outcome
        column, pointer = source.sample.outcome.column, source.pointer + self.key
        labels = source.table.labels(column, pointer=f"{source.pointer}/outcome/column")
        by_code = np.full(len(labels.names) + 1, -1)
        for place, label in enumerate(self.labels(source.sample)):
            if (code := labels.find(label)) is None:
                message = (
                    f'No row of "{column}" holds {quoted(label)}. It has {listed(labels.names)}.'
                )
                raise InputError("label_not_found", Fault(message, f"{pointer}/{place}", column))
            if by_code[code] >= 0:
                raise refusal(f"{pointer}/{place}", f"{quoted(label)} is listed twice.")
            by_code[code] = place
        for code in np.flatnonzero(by_code[:-1] < 0).tolist():
            message = (
                f"This row holds {quoted(labels.names[code])}, which is not among the {self.noun}. "
                'List it, mend it, or leave out its rows with "where".'
            )
            row = source.table.row_number(int(np.argmax(labels.codes == code)), column)
            raise InputError("extra_outcome_labels", Fault(message, pointer, column, row))
        return labels, by_code[labels.codes]


def curve_of(
    scored: Scored, places: IntArray, positive: BoolArray, label: Label, *qualifiers: str
) -> tuple[CurveData, Selection]:
    """The curve that takes these rows of the table as positive, and all others as negative."""
    selection, cohort = scored.selection, scored.selection.cohort
    sides = np.select([places < 0, positive], [MISSING, FIRST], SECOND).astype(np.int8)
    selection = selection.under(replace(cohort, outcomes=replace(cohort.outcomes, of_rows=sides)))
    curve = replace(scored, selection=selection).curve(
        *qualifiers, labels={"positive_label": label}
    )
    return replace(curve, kept=curve.kept | {"classes": places[curve.cases.rows]}), selection
