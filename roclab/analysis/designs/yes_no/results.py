"""What a result says of a yes/no test, beyond its one cutoff."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

from roclab.analysis.measures.cutoffs import results as cutoffs
from roclab.tables import Label

Answers: TypeAlias = dict[str, tuple[Label, ...]]


@dataclass(frozen=True, kw_only=True)
class Figures(cutoffs.Figures):
    yes_no: Annotated[
        Answers | None,
        "For a yes/no test, the labels that were taken as `positive` and as `negative`, the first "
        "12 `other` ones, whose rows are excluded, and those of the spec that were `not_found`.",
    ] = None
