"""The design of a reader study: its curves, and the analysis of its modalities."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from scipy.special import fdtrc

from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.cohort.source import CohortSource
from roclab.analysis.comparisons.pairs import curves_by_test, name_of_test
from roclab.analysis.designs.readers.keys import (
    Figures,
    Modality,
    ModalityDifference,
    Options,
    ReaderAnalysis,
    ReaderCurve,
)
from roclab.analysis.designs.readers.presentation import ReaderPresentation
from roclab.analysis.designs.readers.ratings import Ratings
from roclab.analysis.options import refusal
from roclab.analysis.parts import Arrays
from roclab.analysis.rates import Charge, Rate
from roclab.analysis.results import Concern
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData, Study
from roclab.errors import InputError
from roclab.stats.comparisons.holm import holm
from roclab.stats.comparisons.readers import ReaderAucs
from roclab.stats.estimates import LEAST_P, chi_square_p_value, critical_value, finite, p_value
from roclab.tables import Table

MOST_MODALITIES = 20  # every pair of them is compared
FEW_READERS = 5
UNSUITED = {
    "count": "A reader study has one row for each rating, so its rows cannot be counted twice.",
    "cluster": "There is no method here for readers of several cases from one patient.",
    "split": "A reader study judges all its ratings, and has no derivation part.",
    "models": "A model fitted to ratings would take each reader's rating for a new case.",
}


class ReaderDesign(ReaderPresentation):
    keys = (Options, ReaderCurve, Figures)
    key = "/readers"

    def applies(self, sample: Options, spec: Spec) -> bool:
        return sample.readers is not None

    def check_spec(self, spec: Spec) -> None:
        for pointer, sample in spec.sources():
            if not isinstance(sample, Options) or not sample.readers:
                continue
            for key, reason in UNSUITED.items():
                if getattr(sample, key) not in (None, ()):
                    raise refusal(f"{pointer}/{key}", f'{reason} Leave out "{key}".')
            if spec.compare and sample.group is not None:
                message = (
                    "Groups of a reader study may share their cases, so they cannot be compared as "
                    'separate samples. Leave out "compare", or take one group with "where".'
                )
                raise refusal("/compare", message)

    def copies(self, sample: Options, spec: Spec, table: Table) -> tuple[int, int]:
        return math.prod(_sizes(sample, table)), 1

    def cost(self, sample: Options, spec: Spec, table: Table) -> Iterator[Charge]:
        yield Charge(table.row_count * len(sample.tests), Rate(0.6, 0.15))

    def curves(
        self, source: CohortSource, groups: Sequence[Selection]
    ) -> Iterator[tuple[CurveData, Selection]]:
        assert isinstance(source.sample, Options)
        assert source.sample.readers
        source.faults.raise_any()
        ratings = Ratings.of(source, source.sample.readers)
        if ratings.modalities and len(ratings.modalities.names) > MOST_MODALITIES:
            message = f"A reader study has at most {MOST_MODALITIES} modalities. Check the column."
            raise refusal(f"{source.pointer}/readers/modality", message)
        for group in groups:
            ratings.check(group)
        for scored in source.scored(groups):
            yield from ratings.curves(scored)

    def conclude(self, result: Figures, study: Study, outputs: Sequence[Arrays]) -> Figures:
        own = curves_by_test(curve for curve in study.curves if "reader" in curve.labels)
        analyses = tuple(_analysis(curves, study.spec.confidence) for curves in own)
        return replace(result, readers=analyses) if analyses else result

    def study_warnings(self, result: Figures) -> Iterator[Concern]:
        for found in result.readers:
            if not found.modalities:
                message = "The analysis of readers needs at least two cases in each class."
                yield Concern("readers_undefined", message, curves=found.curves)
            elif found.differences and found.p_value is None:
                message = "The modalities cannot be tested, since their differences do not vary."
                yield Concern("readers_undefined", message, curves=found.curves)
            if found.readers < FEW_READERS:
                message = f"With under {FEW_READERS} readers, little is known of how readers vary."
                yield Concern("few_readers", message, curves=found.curves)
        if result.readers and result.comparisons:
            yield Concern(
                "fixed_readers",
                "A comparison of two curves holds only for their own readers. To compare the "
                "modalities for readers in general, use the analysis of readers.",
            )


def _sizes(sample: Options, table: Table) -> Iterator[int]:
    """How many readers and modalities there are. Faults are reported when cases are selected."""
    assert sample.readers
    for column in (sample.readers.reader, sample.readers.modality):
        with suppress(InputError):
            yield 1 if column is None else max(len(table.labels(column, pointer="").names), 1)


def _analysis(curves: Sequence[CurveData], confidence: float) -> ReaderAnalysis:
    first = curves[0]
    labels = list(dict.fromkeys(curve.labels.get("modality") for curve in curves))
    found = ReaderAnalysis(
        **name_of_test(first),
        curves=tuple(curve.name for curve in curves),
        readers=len(curves) // len(labels),
    )
    if first.not_estimable or not first.has_variance:
        return found
    aucs = ReaderAucs.of([curve.cases for curve in curves], len(labels))
    modalities = []
    for place, (label, mean) in enumerate(zip(labels, aucs.means.tolist(), strict=True)):
        error = aucs.error_of(place)
        se = math.sqrt(error.mean_square / aucs.readers)
        limits = aucs.limits(mean, se, error.df, confidence)
        modalities.append(Modality(label, mean, se, finite(error.df), limits))
    found = replace(found, modalities=tuple(modalities))
    return _tested(found, aucs, confidence) if len(labels) > 1 else found


def _tested(found: ReaderAnalysis, aucs: ReaderAucs, confidence: float) -> ReaderAnalysis:
    error, between = aucs.error_of_differences(), len(found.modalities) - 1
    se, df = math.sqrt(2 * error.mean_square / aucs.readers), finite(error.df)
    differences = []
    for a, b in combinations(found.modalities, 2):
        lead, reach = a.estimate - b.estimate, critical_value(confidence, df) * se
        ci = (max(lead - reach, -1.0), min(lead + reach, 1.0)) if se else None
        p = p_value(lead / se, df=df) if se else None
        differences.append(ModalityDifference(a.modality, b.modality, lead, se, ci, p))
    adjusted = zip(differences, holm([each.p_value for each in differences]), strict=True)
    found = replace(found, differences=tuple(replace(d, p_adjusted=p) for d, p in adjusted))
    if not se:
        return found
    f = aucs.between_modalities / error.mean_square
    tail = chi_square_p_value(f * between, between) if df is None else fdtrc(between, df, f)
    return replace(found, statistic=f, df=(between, df), p_value=max(float(tail), LEAST_P))


PART = ReaderDesign()
