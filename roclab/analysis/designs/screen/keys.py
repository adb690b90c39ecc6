"""The keys that a screen adds to the spec and the result."""

from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import MaxLen

from roclab.analysis.designs.screen.entries import ScreenedMarker, ScreenedMarkers
from roclab.analysis.results import CaseSummary, StudyResult
from roclab.analysis.spec import Direction, Sample
from roclab.tables import Label


@dataclass(frozen=True, init=False, repr=False, eq=False)
class ScreenOptions:
    """Take every other column of numbers as a marker, in place of `markers`."""

    direction: Annotated[Direction, "Which values are taken to indicate the condition."]
    # Python reserves the word, so this field cannot be written in the usual way.
    __annotations__["except"] = Annotated[
        tuple[str, ...], MaxLen(10_000), "Columns to leave out, such as ids."
    ]
    vars()["except"] = ()

    def __init__(self, **keys: Any) -> None:
        vars(self).update({"except": ()} | keys)


@dataclass(frozen=True, kw_only=True)
class Options(Sample):
    screen: ScreenOptions | None = None

    @property
    def needs_tests(self) -> bool:
        return not self.screen and super().needs_tests


@dataclass(frozen=True)
class ScreenSummary:
    """The screen of one group or sample."""

    group: Annotated[Label | None, "Its label in the spec's `group` column."]
    sample: Annotated[str | None, "Its sample's name, with `samples`."]
    cases: Annotated[CaseSummary, "Before any marker's missing results."]
    markers: Annotated[int, "How many columns were screened."]
    tested: Annotated[int, "Those with at least two results in each class."]
    discoveries: Annotated[int, "Those whose q-value is at most 1 − `confidence`."]
    not_numbers: Annotated[tuple[str, ...], "The columns left out because they hold no numbers."]


@dataclass(frozen=True, kw_only=True)
class Figures(StudyResult):
    screen: Annotated[tuple[ScreenedMarker, ...], "By group, then in the table's order."] = ()
    screens: Annotated[tuple[ScreenSummary, ...], "In a screen, one for each group."] = ()

    def __post_init__(self) -> None:
        if self.screen and isinstance(self.screen, tuple):
            vars(self)["screen"] = ScreenedMarkers(self.screen)
