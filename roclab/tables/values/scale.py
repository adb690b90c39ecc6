"""A marker's scale, which turns ranked values into thresholds as people write them, and back."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from roclab.errors import Fault, InputError
from roclab.tables.spelling import Label, label_key, listed, number_text, quoted
from roclab.tables.values.numerals import (
    SYMBOLS,
    AmbiguousNumberError,
    ParsedNumber,
    Sign,
    parse_infinity,
    parse_number,
)
from roclab.tables.values.units import unit_key


@dataclass(frozen=True)
class DetectionLimit:
    """A detection limit. The results beyond it, such as all those reported as <0.6, are tied."""

    value: Annotated[float, "The limit; for infinite scores, the last finite one."]
    inclusive: Annotated[bool, "Whether the group may hold the limit itself, as in <=5."]
    label: Annotated[str, 'The group as a threshold shows it: "<0.6".']
    censored: Annotated[int, "How many rows were reported as beyond a limit on this side."]
    collapsed: Annotated[int, 'How many rows with exact results "collapse" added to the group.']

    @classmethod
    def of(cls, sign: Sign, value: float, censored: int, collapsed: int) -> "DetectionLimit":
        return cls(value, abs(sign) == 1, SYMBOLS[sign] + number_text(value), censored, collapsed)


@dataclass(frozen=True)
class Scale:
    """What a marker's values are: their unit, ordinal levels and detection limits."""

    unit: Annotated[str | None, "The unit of every threshold."] = None
    levels: Annotated[tuple[Label, ...] | None, "An ordinal marker's labels, lowest first."] = None
    below: Annotated[DetectionLimit | None, "The group below the lower limit."] = None
    above: Annotated[DetectionLimit | None, "The group above the upper limit."] = None

    def display(self, value: float) -> Label:
        """A ranked value as the laboratory would write it: 4.2, "trace", "<0.6"."""
        if self.levels is not None:
            return self.levels[int(value)]
        if math.isinf(value) and (limit := self.below if value < 0 else self.above):
            return limit.label
        return float(value)

    def position(self, threshold: Label, operator: str, *, pointer: str) -> float:
        """A fixed cutoff, as a value to compare ranked values with by the same operator."""
        if self.levels is not None:
            keys = list(map(label_key, self.levels))
            if label_key(threshold) in keys:
                return float(keys.index(label_key(threshold)))
            message = f"{quoted(threshold)} is not one of the levels: {listed(self.levels)}."
            raise InputError("invalid_threshold", Fault(message, pointer))

        sign, value, _ = self._parse(threshold, pointer)
        ties_go_up = operator in (">=", "<")  # a value on the threshold falls with the higher ones
        if sign is Sign.EXACT:
            self._require_outside_groups(value, ties_go_up, threshold, pointer)
            return value
        if ties_go_up == (sign < 0):
            return math.copysign(math.inf, sign)  # the rule puts the group and all else together
        limit_goes_up = sign in (Sign.BELOW, Sign.AT_LEAST)
        self._require_outside_groups(value, limit_goes_up, threshold, pointer)
        limit = self.below if sign < 0 else self.above
        if limit and limit.label == SYMBOLS[sign] + number_text(value):
            return math.copysign(math.inf, sign)
        return value if abs(sign) == 1 else math.nextafter(value, math.copysign(math.inf, sign))

    def spelling(self, threshold: Label, *, pointer: str) -> Label:
        """A fixed cutoff as results show it: its level, a number, or a limit such as "<0.6"."""
        if self.levels is not None:
            return self.display(self.position(threshold, ">=", pointer=pointer))
        sign, value, _ = self._parse(threshold, pointer)
        return self.display(value) if sign is Sign.EXACT else SYMBOLS[sign] + number_text(value)

    def _parse(self, threshold: Label, pointer: str) -> ParsedNumber:
        written = None
        infinity = parse_infinity(str(threshold))
        if infinity and (self.below if infinity < 0 else self.above):
            return ParsedNumber(Sign.EXACT, infinity, "")
        with suppress(AmbiguousNumberError):
            text = str(threshold)
            written = parse_number(text, None if "," in text else ".")
        if written and unit_key(written.suffix) in ("", unit_key(self.unit or "")):
            return written
        message = (
            f'The threshold {quoted(threshold)} is not a number, or a limit such as "<0.6". '
            'An ordinal marker needs "levels".'
        )
        raise InputError("invalid_threshold", Fault(message, pointer))

    def _require_outside_groups(
        self, value: float, ties_go_up: bool, threshold: Label, pointer: str
    ) -> None:
        for limit, side in ((self.below, -1), (self.above, 1)):
            if limit is None or not limit.censored:  # infinite scores lie beyond any threshold
                continue
            splits_edge = value == limit.value and limit.inclusive and ties_go_up == (side < 0)
            if side * value > side * limit.value or splits_edge:
                message = (
                    f'The threshold {quoted(threshold)} lies within the results "{limit.label}", '
                    "so nobody can say on which side of it they fall. Choose one outside that "
                    f'range, or "{limit.label}" itself.'
                )
                raise InputError("threshold_in_censored_range", Fault(message, pointer))
