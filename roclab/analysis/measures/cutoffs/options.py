"""The keys of a spec that ask for cutoffs."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from annotated_types import Ge, Le, MaxLen

from roclab.analysis.options import refusal
from roclab.analysis.spec import Spec
from roclab.tables import Label

Target: TypeAlias = Annotated[float, Ge(1e-6), Le(1)]
CutoffMethod: TypeAlias = Literal[
    "youden", "min_sensitivity", "min_specificity", "fixed", "closest_to_corner", "cost"
]

CUTOFF_KEYS = {
    "min_sensitivity": "target",
    "min_specificity": "target",
    "fixed": "threshold",
    "cost": "cost_ratio",
}


@dataclass(frozen=True, kw_only=True)
class CutoffRule:
    """How to arrive at a cutoff."""

    method: Annotated[CutoffMethod, "All but `fixed` choose it from the data."]
    marker: Annotated[str | None, "The one marker or model that it applies to; else all."] = None
    target: Annotated[Target | None, "The least sensitivity or specificity to reach."] = None
    threshold: Annotated[Label | None, "A fixed cutoff: a number, or one of the levels."] = None
    inclusive: Annotated[bool, "Whether a result equal to a fixed threshold is positive."] = True
    cost_ratio: Annotated[
        float | None, Ge(1e-6), Le(1e6), "How many false positives one missed case is worth."
    ] = None

    def __post_init__(self) -> None:
        for key in ("target", "threshold", "cost_ratio"):
            wanted = CUTOFF_KEYS.get(self.method) == key
            if wanted != (getattr(self, key) is not None):
                verb = "needs" if wanted else "takes no"
                raise refusal(f"/{key}", f'The method "{self.method}" {verb} "{key}".')
        if not self.inclusive and self.method != "fixed":
            raise refusal("/inclusive", "Only a fixed cutoff can leave out its own threshold.")


@dataclass(frozen=True, kw_only=True)
class GreyZoneRule:
    """A rule-out and a rule-in cutoff, and the results that neither settles."""

    sensitivity: Annotated[Target, "The least sensitivity of the rule-out cutoff."] = 0.9
    specificity: Annotated[Target, "The least specificity of the rule-in cutoff."] = 0.9


@dataclass(frozen=True, kw_only=True)
class Options(Spec):
    cutoffs: Annotated[tuple[CutoffRule, ...], MaxLen(200), "By default Youden's alone."] = (
        CutoffRule(method="youden"),
    )
    grey_zone: GreyZoneRule | None = None
