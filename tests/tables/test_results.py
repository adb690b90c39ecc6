import math
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tables.reading import marker, read, refusal, scale_of, shown, table_of


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("12.5", 12.5),
        (" 12.5\t", 12.5),
        ("12,5", 12.5),
        (",5", 0.5),
        ("0,125", 0.125),
        ("1.250", 1.25),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("12,34,567", 1234567),
        ("1.234.567", 1234567),
        ("−3.5", -3.5),
        ("+3", 3),
        ("1.5E-03", 0.0015),
        ("1,5e3", 1500),
        ("2.5 x 10^5", 250000),
        ("2.5×10⁵", 250000),
        ("１２．５", 12.5),
        ("=4", 4),
        ('="4"', 4),
        ("<0.01", "<0.01"),
        ("&lt; 0,01", "<0.01"),
        ("> 1000.00", ">1000"),
        ("≤5", "<=5"),
        (">=90", ">=90"),
        ("＜5", "<5"),
        ("Less than 5", "<5"),
        ("<-3", "<-3"),
    ],
)
def test_numbers_are_read_as_they_are_written(text, value):
    assert read([text]) == [value]


@pytest.mark.parametrize(
    "cell",
    [
        *("1o", "1.2.3", "1-2", "1:40", "2+", "12 X", "3 h", "ND", "negative", "<LOD", "<", "1 2"),
        *("info", "1e999", "0x10", "1_000", "10³", "5\0", "2024-01-01", "e", "~5"),
        *(True, False),
    ],
)
def test_other_cells_are_refused_by_row(cell):
    assert refusal(read, [1.5, 2, cell, 3])[:2] == ("invalid_value", [3])


@pytest.mark.parametrize("cell", [[1], {"value": 1}, "\ud800", 10**400])
def test_cells_that_are_no_values_are_refused_by_row(cell):
    assert refusal(read, [1.5, cell, "<1"])[:2] == ("invalid_cell", [2])


def test_booleans_are_refused_among_zeros_and_ones():
    assert refusal(read, [0, 1, 1, True])[:2] == ("invalid_value", [4])


def test_a_huge_integer_is_rounded_to_the_nearest_double():
    assert read([2**64 + 1, str(2**70 + 1), None]) == [2.0**64, 2.0**70, "missing"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.decimals(-900, 900, places=25), min_size=1), st.sampled_from(".,"))
def test_decimal_text_becomes_the_nearest_double(numbers, mark):
    numbers = [number for number in numbers if number > -99] or [Decimal("0.1")]
    texts = [f"{number:f}".replace(".", mark) for number in numbers]
    expected = list(map(float, numbers))
    assert read(texts) == expected
    assert read([f"={text}" for text in texts]) == expected  # the cell-by-cell path


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,250", "2.5"], [1250, 2.5]),
        (["1,250", "2,5"], [1.25, 2.5]),
        (["1.250", "2,5"], [1250, 2.5]),
        (["1.250", "<0,5"], [1250, "<0.5"]),
        (["1.250", "1.000.000"], [1250, 1e6]),
        (["1.5", "2,5"], [1.5, 2.5]),
    ],
)
def test_a_columns_other_cells_settle_its_decimal_mark(cells, values):
    assert read(cells) == values


@pytest.mark.parametrize("cells", [["3", "1,000"], [2.5, ">1,000"], ["2.5", "1.250", "3,5"]])
def test_an_ambiguous_number_names_the_setting(cells):
    code, rows, message = refusal(read, cells)
    assert (code, rows) == ("ambiguous_number", [2])
    assert '"decimal"' in message


