"""The keys of a spec that describe a yes/no test."""

from dataclasses import dataclass
from typing import Annotated, Any

from roclab.analysis.designs.yes_no.reading import read_answers
from roclab.analysis.options import refusal
from roclab.analysis.spec import Marker, OneOrMore
from roclab.tables import Measurements, Table

KEYS_OF_A_SCALE = "direction", "levels", "probability", "intervals", "unit", "adjust"


@dataclass(frozen=True, kw_only=True)
class MarkerOptions(Marker):
    positive: Annotated[
        OneOrMore | None,
        "For a yes/no test, in place of `direction`: the label, or labels, of a positive result.",
    ] = None
    negative: Annotated[
        OneOrMore | None,
        "The same for a negative result; any others are then excluded. It is needed if more than "
        "one label is left.",
    ] = None

    def __post_init__(self) -> None:
        if self.negative is not None and not self.is_yes_no:
            raise refusal("/positive", 'A yes/no test needs "positive" as well as "negative".')
        for key in KEYS_OF_A_SCALE if self.is_yes_no else ():
            if getattr(self, key, None):
                message = f'A yes/no test has no scale. Leave out either "{key}" or "positive".'
                raise refusal(f"/{key}", message)
        super().__post_init__()

    @property
    def is_yes_no(self) -> bool:
        return self.positive is not None

    def read(self, table: Table, pointer: str) -> tuple[Measurements, dict[str, Any]]:
        if self.positive is None:
            return super().read(table, pointer)
        results, answers = read_answers(table, self, self.positive, self.negative, pointer)
        return results, {"yes_no": answers}
