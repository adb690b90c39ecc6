"""Which curves are compared, and on which cases. It follows from the layout, never the values."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from roclab.analysis.options import refusal
from roclab.analysis.study import CurveData, Study
from roclab.limits import Limits
from roclab.stats.curve.tally import Cases, shared_rows
from roclab.tables import Label
from roclab.tables.spelling import label_key, listed, name_key, quoted


class Pair(NamedTuple):
    a: CurveData
    b: CurveData

    @property
    def paired(self) -> bool:
        return self.a.shares_rows_with(self.b)

    @property
    def dependent(self) -> bool:
        """Groups have separate rows, but may still have subjects in common."""
        return self.paired or (self.a.sample == self.b.sample and self.a.cases.clusters is not None)

    @property
    def nesting(self) -> "Pair | None":
        """The smaller and the larger, if one is a model fitted here on the other's predictors."""
        for small, large in (self, self[::-1]):
            if self.paired and large.terms is not None and _is_within(small, large):
                return Pair(small, large)
        return None

    def cases(self) -> tuple[Cases, Cases]:
        if not self.paired:
            return self.a.cases, self.b.cases
        rows = shared_rows(self.a.cases, self.b.cases)
        return self.a.cases.within(rows), self.b.cases.within(rows)


def families(curves: Sequence[CurveData]) -> list[list[CurveData]]:
    """All curves; or with groups, the curves within each group and each marker between groups."""
    members: dict[object, list[CurveData]] = defaultdict(list)
    for curve in curves:
        members[None if curve.group is None else label_key(curve.group)].append(curve)
    for curve in curves:
        if curve.group is not None:
            members[curve.sample, curve.marker, "between groups"].append(curve)
    return list(members.values())


def pairs(study: Study) -> list[Pair]:
    """In the curves' order. With a reference, it is b, and only its pairs are made."""
    compare = study.spec.compare
    if compare is None:
        return []
    order = {curve: place for place, curve in enumerate(study.curves)}
    found = [Pair(*two) for family in families(study.curves) for two in combinations(family, 2)]
    found.sort(key=lambda pair: (order[pair.a], order[pair.b]))
    if compare.reference is None:
        return found
    references = _named(study.curves, compare.reference)
    return [
        Pair(a, b) if b in references else Pair(b, a)
        for a, b in found
        if (a in references) != (b in references)
    ]


def require_comparable(study: Study, limits: Limits) -> None:
    compare = study.spec.compare
    if compare is None:
        return
    if len({curve.group is None for curve in study.curves}) > 1:
        raise refusal("/samples", 'To compare samples, give "group" to all of them or to none.')
    found = pairs(study)
    if not found and compare.reference is not None and len(study.curves) > 1:
        message = (
            f"{quoted(compare.reference)} must name one of several markers, models, groups or "
            f"samples. The curves are {listed([curve.name for curve in study.curves])}."
        )
        raise refusal("/compare/reference", message)
    if not found:
        raise refusal("/compare", "A comparison needs two curves: add a marker, group or sample.")
    limits.require("comparisons", len(found), pointer="/compare")
    for pair in found:
        if (
            compare.method == "venkatraman"
            and not pair.paired
            and any(c.summary.clusters for c in pair)
        ):
            message = 'The unpaired whole-curve test treats rows as independent. Use "bootstrap".'
            raise refusal("/compare/method", message)


def _is_within(small: CurveData, large: CurveData) -> bool:
    """Categories can express any function of their column; a single term only a straight line."""
    few, many = _terms_by_column(small), _terms_by_column(large)
    spanned = all(column in many and (many[column] > 1 or few[column] == 1) for column in few)
    return spanned and (len(few) < len(many) or few.total() < many.total())


def _terms_by_column(curve: CurveData) -> Counter[str]:
    if not curve.model:
        return Counter(map(name_key, curve.columns))
    return Counter(name_key(term.predictor or "") for term in curve.model.coefficients[1:])


def _named(curves: Sequence[CurveData], reference: Label) -> set[CurveData]:
    key = label_key(reference)
    for naming in ("name", "marker", "group", "sample"):
        labels = ((curve, getattr(curve, naming)) for curve in curves)
        if named := {
            curve for curve, label in labels if label is not None and label_key(label) == key
        }:
            return named
    return {c for c in curves if not c.model and name_key(c.columns[0]) == name_key(str(reference))}