@pytest.mark.parametrize(("mark", "value"), [(".", 1000), (",", 1)])
def test_the_stated_decimal_mark_settles_it(mark, value):
    assert shown(table_of({"a": ["3", "1,000"]}, decimal=mark)) == [3, value]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        *((cell, "missing") for cell in (None, "", " ", "NA", "n/a", "NaN", "NULL", "-", ".")),
        *((cell, "missing") for cell in ("#N/A", "None", "n.a.", "\\N", "?", math.nan)),
        ("QNS", "qns"),
        ("Quantity not sufficient", "qns"),
        ("Insufficient sample", "qns"),
        ("Haemolysed", "hemolyzed"),
        ("*Specimen grossly hemolyzed*", "hemolyzed"),
        ("clotted", "clotted"),
        ("TNP", "not_performed"),
        ("Test not performed", "not_performed"),
        ("Cancelled", "canceled"),
        ("#DIV/0!", "formula_error"),
    ],
)
def test_usual_spellings_of_no_result_keep_their_reason(cell, reason):
    assert read([1, cell]) == [1, reason]


def test_the_caller_can_declare_more_missing_values():
    cells = [1, "ND", -1, "-1.0", "QNS"]
    assert read(cells, missing=["nd", -1]) == [1, *["declared_missing"] * 3, "qns"]
    assert shown(table_of({"a": [1, "ND"]}, missing=["ND"])) == [1, "declared_missing"]


def test_recode_gives_words_a_value():
    assert read([2, "Not Detected"], recode={"not detected": "<0.125"}) == [2, "<0.125"]
    assert read([0, 2, "QNS", "0.0"], recode={"0": "<1"}) == ["<1", 2, "qns", "<1"]


@pytest.mark.parametrize(
    "nines", [9999999, "9999999.0", 999999, 99999, 9999, 999, -999, -99, 999.9]
)
def test_a_placeholder_is_refused_until_declared(nines):
    cells = [4, nines, 12]
    assert refusal(read, cells)[:2] == ("placeholder_value", [2])
    assert read(cells, missing=[float(nines)]) == [4, "declared_missing", 12]
    assert read(cells, real=[float(nines)]) == [4, float(nines), 12]


@pytest.mark.parametrize(
    "cells", [[99, 3], [999, 640], [9999, 15000], [999999, 999998], [-99, -60], [4, ">999"]]
)
def test_nines_among_their_like_are_results(cells):
    assert read(cells) == cells


def test_the_longest_placeholder_is_refused_among_large_results_too():
    assert refusal(read, [2.5e7, 9999999, 8e6])[:2] == ("placeholder_value", [2])


def test_levels_are_matched_whatever_their_spelling():
    levels = ["-", "Trace", "1+", 2, "1:40"]
    cells = ["-", " TRACE", "1 +", "2.0", "1 : 40", "QNS", None]
    assert read(cells, levels=levels) == [*levels, "qns", "missing"]
    assert marker(table_of({"a": cells}), levels=levels).values[:5].tolist() == [0, 1, 2, 3, 4]


def test_a_label_outside_the_levels_is_refused():
    assert refusal(read, ["low", "medium"], levels=["low", "high"])[:2] == ("invalid_value", [2])


def test_a_level_cannot_be_listed_twice():
    assert refusal(read, ["low"], levels=["low", "LOW"])[0] == "invalid_spec"


@pytest.mark.parametrize("grade", ["-", "(-)", "None"])
def test_a_lowest_grade_that_was_not_listed_is_not_taken_for_no_result(grade):
    cells, levels = ["1+", grade], ["negative", "1+"]
    assert refusal(read, cells, levels=levels)[:2] == ("invalid_value", [2])
    assert read(cells, levels=levels, recode={grade: "negative"}) == ["1+", "negative"]
    assert read(cells, levels=levels, missing=[grade]) == ["1+", "declared_missing"]


@pytest.mark.parametrize(
    "data",
    [
        {"a": ["5 mg/L", "<2mg/l", "7 mg/L"]},
        {"a": [5, "<2", 7], "a_unit": ["mg/L", None, "mg/L"]},
        {"a (mg/L)": [5, "<2", 7]},
    ],
)
def test_the_unit_is_carried_into_the_scale(data):
    assert shown(table_of(data)) == [5, "<2", 7]
    assert scale_of(table_of(data)).unit == "mg/L"


