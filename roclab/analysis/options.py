"""The parts of a spec that choose methods."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from annotated_types import Ge, Le, Lt, MaxLen, MinLen

from roclab.errors import Fault, InputError
from roclab.stats.curve.partial_auc import Span
from roclab.stats.estimates import Alternative
from roclab.tables import Label

Proportion: TypeAlias = Annotated[float, Ge(0), Le(1)]
Target: TypeAlias = Annotated[float, Ge(1e-6), Le(1)]
Chance: TypeAlias = Annotated[float, Ge(1e-9), Le(0.999999999)]
Confidence: TypeAlias = Annotated[float, Ge(0.5), Le(0.999999), "The level of every interval."]
Bounds: TypeAlias = Annotated[tuple[Proportion, ...], MinLen(2), MaxLen(2)]
CutoffMethod: TypeAlias = Literal[
    "youden", "min_sensitivity", "min_specificity", "fixed", "closest_to_corner", "cost"
]
CompareMethod: TypeAlias = Literal["delong", "bootstrap", "venkatraman"]
Measure: TypeAlias = Literal["auc", "partial_auc", "sensitivity"]

CUTOFF_KEYS = {
    "min_sensitivity": "target",
    "min_specificity": "target",
    "fixed": "threshold",
    "cost": "cost_ratio",
}


def refusal(pointer: str, message: str) -> InputError:
    return InputError("invalid_spec", Fault(message, pointer))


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
class PartialAucRange:
    """A range of specificity or of sensitivity, such as [0.9, 1]."""

    specificity: Annotated[Bounds | None, "Its two bounds."] = None
    sensitivity: Annotated[Bounds | None, "Its two bounds."] = None

    def __post_init__(self) -> None:
        if (self.specificity is None) == (self.sensitivity is None):
            raise refusal("", 'Give either "specificity" or "sensitivity".')
        if self.span.high - self.span.low < 1e-6:
            raise refusal("", "The two bounds must differ.")

    @property
    def span(self) -> Span:
        low, high = sorted(self.specificity or self.sensitivity or ())
        return Span(float(low), float(high), self.specificity is None)


@dataclass(frozen=True, kw_only=True)
class Bootstrap:
    """A stratified bootstrap: intervals for the AUC and the cutoffs, and the band."""

    replicates: Annotated[int, Ge(2), "Also the number of a comparison's resamples."] = 2000
    seed: Annotated[
        int | None, Ge(0), Lt(2**63), "A fresh one is drawn and reported if absent."
    ] = None
    band: Annotated[bool, "Whether to give the pointwise band."] = True
    simultaneous: Annotated[bool, "Whether to add a band that holds the whole curve."] = False

    def __post_init__(self) -> None:
        if self.simultaneous and not self.band:
            raise refusal("/simultaneous", 'The simultaneous band needs "band": true.')


@dataclass(frozen=True, kw_only=True)
class Compare:
    """Tests between curves. Whether they are paired follows from the layout of the data."""

    method: Annotated[CompareMethod, "`venkatraman` tests the whole curves."] = "delong"
    measure: Annotated[Measure, "What to compare. All but `auc` need the bootstrap method."] = "auc"
    specificity: Annotated[Proportion | None, "Where to compare sensitivities."] = None
    alternative: Annotated[Alternative, "Of a against b."] = "two_sided"
    reference: Annotated[
        Label | None, "A marker, model, group or sample to compare all others with, as b."
    ] = None
    margin: Annotated[Chance | None, "Also test that a is no more than this below b."] = None

    def __post_init__(self) -> None:
        if self.measure != "auc" and self.method != "bootstrap":
            raise refusal("/method", f'Comparing "{self.measure}" needs "method": "bootstrap".')
        if (self.measure == "sensitivity") != (self.specificity is not None):
            raise refusal("/specificity", '"specificity" and "measure": "sensitivity" go together.')
        if self.method == "venkatraman" and (self.alternative != "two_sided" or self.margin):
            message = "Whole curves differ in no one direction: leave out alternative and margin."
            raise refusal("/method", message)
