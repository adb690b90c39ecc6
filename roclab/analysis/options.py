"""The keys of a spec that several parts share."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from annotated_types import Ge, Le, Lt

from roclab.errors import Fault, InputError
from roclab.stats.estimates import Alternative
from roclab.stats.resampling.bootstrap import BootstrapMethod
from roclab.tables import Label

Share: TypeAlias = Annotated[float, Ge(0), Le(1)]
Chance: TypeAlias = Annotated[float, Ge(1e-9), Le(0.999999999)]
Confidence: TypeAlias = Annotated[float, Ge(0.5), Le(0.999999), "The level of every interval."]
CompareMethod: TypeAlias = Literal["delong", "bootstrap", "venkatraman"]
ComparedMeasure: TypeAlias = Literal["auc", "partial_auc", "sensitivity"]


def refusal(pointer: str, message: str) -> InputError:
    return InputError("invalid_spec", Fault(message, pointer))


@dataclass(frozen=True, kw_only=True)
class Bootstrap:
    """The bootstrap: intervals for the AUC and the cutoffs, and the band."""

    method: Annotated[
        BootstrapMethod,
        "`bayesian` gives the cases Dirichlet weights and adds half cases. `percentile` draws "
        "them with replacement, as pROC does, and covers less than it claims.",
    ] = "bayesian"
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
    measure: Annotated[
        ComparedMeasure, "What to compare. All but `auc` need the bootstrap method."
    ] = "auc"
    specificity: Annotated[Share | None, "Where to compare sensitivities."] = None
    alternative: Annotated[Alternative, "Of a against b."] = "two_sided"
    reference: Annotated[
        Label | None, "A marker, model, group or sample to compare all others with, as b."
    ] = None

    def __post_init__(self) -> None:
        if self.measure != "auc" and self.method != "bootstrap":
            raise refusal("/method", f'Comparing "{self.measure}" needs "method": "bootstrap".')
        if (self.measure == "sensitivity") != (self.specificity is not None):
            raise refusal("/specificity", '"specificity" and "measure": "sensitivity" go together.')
        if self.method == "venkatraman" and self.alternative != "two_sided":
            message = "Whole curves differ in no one direction: leave out the alternative."
            raise refusal("/method", message)