def test_a_hospital_unit_is_not_a_unit_of_measure():
    assert scale_of(table_of({"a": [1, 2, 3], "unit": ["ICU", "ER", "ICU"]})).unit is None


@pytest.mark.parametrize(
    "data",
    [
        {"a": ["0.7 mg/L", "0.07 mg/dL", "3 mg/L"]},
        {"a": [0.7, 0.07, 3], "Units": ["mg/L", "mg/dL", "mg/L"]},
        {"a": [0.7, "0.07 mg/dL", 3]},
    ],
)
def test_mixed_units_need_a_conversion_which_keeps_ties(data):
    assert 0.07 * 10 != 0.7
    assert refusal(shown, table_of(data))[:2] == ("mixed_units", [2])
    assert shown(table_of(data), unit="mg/L", conversions={"MG/DL": 10}) == [0.7, 0.7, 3]


def test_a_result_without_a_unit_is_not_guessed_among_converted_ones():
    table = table_of({"a": [1, 2, 3], "unit": ["mg/L", "mg/dL", ""]})
    assert refusal(shown, table, unit="mg/L", conversions={"mg/dL": 10})[1] == [3]


def test_counts_are_whole_numbers_from_zero():
    assert table_of({"n": [0, "3", 2.0]}).counts("n", pointer="").tolist() == [0, 3, 2]
    table = table_of({"n": [1, -1, 1.5, None, "<5", "x", True, 1e300]})
    assert refusal(table.counts, "n", pointer="")[:2] == ("invalid_count", [2, 3, 4, 5, 6, 7, 8])


def test_a_few_typing_errors_leave_a_column_numeric():
    table = table_of({"a": [1, "2", "3o", None], "b": ["x", "y", 1, None]})
    assert table.is_numeric("a", pointer="")
    assert not table.is_numeric("b", pointer="")


@pytest.mark.parametrize("cell", ["40 H", "40H", "40 (L)", "40 HH", "40*", "40 ↑", "40 High"])
def test_a_flag_for_the_normal_range_is_not_part_of_the_result(cell):
    assert read([3, cell]) == [3, 40]


def test_a_flag_may_follow_a_sign_and_a_unit():
    assert read(["3 mg/L", ">40 mg/L H"]) == [3, ">40"]


def test_litres_among_millilitres_are_not_taken_for_a_flag():
    assert refusal(read, ["500 mL", "3 L"], unit="mL")[:2] == ("mixed_units", [2])


def test_infinite_scores_are_ranked_beyond_all_others():
    cells = [1e308, "inf", "-Inf", math.inf, "−∞"]
    assert read(cells) == [1e308, "Infinity", "-Infinity", "Infinity", "-Infinity"]
    scale = scale_of(table_of({"a": [1, "inf"]}))
    assert [scale.position(cutoff, ">=", pointer="") for cutoff in (5, "Infinity")] == [5, math.inf]
    assert read([1, "Inf", math.inf], missing=["inf"]) == [1, *["declared_missing"] * 2]


@pytest.mark.parametrize("cells", [[True, False, None], ["TRUE", "false", "NA"]])
def test_true_ranks_above_false(cells):
    assert marker(table_of({"a": cells})).values[:2].tolist() == [1, 0]
    assert read(cells) == [True, False, "missing"]


@pytest.mark.parametrize(
    ("data", "values"),
    [
        ({"a (%)": [0.7, 100]}, [0.007, 1]),
        ({"a": ["0.7%", "12 %"]}, [0.007, 0.12]),
        ({"a": [1 + 7e-16, -1e-17, 1.01]}, [1, 0, 1.01]),
    ],
)
def test_probabilities_are_fractions_without_rounding_errors(data, values):
    assert marker(table_of(data)).as_probabilities().values.tolist() == values
