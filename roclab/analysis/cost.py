"""What a study will cost, estimated from its spec and the shape of its tables before any work.

Each part adds its own charges, and `python -m benchmarks.large_specs` compares the sum with what
requests really take. An estimate depends on the request alone, so a request that is accepted once
is always accepted. The work that a job does in pieces is counted in `budget.py`.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import comb

import orjson

from roclab.analysis.cohort.groups import read_groups
from roclab.analysis.models.fitting import MOST_TERMS
from roclab.analysis.rates import CurveShape, Rate
from roclab.analysis.registry import COMPARISONS, MEASURES, designs_of, with_hook
from roclab.analysis.spec import Marker, Model, Sample, Spec
from roclab.errors import InputError
from roclab.limits import Limits
from roclab.tables import Label, Table

CASE_BYTES = 60  # the memory for one case of one curve
RESULT_GROWTH = 6  # the memory for a result, over its size as JSON

CURVE, CASE, LEVEL = Rate(500, 200, 2700), Rate(0.025, 0.04), Rate(0, 0.1, 58, "listed")
TERM, TERM_CASE, TERM_PAIR_CASE = Rate(300, 300, 320), Rate(0.1, 0.2), Rate(0.0008, 0.002)
POSSIBLE_PAIR, PAIR = Rate(6, 3), Rate(40, 150, 900)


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
        if rate.kind == "figure":
            self.figure_bytes += size
        else:
            self.list_bytes += size

    def require_within(self, limits: Limits) -> None:
        """Refuse a study that is too large for a job too."""
        advice = "Ask for fewer curves, cutoffs, pre-test probabilities, comparisons or points"
        limits.require("result_bytes", self.result_bytes, advice=advice, pointer="")
        limits.require("step_seconds", self.computing_seconds, advice=advice, pointer="")


def estimate(spec: Spec, tables: Sequence[Table], limits: Limits) -> Cost:
    """Estimate a study's cost. This reads no column but those of groups and predictors."""
    cost, shapes, longest_name = Cost(), [], 0
    points: dict[Rate, float] = defaultdict(float)
    curves = cells = 0
    for (pointer, sample), table in zip(spec.sources(), tables, strict=True):
        tests, rows = sample.tests, table.row_count
        curves, cells = curves + len(tests), cells + rows * len(tests)
        limits.require("curves", curves, pointer=f"{pointer}/markers")
        limits.require("cells", cells, pointer=f"{pointer}/markers")
        labels: Sequence[Label] = ()
        if sample.group_columns:
            with suppress(InputError):  # reported with the others, when the cases are selected
                labels = read_groups(table, sample, pointer, limits).names
        # More groups than this are refused by name when the cases are selected.
        groups = max(min(len(labels), limits.curves // max(len(tests), 1)), 1)
        for design in designs_of(sample, spec, pointer):
            more_curves, more_rows = design.copies(sample, spec, table)
            groups, rows = groups * more_curves, rows * more_rows
            for charge in design.cost(sample, spec, table):
                cost.add(*charge)
        shapes.append((len(tests), groups))
        within = _longest(labels) + _longest([sample.name or ""])
        categories = {c: _categories(table, sample, c) for m in sample.models for c in m.predictors}
        for test in tests:
            levels = (test.levels if isinstance(test, Marker) else None) or ()
            name_bytes = within + _longest(test.names[:1])
            shape = CurveShape(sample, test, groups, rows, name_bytes, _longest(levels))
            cost.add(groups, CURVE, 8 * name_bytes + 50 * shape.label_bytes)
            cost.add(groups * len(levels), LEVEL, 2 * shape.label_bytes)
            cost.add(rows, CASE)
            cost.case_bytes += rows * CASE_BYTES
            if isinstance(test, Model):
                predictors = [categories[column] for column in test.predictors]
                terms = sum(max(len(categories) - 1, 1) for categories in predictors)
                shape = shape._replace(terms=1 + min(terms, MOST_TERMS))
                _add_models(cost, shape, predictors)
            for charge in (
                charge
                for measure in with_hook(MEASURES, "cost")
                for charge in measure.cost(shape, spec)
            ):
                if charge.rate.kind == "point":
                    points[charge.rate] += charge.amount
                else:
                    cost.add(*charge)
            longest_name = max(longest_name, name_bytes)
    for rate, count in points.items():
        # More points than this are refused by name once the distinct values are known.
        cost.add(min(count, limits.points), rate)
    if spec.compare:
        _add_comparisons(cost, spec, shapes, longest_name, limits)
    return cost


def _add_models(cost: Cost, curves: CurveShape, predictors: Sequence[Sequence[Label]]) -> None:
    """`predictors` has each predictor's categories, which are none if it is a number."""
    terms = curves.terms
    cost.add(curves.curves * terms, TERM, 3 * max(map(_longest, predictors)))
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
    cost.add(pairs, PAIR, 4 * name_bytes)
    for comparison in COMPARISONS:
        for count, rate, names in comparison.cost(spec):
            cost.add(pairs * count, rate, names * name_bytes)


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
