"""The terms in which parts say what they cost, before any case is selected."""

from typing import Literal, NamedTuple

from roclab.analysis.spec import Marker, Model, Sample


class Rate(NamedTuple):
    """What one item costs, as measured on one core of an x86-64 server."""

    preparing: float = 0  # microseconds
    computing: float = 0  # microseconds
    size: float = 0  # bytes in the result, apart from names and labels
    kind: Literal["figure", "listed", "point"] = "figure"  # a report shows only figures one by one


class Charge(NamedTuple):
    amount: float
    rate: Rate
    text_bytes: float = 0  # of the names and labels in each item


class CurveShape(NamedTuple):
    """The curves of one marker or model."""

    sample: Sample
    test: Marker | Model
    curves: int  # one for each group
    rows: int  # in all of them together
    name_bytes: int
    label_bytes: int  # of its longest ordinal level
    terms: int = 0  # of a model, with the intercept

    @property
    def is_probability(self) -> bool:
        return isinstance(self.test, Model) or self.test.probability

    @property
    def passes(self) -> int:
        """How often its figures are computed: again in a derivation part, or cross-fitted."""
        return 2 if self.sample.split or isinstance(self.test, Model) else 1


PER_CASE = Rate(0, 0.1)  # one more pass over the cases
