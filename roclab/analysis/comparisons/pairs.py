"""Which curves are compared, and on which cases. It follows from the layout, never the values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any, NamedTuple

from roclab.analysis.options import refusal
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData, Study
from roclab.limits import Limits
from roclab.memo import remembered
from roclab.stats.curve.influence import independent_units
from roclab.stats.curve.tally import Cases, shared_rows
from roclab.stats.follow_up.censoring import Censoring
from roclab.tables import Label
from roclab.tables.spelling import label_key, listed, name_key, quoted

# Among a design's labels of its curves: those that say who read the test and how,
COMPARED_LABELS = ("modality", "reader")
# and those that say what a positive case is. Curves that differ in these are never compared.
OUTCOME_LABELS = ("horizon", "positive_label")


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
        if self.a.terms is None and self.b.terms is None:
            return None
        for small, large in (self, self[::-1]):
            if large.terms is not None and self.paired and _is_within(small, large):
                return Pair(small, large)
        return None

    @property
    def cross_fitted(self) -> bool:
        """Whether a model on its own rows is compared by the scores of fits that left each out."""
        return (self.a.in_sample or self.b.in_sample) and not self.nesting

    @property
    def size(self) -> int:
        return self.a.summary.analyzed + self.b.summary.analyzed

    def cases(self) -> tuple[Cases, Cases]:
        """The cases that are compared. They are kept while several comparisons ask for them."""
        other, cases = self.a.memo.get(Pair, (None, None))
        if other != self.b.name:
            cases = self.a.cases, self.b.cases
            if self.cross_fitted:
                cases = self.a.cross_fitted or cases[0], self.b.cross_fitted or cases[1]
            cases = self.shared(*cases)
            self.a.memo[Pair] = self.b.name, cases
        return cases  # type: ignore[no-any-return]

    def shared(self, a: Cases, b: Cases) -> tuple[Cases, Cases]:
        """The two curves' cases. If they are paired, only those that are complete for both."""
        if self.paired:
            a, b = on_shared_rows([a, b])
        return a, b

    def is_estimable(self) -> bool:
        return self._fewest_units() > 0

    def is_testable(self) -> bool:
        return self._fewest_units() > 1

    def _fewest_units(self) -> int:
        if self.a.not_estimable or self.b.not_estimable:
            return 0
        a, b = self.cases()
        return min(independent_units(a) + independent_units(b))

    def outline(self, spec: Spec) -> dict[str, Any]:
        """The keys of the pair's entry that belong to no comparison."""
        asked = spec.compare
        assert asked
        design = "paired" if self.paired else "unpaired"
        keys = {"method": asked.method, "measure": asked.measure, "alternative": asked.alternative}
        return keys | {"a": self.a.name, "b": self.b.name, "design": design, "n": 0}


def on_shared_rows(curves: Sequence[Cases]) -> list[Cases]:
    """The cases that are complete for all curves, with censoring estimated from those alone."""
    if all(cases.rows is curves[0].rows and cases.nuisance is None for cases in curves):
        return list(curves)
    rows = shared_rows(*curves)
    complete = [cases.within(rows) for cases in curves]
    follow_ups = [cases.nuisance for cases in curves if isinstance(cases.nuisance, Censoring)]
    if not follow_ups:
        return complete
    shared = follow_ups[0].within(shared_rows(*follow_ups))
    if all(len(own.rows) == len(shared.rows) for own in follow_ups):
        return complete
    usable = rows if shared.at_risk else rows[:0]
    return [shared.weigh(cases.within(usable)) for cases in complete]


def families(curves: Sequence[CurveData]) -> list[list[CurveData]]:
    """The sets of curves that differ in just one respect, such as their marker or their group."""
    members: dict[object, list[CurveData]] = defaultdict(list)
    for varied in ("test", "group", *COMPARED_LABELS):
        for curve in curves:
            place = {"test": (curve.sample, curve.marker), "group": curve.group}
            place |= {key: curve.labels.get(key) for key in (*COMPARED_LABELS, *OUTCOME_LABELS)}
            if place.pop(varied) is not None:
                members[varied, *map(_key, place.values())].append(curve)
    return list(members.values())


def curves_by_test(curves: Iterable[CurveData]) -> list[list[CurveData]]:
    """The curves that a design has made of each marker or model in each group."""
    members: dict[object, list[CurveData]] = defaultdict(list)
    for curve in curves:
        members[curve.sample, curve.marker, _key(curve.group)].append(curve)
    return list(members.values())


@dataclass(frozen=True, kw_only=True)
class OverCurves:
    """A summary over the curves of one marker in one group."""

    name: Annotated[str, "The marker's name, with its sample and group."]
    marker: Annotated[str, "The name of the marker."]
    group: Annotated[Label | None, "Its label in the spec's `group` column."]
    sample: Annotated[str | None, "Its sample's name, with `samples`."]


def name_of_test(curve: CurveData) -> dict[str, Any]:
    """The keys of `OverCurves`, from any of those curves."""
    within = ", ".join(str(part) for part in (curve.sample, curve.group) if part is not None)
    name = f"{curve.marker} ({within})" if within else curve.marker
    return {"name": name, "marker": curve.marker, "group": curve.group, "sample": curve.sample}


@remembered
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


def _key(value: Any) -> object:
    return value if value is None or isinstance(value, tuple) else label_key(value)


def _is_within(small: CurveData, large: CurveData) -> bool:
    """Categories can express any function of their column; a single term only a straight line."""
    few, many = _terms_by_column(small), _terms_by_column(large)
    spanned = all(column in many and (many[column] > 1 or few[column] == 1) for column in few)
    if small.model and large.model:  # a marker's curve is the same on every scale, a model's is not
        scales = {name_key(t.predictor or ""): t.transform for t in large.model.coefficients}
        spanned &= all(
            scales.get(key := name_key(term.predictor or "")) == term.transform or many[key] > 1
            for term in small.model.coefficients
        )
    return spanned and (len(few) < len(many) or few.total() < many.total())


def _terms_by_column(curve: CurveData) -> Counter[str]:
    if not curve.model:
        return Counter(map(name_key, curve.test.columns))
    return Counter(name_key(term.predictor or "") for term in curve.model.coefficients[1:])


def _named(curves: Sequence[CurveData], reference: Label) -> set[CurveData]:
    key = label_key(reference)
    for naming in ("name", "marker", "group", "sample", *COMPARED_LABELS):
        labels = ((curve, getattr(curve, naming, curve.labels.get(naming))) for curve in curves)
        if named := {
            curve for curve, label in labels if label is not None and label_key(label) == key
        }:
            return named
    return {
        c for c in curves if not c.model and name_key(c.test.columns[0]) == name_key(str(reference))
    }
