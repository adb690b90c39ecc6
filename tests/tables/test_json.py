import pandas as pd
import pytest

from roclab.limits import Limits
from tests.tables.reading import labels, refusal, shown, table_of


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        ([1, "1", 1.0, "1.0", 0, " 0"], [1, 1, 1, 1, 0, 0]),
        (["Yes", "yes ", "Yes", "yes.", "no"], ["Yes", "Yes", "Yes", "Yes", "no"]),
        ([True, "TRUE", True, False], [True, True, True, False]),
        (["é", "e\u0301", "é"], ["é", "é", "é"]),
        (["None", "-", "NA", "", None], ["None", "-", None, None, None]),
        ([0, 1, 300, -2], [0, 1, 300, -2]),
        ([3, 7], [3, 7]),
    ],
)
def test_labels_agree_across_types_and_spellings(cells, names):
    assert labels(table_of({"y": cells})) == names


def test_names_are_sorted_whatever_the_order_of_rows():
    cells = ["b", 10, "A", 2, "B", 2.5]
    for ordered in (cells, cells[::-1]):
        assert table_of({"y": ordered}).labels("y", pointer="").names == (2, 2.5, 10, "A", "B")


def test_a_label_is_found_in_any_spelling():
    found = table_of({"y": ["1", "Sick"]}).labels("y", pointer="")
    assert [found.find(label) for label in (1.0, " sick", "well")] == [0, 1, None]


def test_a_label_that_looks_missing_can_be_declared_real():
    assert labels(table_of({"y": ["NA", "EU", "?"]}, real=["NA"], missing=["?"])) == [
        "NA",
        "EU",
        None,
    ]


def test_hundreds_of_labels_stay_apart():
    cells = [f"site {number}" for number in range(600)]
    assert labels(table_of({"y": cells})) == cells


def test_ids_stay_text():
    ids = table_of({"id": ["007", 7, "7 ", 7.0, "a", "A", "", None]}).identifiers("id", pointer="")
    assert ids.names == ("007", "7", "A", "a")
    assert ids.codes.tolist() == [0, 1, 1, 1, 3, 2, -1, -1]


@pytest.mark.parametrize("cell", [[1], {"a": 1}, "\udc00"])
def test_a_label_must_be_a_plain_value(cell):
    assert refusal(labels, table_of({"y": [1, cell]}))[:2] == ("invalid_cell", [2])


def test_rows_may_leave_out_keys_and_vary_their_case():
    assert shown(table_of([{"y": 1}, {"a": 2}, {"A": 3, "y": 0}])) == ["missing", 2, 3]


def test_names_that_differ_only_in_case_can_be_two_columns():
    table = table_of([{"crp": 1, "CRP": 2}])
    assert (shown(table, "crp"), shown(table, "CRP")) == ([1], [2])
    assert refusal(shown, table, "Crp")[0] == "duplicate_column"


def test_an_unknown_column_gets_a_suggestion():
    code, _, message = refusal(shown, table_of({"ferritin": [1]}), "feritin")
    assert (code, 'Did you mean "ferritin"?' in message) == ("unknown_column", True)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        ({"a": [1], "b": [1, 2]}, "unequal_columns"),
        ({"a": 1}, "invalid_data"),
        ([{"a": 1}, ["a"]], "invalid_data"),
        ([{"a": 1}, "a"], "invalid_data"),
        ([], "invalid_data"),
        (5, "invalid_data"),
        ({"a": []}, "empty_table"),
    ],
)
def test_data_of_the_wrong_shape_is_refused(data, code):
    assert refusal(table_of, data)[0] == code


@pytest.mark.parametrize("limits", [Limits(rows=2), Limits(columns=1), Limits(cells=5)])
@pytest.mark.parametrize(
    "source", [{"y": [1] * 3, "a": [1] * 3}, [{"y": 1, "a": 1}] * 3, "y,a\n" + "1,1\n" * 3]
)
def test_limits_hold_in_every_shape(source, limits):
    assert refusal(table_of, source, limits=limits)[0] == "limit_exceeded"


@pytest.mark.parametrize(
    "text",
    [
        '{"a": [1, 2]}',
        '{"a": 1}\r{"a": 2}\r',
        '\ufeff[{"a": 1}, {"a": 2}]',
        '{"a": 1}\r\n\r\n{"a": 2}\r\n',
    ],
)
def test_json_can_be_a_file(text):
    assert shown(table_of(text)) == [1, 2]


def test_a_broken_line_of_json_is_named():
    assert refusal(table_of, '{"a": 1}\n{"a": 2}\n{"a": \n')[:2] == ("malformed_json", [3])
    assert refusal(table_of, '// exported\n{"a": [1]}')[:2] == ("malformed_json", [1])


def test_a_table_has_one_source():
    assert refusal(table_of, {"a": [1]}, dataset="x")[0] == "invalid_spec"
    assert refusal(table_of, None)[0] == "invalid_spec"
    assert refusal(table_of, None, dataset="x")[0] == "unknown_dataset"


def test_labels_that_differ_in_meaning_stay_apart():
    for cells in (["AA", "Aa", "aa", "A/a"], ["1.1", "1.10", "1.2"]):
        found = table_of({"y": cells}).labels("y", pointer="")
        assert [found.names[found.find(cell)] for cell in cells] == cells
    assert labels(table_of({"y": ["Ja", "ja", "JA", "Ja"]})) == ["Ja"] * 4


def test_a_number_finds_its_label_with_or_without_a_trailing_zero():
    both = table_of("y,a\n1.10,1\n1.1,2\n").labels("y", pointer="")
    assert (both.names, both.find(1.1)) == (("1.1", "1.10"), 0)
    assert table_of("y,a\n0.50,1\n").labels("y", pointer="").find(0.5) == 0


def test_labels_may_have_exponents_as_numpy_writes_them():
    assert labels(table_of("y,a\n1.000000e+00,1\n0.000000e+00,2\n2E1,3\n")) == [1, 0, "2E1"]


@pytest.mark.parametrize("index", [None, ["p", "q", "r"]])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
def test_pandas_layouts_are_read(orient, index):
    frame = pd.DataFrame({"y": [1, 0, 1], "a": [0.5, None, 2]}, index)
    table = table_of(frame.to_json(orient=orient))
    assert (labels(table), shown(table)) == ([1, 0, 1], [0.5, "missing", 2])


def test_indexed_columns_are_paired_by_key():
    assert shown(table_of('{"y": {"0": 1, "1": 0}, "a": {"1": 5, "0": 7}}')) == [7, 5]


def test_lists_of_rows_must_be_as_long_as_their_header():
    assert shown(table_of('[["y", "a"], [1, 2]]')) == [2]
    assert refusal(table_of, '[["y", "a"], [1, 2], [3]]')[:2] == ("ragged_row", [2])
