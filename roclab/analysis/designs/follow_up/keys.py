"""The keys that follow-up time adds to the spec and the result."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Gt, MaxLen

from roclab.analysis.comparisons.pairs import OverCurves
from roclab.analysis.comparisons.results import Difference
from roclab.analysis.options import refusal
from roclab.analysis.results import Curve, StudyResult
from roclab.analysis.spec import Bounds, OneOrMore, Outcome, Sample
from roclab.stats.estimates import Interval


@dataclass(frozen=True, kw_only=True)
class TimedOutcome(Outcome):
    time: Annotated[
        str | None,
        "A column of the time until follow-up ended. `positive` is then the event's label, and "
        "`negative` that of censoring.",
    ] = None
    competing: Annotated[
        OneOrMore | None, "With `time`, the label or labels of events that rule the event out."
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.time is None:
            if self.competing is not None:
                raise refusal("/time", 'A competing event needs the column of follow-up "time".')
        elif self.any or isinstance(self.positive, Bounds):
            message = (
                'With "time", give each patient one label that says how follow-up ended, and '
                'use neither a range nor "any".'
            )
            raise refusal("/any" if self.any else "/positive", message)
        elif self.time == self.column:
            raise refusal("/time", "The time and the way in which it ended need a column each.")


@dataclass(frozen=True, kw_only=True)
class Options(Sample):
    horizons: Annotated[
        tuple[Annotated[float, Gt(0)], ...],
        MaxLen(100),
        "With `outcome.time`, and in its unit: each gets a curve for the event by that time.",
    ] = ()

    @property
    def time_column(self) -> str | None:
        return self.outcome.time if isinstance(self.outcome, TimedOutcome) else None

    def columns(self) -> list[str]:
        own = [] if self.time_column is None else [self.time_column]
        return list(dict.fromkeys([*super().columns(), *own]))


@dataclass(frozen=True, kw_only=True)
class HorizonCurve(Curve):
    horizon: Annotated[float | None, "With follow-up time: positives had the event by then."] = None
    at_risk: Annotated[int | None, "How many cases were still being followed at the horizon."] = (
        None
    )


@dataclass(frozen=True, kw_only=True)
class Concordance(OverCurves):
    """Harrell's C of one marker in one group, over the whole of follow-up."""

    curves: Annotated[tuple[str, ...], "The names of its curves, one for each horizon."]
    n: Annotated[int, "Cases with a result, however soon they were censored."]
    events: Annotated[int, "Of those, with the event at any time."]
    competing: Annotated[int, "Of those, with a competing event, which C treats as censoring."]
    estimate: Annotated[float | None, "Null if nobody outlived an event."]
    se: Annotated[float | None, "The infinitesimal jackknife's. Null with under two events."] = None
    ci: Annotated[Interval | None, "Jeffreys', with half an event added at each end."] = None


@dataclass(frozen=True, kw_only=True)
class ConcordanceComparison:
    """Harrell's C of a against that of b."""

    a: Annotated[str, "The name of an entry in `concordance`."]
    b: Annotated[str, "The other's: the reference, if there is one."]
    design: Annotated[Literal["paired", "unpaired"], "Paired when they share rows."]
    n: Annotated[int, "Cases complete for both if paired; else those of both samples."]
    difference: Difference
    statistic: Annotated[float | None, "t. Null if the events are too few or nothing varies."] = (
        None
    )
    df: Annotated[int | None, "One less than the number of events, in the smaller sample."] = None
    p_value: Annotated[float | None, "For the spec's alternative, and not adjusted."] = None
    p_adjusted: Annotated[float | None, "Holm's, over these comparisons."] = None


@dataclass(frozen=True, kw_only=True)
class Figures(StudyResult):
    concordance: Annotated[
        tuple[Concordance, ...], "With follow-up time, one for each marker and group."
    ] = ()
    concordance_comparisons: Annotated[
        tuple[ConcordanceComparison, ...], "With follow-up time and `compare`."
    ] = ()
