"""Partial verification: only some had the reference standard, and they stand for the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from annotated_types import MaxLen, MinLen

from roclab.analysis.cohort.classes import MISSING
from roclab.analysis.cohort.cohort import Cohort
from roclab.analysis.cohort.source import CohortSource
from roclab.analysis.designs import weights
from roclab.analysis.options import refusal
from roclab.analysis.parts import Arrays
from roclab.analysis.rates import PER_CASE, Charge, Rate
from roclab.analysis.results import Concern, StudyResult
from roclab.analysis.spec import Sample, Spec
from roclab.analysis.study import Study
from roclab.arrays import IntArray
from roclab.document import cells
from roclab.document.blocks import Content, Draft, Row
from roclab.document.wording import label_text, series
from roclab.errors import Fault, InputError
from roclab.frozen import amended
from roclab.stats.curve.verification import VerifiedShares
from roclab.tables import Label, Labels, Table

MOST_STRATA = 2000
FEW_VERIFIED = 10
PARTS = "derivation", "validation"


@dataclass(frozen=True, kw_only=True)
class Verification:
    """Corrects for verification bias. A row without an outcome is then unverified."""

    by: Annotated[
        tuple[str, ...],
        MinLen(1),
        MaxLen(20),
        "The columns of categories that decided who had the reference standard, usually the "
        "test's own result among them.",
    ]


@dataclass(frozen=True, kw_only=True)
class Options(Sample):
    verification: Verification | None = None

    @property
    def has_simple_cases(self) -> bool:
        return super().has_simple_cases and self.verification is None

    def columns(self) -> list[str]:
        own = self.verification.by if self.verification else ()
        return list(dict.fromkeys([*super().columns(), *own]))


@dataclass(frozen=True)
class Stratum:
    """Cases that had the same chance of the reference standard."""

    sample: Annotated[str | None, "Its sample's name, with `samples`."]
    group: Annotated[Label | None, "Its label in the spec's `group` column."]
    part: Annotated[str | None, "With a split, `derivation` or `validation`."]
    labels: Annotated[tuple[Label, ...], "Its label in each column of `verification.by`."]
    cases: Annotated[int, "How many it holds."]
    verified: Annotated[int, "Of those, with an outcome. Each weighs `cases` / `verified`."]

    @property
    def text(self) -> str:
        named = self.sample, self.group, self.part, *self.labels
        return ", ".join(label_text(label) for label in named if label is not None)


@dataclass(frozen=True, kw_only=True)
class Figures(StudyResult[weights.Figures]):
    verification: Annotated[tuple[Stratum, ...], "The strata of partial verification."] = ()


class VerificationDesign(weights.WeightingDesign):
    keys = (Options, Figures)
    key = "/verification"
    source = "verification"

    def applies(self, sample: Options, spec: Spec) -> bool:
        return sample.verification is not None

    def cost(self, sample: Options, spec: Spec, table: Table) -> Iterator[Charge]:
        assert sample.verification
        columns = len(sample.verification.by)
        yield Charge(table.row_count * (columns + 2), Rate(PER_CASE.computing))
        yield Charge(min(table.row_count, MOST_STRATA), Rate(10, 10, 100, "listed"), 20 * columns)

    def weigh(self, source: CohortSource, cohort: Cohort) -> Cohort:
        assert isinstance(source.sample, Options)
        assert source.sample.verification
        self.refuse_models(source)
        by, pointer = source.sample.verification.by, f"{source.pointer}{self.key}/by"
        columns = [source.table.labels(c, pointer=f"{pointer}/{i}") for i, c in enumerate(by)]
        in_study, verified = cohort.in_study(), cohort.outcomes.of_rows != MISSING
        known = in_study & np.all([labels.codes >= 0 for labels in columns], axis=0)
        case_weights, nuisances = np.zeros(len(known)), {}
        strata: list[Stratum] = []
        for group, members in cohort.groups_of(np.flatnonzero(known)):
            numbers, firsts = _strata(members, cohort, columns)
            if len(strata) + len(firsts) > MOST_STRATA:
                message = (
                    f"These columns make more than {MOST_STRATA:,} strata. Name columns of a few "
                    "categories, such as the test's result as positive or negative."
                )
                raise refusal(pointer, message)
            nuisances[group] = shares = VerifiedShares(
                rows=members,
                counts=None if cohort.counts is None else cohort.counts[members],
                clusters=None if cohort.clusters is None else cohort.clusters[members],
                strata=numbers,
                verified=verified[members],
            )
            everyone, with_outcome = shares.sizes()
            for row, size, own in zip(firsts.tolist(), everyone, with_outcome, strict=True):
                part = PARTS[cohort.parts.of_rows[row]] if cohort.parts else None
                labels = tuple(each.names[each.codes[row]] for each in columns)
                strata.append(Stratum(source.name, group, part, labels, int(size), int(own)))
                if not own:
                    raise _unverified(strata[-1], source.table.row_number(row, by[0]), by, pointer)
            case_weights[members] = (everyone / with_outcome)[numbers] * shares.verified
        source.kept["verification"] = list(map(vars, strata))
        left_out = {"missing_stratum": in_study & ~known, "unverified": known & ~verified}
        return replace(cohort, case_weights=case_weights, left_out=left_out, nuisances=nuisances)

    def conclude(self, result: Figures, study: Study, outputs: Sequence[Arrays]) -> Any:
        kept = (stratum for own in study.kept for stratum in own.get("verification", ()))
        strata = (Stratum(**each | {"labels": tuple(each["labels"])}) for each in kept)
        return amended(result, verification=tuple(strata))

    def study_warnings(self, result: Figures) -> Iterator[Concern]:
        for stratum in result.verification:
            if stratum.verified < min(stratum.cases, FEW_VERIFIED):
                yield Concern(
                    "few_verified",
                    f"Under {FEW_VERIFIED} verified cases stand for a whole stratum, so the "
                    "correction is unstable.",
                    f'"{stratum.text}" has {stratum.verified} of {stratum.cases:,}.',
                )

    def findings(self, curve: weights.Figures, spec: Spec) -> Iterator[str]:
        if curve.weighted_for == self.source:
            lost = sum(part.count for part in curve.cases.exclusions if part.reason == "unverified")
            yield f"The figures are corrected for the {lost:,} who had no reference standard."

    def tables(self, result: Figures) -> Content:
        yield Draft(
            "Verification",
            "Cases that had the reference standard, by stratum.",
            map(_row, result.verification),
            "The verified cases of a stratum stand for all of it.",
        )

    def methods(self, result: Figures) -> Iterator[str]:
        for _, sample in result.spec.sources():
            if isinstance(sample, Options) and sample.verification:
                columns = series([f"“{column}”" for column in sample.verification.by])
                yield (
                    f"Verified cases were weighted by the inverse of the share verified within "
                    f"strata of {columns} (Begg and Greenes). That assumes that nothing else "
                    "related to the condition decided who was verified. The variances allow for "
                    "the estimated shares."
                )


def _strata(rows: IntArray, cohort: Cohort, columns: Sequence[Labels]) -> tuple[IntArray, IntArray]:
    """Each row's stratum, in the order of the labels, and the first row of each stratum."""
    numbers = cohort.parts.of_rows[rows].astype(np.int64) if cohort.parts else np.zeros_like(rows)
    for labels in columns:
        combined = numbers * len(labels.names) + labels.codes[rows]
        _, firsts, numbers = np.unique(combined, return_index=True, return_inverse=True)
    return numbers, rows[firsts]


def _unverified(stratum: Stratum, row: int, by: Sequence[str], pointer: str) -> InputError:
    message = (
        f'No case in this row\'s stratum ("{stratum.text}") has an outcome, so none can stand for '
        'it. Use columns with fewer categories, or leave the stratum out with "where".'
    )
    return InputError("unverified_stratum", Fault(message, pointer, by[0], row))


def _row(stratum: Stratum) -> Row:
    return {
        "Stratum": stratum.text,
        "Cases": cells.count(stratum.cases),
        "Verified": cells.count(stratum.verified),
        "Weight": cells.number(stratum.cases / stratum.verified),
    }


PART = VerificationDesign()
