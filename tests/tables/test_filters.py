"""`where` keeps the rows that meet every condition, and counts the others."""

import pytest

from tests.tables.reading import labels, refusal, set_aside, shown, table_of

ROWS = """a,age,site,born
1,17,North,2008-01-01
2,18,south ,2007-01-01
3,>89,NA,1930-06-30 23:59
4,,,
"""


def kept(*where, rows=ROWS):
    return shown(table_of(rows, where=list(where)))


@pytest.mark.parametrize(
    ("condition", "values"),
    [
        ({"column": "age", "min": 18}, [2, 3]),
        ({"column": "age", "min": 17, "max": 18}, [1, 2]),
        ({"column": "age", "max": 89}, [1, 2]),
        ({"column": "site", "in": ["north", "South"]}, [1, 2]),
        ({"column": "site", "in": ["NA"]}, [3]),
        ({"column": "site", "not_in": ["north"]}, [2, 3, 4]),
        ({"column": "site", "not_in": ["north", ""]}, [2]),
        ({"column": "born", "min": "2007-01-01"}, [1, 2]),
        ({"column": "born", "max": "1930-06-30"}, [3]),
    ],
)
def test_each_kind_of_condition(condition, values):
    assert kept(condition) == values


def test_rows_are_counted_under_the_first_condition_that_they_fail():
    where = [{"column": "age", "min": 18}, {"column": "site", "not_in": ["south", "nroth"]}]
    table = table_of(ROWS, where=where)
    assert set_aside(table) == {
        ("filtered_out", "age"): 1,
        ("missing_filter_value", "age"): 1,
        ("filtered_out", "site"): 1,
    }
    assert (table.row_number(0, "a"), table.unmatched_labels) == (4, (("site", "nroth"),))


def test_a_row_that_is_left_out_cannot_refuse_the_file():
    assert kept({"column": "age", "min": 18}, rows="a,age\n1..5,5\n2,40\n") == [2]


@pytest.mark.parametrize(
    ("condition", "code", "rows"),
    [
        ({"column": "age", "max": 90}, "uncertain_order", [4]),
        ({"column": "site", "min": 1}, "invalid_value", [2, 3]),
        ({"column": "site", "in": ["east"]}, "empty_table", [None]),
        ({"column": "born", "min": "18"}, "invalid_spec", [None]),
        ({"column": "born", "min": 1, "max": "2020-01-01"}, "invalid_spec", [None]),
        ({"column": "age"}, "invalid_spec", [None]),
        ({"column": "aeg", "min": 1}, "unknown_column", [None]),
    ],
)
def test_a_condition_that_cannot_be_decided_is_refused(condition, code, rows):
    assert refusal(kept, condition)[:2] == (code, rows)


def test_conditions_act_on_either_table_before_repeats_are_chosen():
    table = table_of(
        "id,test,result,fluid\n1,a,9,urine\n1,a,4,serum\n2,a,8,urine\n2,b,1,serum\n3,a,5,serum\n",
        parts={"outcomes": "id,y,age\n1,ill,50\n2,well,60\n3,?,9\n"},
        long={
            "subject": "id",
            "test": "test",
            "value": "result",
            "repeats": "first",
            "outcomes": {},
        },
        where=[{"column": "fluid", "in": ["serum"]}, {"column": "age", "min": 18}],
    )
    assert (shown(table), labels(table)) == ([4, "filtered_out"], ["ill", "well"])
    assert set_aside(table) == {
        ("filtered_out", "fluid"): 2,
        ("filtered_out", "age"): 1,
        ("subject_filtered_out", None): 1,
    }


def test_a_condition_takes_a_markers_keys_for_reading_numbers():
    rows, condition = "a,crp\n1,2 mg/dL\n2,9 mg/L\n", {"column": "crp", "min": 10}
    code, _, message = refusal(kept, condition, rows=rows)
    assert (code, '"read_as"' in message) == ("mixed_units", True)
    rules = {"unit": "mg/L", "conversions": {"mg/dL": 10}}
    assert kept(condition | {"read_as": rules}, rows=rows) == [1]
