import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roclab.errors import InputError
from tests.tables.reading import marker, read, refusal, scale_of, table_of

OPERATORS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
COMPARISONS = {**OPERATORS, "": operator.eq}
GRID = np.arange(-1, 7.1, 0.25)
results = st.tuples(st.sampled_from(["", "", "", *OPERATORS]), st.integers(1, 5))


def possible(result):
    """Every true value, on a fine grid, that a written result allows."""
    return GRID[COMPARISONS[result[0]](GRID, result[1])]


def ranked(written, **reading):
    table = table_of({"a": [f"{sign}{value}" for sign, value in written]})
    return marker(table, **reading).rank(slice(None))


def test_a_limit_ranks_just_beyond_the_same_exact_value():
    values, scale = ranked([("<", 1), ("", 1), ("", 5), (">", 5), ("<", 1)])
    assert values.tolist() == [-np.inf, 1, 5, np.inf, -np.inf]
    assert (scale.below.censored, scale.above.censored) == (2, 1)


@pytest.mark.parametrize(
    ("cells", "rows", "collapsed"),
    [
        ([9, 2, "<5", 5], [3, 2], [9, "<5", "<5", 5]),
        (["<0.3", "<0.6", 1], [2, 1], ["<0.6", "<0.6", 1]),
        (["≤5", 5, "<5", 6], [1, 2, 3], ["<=5", "<=5", "<=5", 6]),
        ([">60", 60, 75, ">90"], [1, 3, 4], [">60", 60, ">60", ">60"]),
    ],
)
def test_an_uncertain_order_is_refused_or_collapsed(cells, rows, collapsed):
    code, named, message = refusal(read, cells)
    assert (code, named) == ("uncertain_order", rows)
    assert '"censored": "collapse"' in message
    assert read(cells, censored="collapse") == collapsed


def test_limits_that_overlap_from_both_sides_cannot_be_collapsed():
    assert refusal(read, ["<5", ">3"], censored="collapse")[0] == "uncertain_order"


def test_only_the_rows_of_one_curve_need_a_certain_order():
    results = marker(table_of({"a": ["<5", 7, 2, "<1"]}))
    assert results.rank(np.array([0, 1]))[1].below.label == "<5"
    assert results.rank(np.array([2, 3]))[1].below.label == "<1"
    assert refusal(results.rank, np.array([0, 2]))[1] == [1, 3]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(results, min_size=1, max_size=5))
def test_results_are_ranked_exactly_when_their_order_is_certain(written):
    def is_below(first, second):
        return possible(first).max() < possible(second).min()

    pairs = [(i, j) for i in range(len(written)) for j in range(i) if written[i] != written[j]]
    if all(is_below(written[i], written[j]) or is_below(written[j], written[i]) for i, j in pairs):
        values = ranked(written)[0]
        assert all((values[i] < values[j]) == is_below(written[i], written[j]) for i, j in pairs)
        assert all(values[i] != values[j] for i, j in pairs)
    else:
        assert refusal(ranked, written)[0] == "uncertain_order"


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.lists(results, min_size=1, max_size=3), st.integers(0, 6), st.sampled_from([*OPERATORS]))
def test_a_fixed_cutoff_is_refused_exactly_when_it_splits_a_group(written, threshold, rule):
    try:
        values, scale = ranked(written)
    except InputError:
        return
    verdicts = [set(OPERATORS[rule](possible(result), threshold)) for result in written]
    if all(len(verdict) == 1 for verdict in verdicts):
        position = scale.position(threshold, rule, pointer="")
        assert [{verdict} for verdict in OPERATORS[rule](values, position)] == verdicts
    else:
        code = refusal(scale.position, threshold, rule, pointer="")[0]
        assert code == "threshold_in_censored_range"


@pytest.mark.parametrize(
    ("threshold", "rule", "positives"),
    [
        (">5", ">=", [0, 0, 0, 1]),
        ("<1", ">", [0, 1, 1, 1]),
        ("< 1.0", "<=", [1, 0, 0, 0]),
        ("<1", ">=", [1, 1, 1, 1]),
        ("<5", "<=", [1, 1, 0, 0]),
        ("5", ">=", [0, 0, 1, 1]),
    ],
)
def test_a_cutoff_can_be_written_as_a_limit(threshold, rule, positives):
    values, scale = ranked([("<", 1), ("", 1), ("", 5), (">", 5)])
    position = scale.position(threshold, rule, pointer="")
    assert OPERATORS[rule](values, position).tolist() == positives


def test_an_ordinal_cutoff_is_one_of_the_levels():
    scale = scale_of(table_of({"a": ["neg"]}), levels=["neg", "trace"])
    assert scale.position("Trace", ">=", pointer="") == 1
    assert refusal(scale.position, 1, ">=", pointer="")[0] == "invalid_threshold"


@pytest.mark.parametrize("threshold", ["high", True, "1,000", "5 mg/dL"])
def test_a_numeric_cutoff_is_a_number(threshold):
    scale = scale_of(table_of({"a": [1]}), unit="mg/L")
    assert refusal(scale.position, threshold, ">=", pointer="")[0] == "invalid_threshold"
