"""The result of a study. JSON has no NaN or infinity, so what is undefined or unbounded is null."""

from dataclasses import dataclass
from typing import Annotated, Literal

from roclab.analysis.comparison_results import Comparison, Omnibus
from roclab.analysis.curve_results import Curve
from roclab.analysis.spec import Spec
from roclab.tables import ColumnRole, SetAside


@dataclass(frozen=True)
class Caveat:
    """Something that a reader of the figures should know."""

    code: Annotated[str, "Stable, for programs."]
    message: Annotated[str, "In plain words."]
    curve: Annotated[str | None, "The name of the curve that it concerns."] = None


@dataclass(frozen=True)
class Intake:
    """What became of a sample's rows before any curve took its own."""

    sample: Annotated[str | None, "Its name, with `samples`."]
    total: Annotated[int, "Cases in the table."]
    without_group: Annotated[int, "Cases that are in no curve because their group is missing."]
    set_aside: Annotated[tuple[SetAside, ...], "Rows of the source that never became a case."]
    columns: Annotated[
        tuple[ColumnRole, ...], "The columns that gave subjects, times, units and the like."
    ] = ()


@dataclass(frozen=True)
class Provenance:
    """What it takes to get this result again."""

    software: Annotated[Literal["roclab"], "The program that made it."]
    version: Annotated[str, "That program's version."]
    input_sha256: Annotated[str, "Of the analysed values, whatever format they came in."]
    seed: Annotated[int | None, "Null if nothing is resampled."]
    spec: Annotated[Spec, "What was asked, with defaults filled in and without the data."]


@dataclass(frozen=True)
class Result:
    """Everything that a study found."""

    curves: Annotated[tuple[Curve, ...], "By marker, then by group in sorted order; models last."]
    comparisons: Annotated[tuple[Comparison, ...], "Empty until a job has made them."]
    omnibus: Annotated[tuple[Omnibus, ...], "One for each family of three or more curves."]
    inputs: tuple[Intake, ...]
    warnings: tuple[Caveat, ...]
    provenance: Provenance
