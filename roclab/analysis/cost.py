"""What a study will cost, estimated from its spec and the shape of its tables before any work.

The rates were measured on one core of an x86-64 server, and `python -m benchmarks.large_specs`
compares them with what requests really take. An estimate depends on the request alone, so a
request that is accepted once is always accepted. The work that a job does in pieces is counted in
`budget.py`.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from math import comb
from typing import NamedTuple

import orjson

from roclab.analysis.spec import Marker, Model, Sample, Spec
from roclab.errors import InputError
from roclab.limits import Limits
from roclab.tables import Label, Table
from roclab.tables.spelling import label_key

MOST_TIES = 1000  # the tied thresholds that a cutoff lists
MOST_TERMS = 200
NUMBER_BYTES = 20
CASE_BYTES = 60  # the memory for one case of one curve
RESULT_GROWTH = 6  # the memory for a result, over its size as JSON


class Rate(NamedTuple):
    """What one item costs."""

    preparing: float = 0  # microseconds
    computing: float = 0  # microseconds
    size: float = 0  # bytes in the result, apart from names and labels


CURVE = Rate(500, 100, 2500)
CASE = Rate(0.025, 0.04)
CUTOFF = Rate(40, 100, 1100)
CUTOFF_CASE = Rate(0, 0.0015)
CLUSTERED_CUTOFF = Rate(0, 200)
CLUSTERED_CUTOFF_CASE = Rate(0, 0.08)
INTERVAL = Rate(40, 30, 450)
POST_TEST = Rate(0, 8, 125)
READ_OFF = Rate(0, 11, 60)
POINT = Rate(0, 0.1, 58)
SMOOTH, CALIBRATION, EXTRA_CASE = Rate(0, 50, 5800), Rate(0, 500, 1800), Rate(0, 0.1)
TERM, TERM_CASE, TERM_PAIR_CASE = Rate(300, 0, 320), Rate(0.1), Rate(0.0008)
BAND, RESAMPLED_CUTOFF, RESAMPLED_READ_OFF = (
    Rate(0, 1000, 12_000),
    Rate(0, 300, 900),
    Rate(0, 30, 90),
)
POSSIBLE_PAIR, COMPARISON, MCNEMAR = Rate(3, 3), Rate(10, 100, 900), Rate(0, 30, 700)


@dataclass
class Cost:
    """An estimate that errs on the high side, most of all for data with few distinct values."""

    preparing_seconds: float = 0  # to select the cases and fit the models
    computing_seconds: float = 0  # to compute the figures that need no resampling
    figure_bytes: float = 0  # the result as JSON, apart from its lists of thresholds and points
    list_bytes: float = 0
    case_bytes: float = 0  # the memory for the curves' cases

    @property
    def seconds(self) -> float:
        return self.preparing_seconds + self.computing_seconds

    @property
    def result_bytes(self) -> float:
        return self.figure_bytes + self.list_bytes

    @property
    def memory_bytes(self) -> float:
        return self.case_bytes + RESULT_GROWTH * self.result_bytes

    def add(self, count: float, rate: Rate, text_bytes: float = 0) -> None:
        self.preparing_seconds += count * rate.preparing / 1e6
        self.computing_seconds += count * rate.computing / 1e6
        size = count * (rate.size + text_bytes)
        if rate is POINT:
            self.list_bytes += size
        else:
            self.figure_bytes += size

    def require_within(self, limits: Limits) -> None:
        """Refuse a study that is too large for a job too."""
        advice = "Ask for fewer curves, cutoffs, pre-test probabilities, comparisons or points"
        limits.require("result_bytes", self.result_bytes, advice=advice, pointer="")
        limits.require("step_seconds", self.computing_seconds, advice=advice, pointer="")


def estimate(spec: Spec, tables: Sequence[Table], limits: Limits) -> Cost:
    """Estimate a study's cost. This reads no column but those of groups and predictors."""
    cost, shapes, points, longest_name = Cost(), [], 0.0, 0
    own_rules = Counter(label_key(rule.marker) for rule in spec.cutoffs if rule.marker is not None)
    curves = cells = 0
    for (pointer, sample), table in zip(spec.sources(), tables, strict=True):
        tests, rows = sample.tests, table.row_count
        curves, cells = curves + len(tests), cells + rows * len(tests)
        limits.require("curves", curves, pointer=f"{pointer}/markers")
        limits.require("cells", cells, pointer=f"{pointer}/markers")
        labels = _labels(table, sample.group) if sample.group is not None else ()
        # More groups than this are refused by name when the cases are selected.
        groups = max(min(len(labels), limits.curves // len(tests)), 1)
        shapes.append((len(tests), groups))
        within = _longest(labels) + _longest([sample.name or ""])
        categories = cache(partial(_categories, table, sample))
        for test in tests:
            names = {test.name, test.column if isinstance(test, Marker) else None} - {None}
            shape = _Curves(groups, rows, within + _longest([test.name or next(iter(names)) or ""]))
            rules = len(spec.cutoffs) - own_rules.total()
            rules += sum(own_rules[key] for key in {label_key(name or "") for name in names})
            _add_curves(cost, spec, sample, test, shape, rules + 2 * bool(spec.grey_zone))
            if isinstance(test, Model):
                _add_models(cost, shape, [categories(column) for column in test.predictors])
            longest_name = max(longest_name, shape.name_bytes)
            if spec.points != "none":
                points += rows if spec.points == "all" else min(rows, groups * spec.points)
    # More points than this are refused by name once the distinct values are known.
    cost.add(min(points, limits.points), POINT, 2 * NUMBER_BYTES * spec.precision_recall)
    if spec.compare:
        _add_comparisons(cost, spec, shapes, longest_name, limits)
    return cost


class _Curves(NamedTuple):
    """The curves of one marker or model: one for each group."""

    groups: int
    rows: int  # in all groups together
    name_bytes: int


def _add_curves(
    cost: Cost, spec: Spec, sample: Sample, test: Marker | Model, curves: _Curves, rules: int
) -> None:
    groups, rows, name_bytes = curves
    label_bytes = 0
    if isinstance(test, Marker):
        label_bytes = _longest(test.levels or ())
        cost.add(groups * len(test.levels or ()), POINT, 2 * label_bytes)
    parts = 2 if sample.split else 1
    cost.add(groups, CURVE, 8 * name_bytes + 50 * label_bytes)  # warnings repeat the name
    cost.add(rows, CASE)
    cost.case_bytes += rows * CASE_BYTES

    intervals = 51 if test.intervals == "each" else len(test.intervals or ())
    intervals += bool(intervals) + 3 * bool(spec.grey_zone)
    cost.add(groups * rules * parts, CUTOFF, name_bytes + 2 * label_bytes)
    cost.add(groups * intervals, INTERVAL, 2 * label_bytes)
    cost.add(groups * (2 * rules + intervals) * len(spec.pre_test), POST_TEST)
    cost.add(rows * rules, CUTOFF_CASE)
    if sample.cluster is not None:
        cost.add(groups * (rules * parts + intervals), CLUSTERED_CUTOFF)
        cost.add(rows * (rules + intervals + 2), CLUSTERED_CUTOFF_CASE)
    may_tie = min(sum(rule.method in ("youden", "cost") for rule in spec.cutoffs), rules)
    cost.list_bytes += may_tie * min(rows / 2, groups * MOST_TIES) * (label_bytes or NUMBER_BYTES)

    read_offs = groups * (len(spec.sensitivity_at) + len(spec.specificity_at))
    calibrated = isinstance(test, Model) or test.probability
    cost.add(read_offs, READ_OFF)
    cost.add(groups * spec.smooth, SMOOTH)
    cost.add(groups * calibrated, CALIBRATION)
    cost.add(rows * (spec.smooth + calibrated + spec.precision_recall), EXTRA_CASE)
    if spec.bootstrap:
        cost.add(groups, BAND)
        cost.add(groups * rules, RESAMPLED_CUTOFF)
        cost.add(read_offs, RESAMPLED_READ_OFF)


def _add_models(cost: Cost, curves: _Curves, predictors: Sequence[Sequence[Label]]) -> None:
    """`predictors` has each predictor's categories, which are none if it is a number."""
    terms = 1 + min(sum(max(len(categories) - 1, 1) for categories in predictors), MOST_TERMS)
    cost.add(curves.groups * terms, TERM, 3 * max(map(_longest, predictors)))
    cost.add(curves.rows * terms, TERM_CASE)
    cost.add(curves.rows * terms**2, TERM_PAIR_CASE)
    cost.case_bytes += curves.rows * terms * 40


def _add_comparisons(
    cost: Cost, spec: Spec, shapes: Sequence[tuple[int, int]], name_bytes: int, limits: Limits
) -> None:
    """`shapes` has the number of tests and of groups in each sample."""
    assert spec.compare
    most_tests, most_groups = map(max, zip(*shapes, strict=True))
    pairs = most_groups * comb(sum(tests for tests, _ in shapes), 2)
    pairs += sum(tests * comb(groups, 2) for tests, groups in shapes)
    cost.add(pairs, POSSIBLE_PAIR)
    if spec.compare.reference is not None:
        curves = sum(tests * groups for tests, groups in shapes)
        pairs = min(pairs, curves * (max(most_tests, len(shapes)) if spec.samples else 1))
    pairs = min(pairs, limits.comparisons)  # more are refused by name
    is_split = any(sample.split for _, sample in spec.sources())
    settled = Counter(rule.marker for rule in spec.cutoffs if is_split or rule.method == "fixed")
    rules = settled.pop(None, 0) + max(settled.values(), default=0)
    cost.add(pairs, COMPARISON, 4 * name_bytes)
    cost.add(pairs * rules, MCNEMAR, 2 * name_bytes)


def _categories(table: Table, sample: Sample, column: str) -> Sequence[Label]:
    """The categories of a predictor, or none if it is read as a number."""
    marker = next((marker for marker in sample.markers if marker.column == column), None)
    if marker and (marker.levels or marker.recode):
        return marker.levels or ()
    if not any(column in (*model.categorical, *(model.reference or ())) for model in sample.models):
        with suppress(InputError):
            if table.is_numeric(column, pointer=""):
                return ()
    return _labels(table, column)


def _labels(table: Table, column: str) -> Sequence[Label]:
    try:
        return table.labels(column, pointer="").names
    except InputError:
        return ()  # the fault is reported with the others, when the cases are selected


def _longest(labels: Sequence[Label]) -> int:
    """The bytes that the longest of the first thousand labels takes in JSON."""
    return max((len(orjson.dumps(str(label))) for label in labels[:1000]), default=0)
