"""A screen: the AUC of every column of numbers, ranked, with false discovery rates."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from roclab.analysis.cohort.classes import FIRST
from roclab.analysis.cohort.cohort import Selection
from roclab.analysis.cohort.source import CohortSource
from roclab.analysis.designs.screen.entries import COLUMN_TYPES, ScreenedMarkers, columns_of
from roclab.analysis.designs.screen.keys import Figures, Options, ScreenSummary
from roclab.analysis.designs.screen.presentation import ScreenPresentation
from roclab.analysis.options import refusal
from roclab.analysis.parts import Arrays
from roclab.analysis.rates import Charge, Rate
from roclab.analysis.results import CaseSummary, Exclusion
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData, Study
from roclab.arrays import FloatArray
from roclab.errors import Fault, InputError
from roclab.frozen import amended
from roclab.stats.curve.screen import Screen, screen
from roclab.tables import Scale, Table
from roclab.threads import in_threads

HASHED_AT_ONCE = 2**18  # values; every screen's digest depends on this
UNSUITED = {
    "markers": 'A screen takes every column of numbers. Name those to leave out in "except".',
    "models": "A screen fits no models.",
    "count": "A screen has one row for each case.",
    "cluster": "A screen's tests take its rows as independent. Choose one row for each subject.",
    "split": 'A screen judges all its rows. Choose one part with "where".',
    "bootstrap": "A screen has no curves to resample. Analyse the best markers as a study.",
    "compare": "A screen has no curves to compare. Analyse the best markers as a study.",
}


class ScreenDesign(ScreenPresentation):
    keys = (Options, Figures)
    key = "/screen"
    stands_alone = True

    def applies(self, sample: Options, spec: Spec) -> bool:
        return sample.screen is not None

    def check_spec(self, spec: Spec) -> None:
        for pointer, sample in spec.sources():
            for key, reason in (
                UNSUITED.items() if isinstance(sample, Options) and sample.screen else ()
            ):
                owner, at = (sample, pointer) if hasattr(sample, key) else (spec, "")
                if getattr(owner, key) not in (None, ()):
                    raise refusal(f"{at}/{key}", f'{reason} Leave out "{key}".')

    def cost(self, sample: Options, spec: Spec, table: Table) -> Iterator[Charge]:
        names, groups = table.column_names, 1
        for column in sample.group_columns:
            groups = min(groups * len(table.labels(column, pointer="").names), 500)
        yield Charge(
            len(names) * groups, Rate(8, 3, 270, "listed"), sum(map(len, names)) / len(names)
        )
        yield Charge(len(names) * table.row_count, Rate(0.02))

    def curves(
        self, source: CohortSource, groups: Sequence[Selection]
    ) -> Iterator[tuple[CurveData, Selection]]:
        """There are none. The figures are made here, so that a job need not keep the table."""
        sample, pointer = source.sample, f"{source.pointer}/screen"
        assert isinstance(sample, Options)
        assert sample.screen
        source.faults.raise_any()
        names, values, others = source.table.numeric_columns(
            sample.columns(), vars(sample.screen)["except"], pointer=pointer
        )
        if not names:
            raise InputError("no_markers", Fault("No other column holds numbers.", pointer))
        if sample.screen.direction == "lower":
            np.negative(values, out=values)
        digest, figures, summaries = hashlib.sha256(_digests(values)), [], []
        for group in groups:
            positive, negative = np.zeros((2, values.shape[1]), bool)
            positive[group.rows] = group.of(group.cohort.outcomes.of_rows) == FIRST
            negative[group.rows] = ~positive[group.rows]
            digest.update(positive.tobytes() + negative.tobytes())
            figures.append(screen(values, positive, negative, confidence=source.spec.confidence))
            cases = group.divide(np.zeros(len(group.rows)), Scale())[2]
            summaries.append(vars(cases) | {"exclusions": [vars(e) for e in cases.exclusions]})
        if not any(cases["positive"] and cases["negative"] for cases in summaries):
            raise InputError("one_class", Fault("A screen needs cases of both classes.", pointer))
        source.kept.update(
            screen=np.array(figures),
            screen_sha256=np.frombuffer(digest.digest(), np.uint8),
            markers=names,
            not_numbers=others,
            groups=[group.group for group in groups],
            cases=summaries,
        )
        return iter(())

    def conclude(self, result: Figures, study: Study, outputs: Sequence[Arrays]) -> Figures:
        parts, summaries = [], []
        for intake, kept in zip(study.inputs, study.kept, strict=False):
            for place, group in enumerate(kept["groups"] if "screen" in kept else ()):
                found, cases = Screen(*kept["screen"][place]), kept["cases"][place]
                parts.append(columns_of(found, kept["markers"], group, intake.sample))
                exclusions = tuple(Exclusion(**part) for part in cases["exclusions"])
                summaries.append(
                    ScreenSummary(
                        group,
                        intake.sample,
                        CaseSummary(**cases | {"exclusions": exclusions}),
                        markers=len(kept["markers"]),
                        tested=int(np.count_nonzero(~np.isnan(found.p_value))),
                        discoveries=int(
                            np.count_nonzero(found.q_value <= 1 - study.spec.confidence)
                        ),
                        not_numbers=tuple(kept["not_numbers"]),
                    )
                )
        if not parts:
            return result
        columns = {name: np.concatenate([part[name] for part in parts]) for name in COLUMN_TYPES}
        return amended(result, screen=ScreenedMarkers(columns), screens=tuple(summaries))


def _digests(values: FloatArray) -> bytes:
    """Those of equal parts, which can be worked out side by side."""
    parts = np.split(values.ravel(), range(HASHED_AT_ONCE, values.size, HASHED_AT_ONCE))
    return b"".join(in_threads(lambda part: hashlib.sha256(part.data).digest(), parts))


PART = ScreenDesign()
