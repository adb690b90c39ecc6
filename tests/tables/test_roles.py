"""Columns of signs and units that the spec does not name."""

import numpy as np
import pytest

from roclab.limits import Limits
from roclab.tables import Source, Sources, TableOptions
from roclab.tables.summary import describe
from tests.tables.reading import refusal, scale_of, shown, table_of

AGES, VALUES, SIGNS = [61, 35, 48, 72, 50], [0.6, 3, 0.6, 9, 4], ["<", "", "<", "", ""]
CENSORED = ["<0.6", 3, "<0.6", 9, 4]
MIXED = ["mg/L", "mg/L", "mg/dL", "mg/L", "mg/L"]
LONG = {"subject": "id", "test": "test", "value": "result"}


def long_table(**columns):
    return table_of({"id": [1, 2, 3, 4, 5], "test": ["a"] * 5, **columns}, long=LONG)


def test_a_sign_column_is_part_of_a_level():
    table = table_of({"a_sign": ["<", "", None], "a": ["1:10", "1:10", None]})
    assert shown(table, levels=["<1:10", "1:10"]) == ["<1:10", "1:10", "missing"]


@pytest.mark.parametrize("name", ["a_sign", "A Operator", "sign", "DetectionLimitOperand", "x"])
def test_a_sign_column_is_found_by_its_name(name):
    table = table_of({"age": [30, 40, 50], name: ["<", "=", "&gt;"], "a": [1, 2, 3]})
    assert shown(table) == ["<1", 2, ">3"]
    assert shown(table, "age", sign_column=None if name.lower()[0] == "a" else "") == [30, 40, 50]
    assert shown(table, sign_column="") == [1, 2, 3]


def test_signs_after_a_marker_are_its_own_unless_another_follows():
    columns = {"a": [1, 2, 3], "sign": ["<", "", ""]}
    assert shown(table_of({**columns, "y": [0, 1, 1]})) == ["<1", 2, 3]
    assert refusal(shown, table_of({**columns, "b": [4, 5, 6]}))[0] == "ambiguous_column"


def test_labels_that_read_like_signs_are_not_taken_for_them():
    assert shown(table_of({"y": ["above", "below", "above"], "a": [1, 2, 3]})) == [1, 2, 3]


def test_a_named_sign_column_must_hold_signs():
    table = table_of({"a": [1, "<2", 3], "s": ["<", ">", ""], "flag": ["", "", "H"]})
    assert refusal(shown, table, sign_column="s")[:2] == ("invalid_sign", [2])
    assert refusal(shown, table, sign_column="flag")[:2] == ("invalid_sign", [3])


@pytest.mark.parametrize("name", ["sign_a", "a.cens", "a_flag"])
def test_signs_named_after_a_marker_may_stand_anywhere(name):
    table = table_of({"a": VALUES, "b": AGES, "c": AGES, "d": AGES, name: SIGNS})
    assert (shown(table), shown(table, "d")) == (CENSORED, AGES)


@pytest.mark.parametrize("name", ["sign", ""])
def test_signs_between_two_columns_go_to_the_one_whose_limits_they_mark(name):
    table = table_of({"age": AGES, name: SIGNS, "a": VALUES})
    assert (shown(table), shown(table, "age")) == (CENSORED, AGES)
    table = table_of({"a": VALUES, name: SIGNS, "age": AGES})
    assert shown(table) == CENSORED
    assert refusal(shown, table, "age", censored="collapse")[0] == "ambiguous_column"


def test_several_limits_in_a_sign_column_can_be_collapsed():
    table = table_of({"sign": SIGNS, "a": [0.6, 3, 0.3, 9, 4]})
    assert shown(table, censored="collapse") == CENSORED


def test_signs_far_from_their_marker_are_neither_lost_nor_given_to_another():
    table = table_of({"a": VALUES, "b": AGES, "c": AGES, "d": AGES, "sign": SIGNS})
    assert shown(table) == CENSORED
    assert refusal(shown, table, "d", censored="collapse")[0] == "ambiguous_column"
    assert shown(table, "b") == AGES


def test_flags_for_the_normal_range_are_not_taken_for_limits():
    columns = {"result": [131, 140, 128, 151, 139], "flag": ["<", "", "<", ">", ""]}
    for table, name in ((table_of(columns), "result"), (long_table(**columns), "a")):
        assert refusal(shown, table, name, censored="collapse")[0] == "ambiguous_column"
        assert shown(table, name, sign_column="") == columns["result"]


@pytest.mark.parametrize(
    "column",
    [
        {"Operator": ["LT", "AB", "GE", "AB", "LT"]},
        {"Modifier": ["LT", "RT", "", "", ""]},
        {"age group": ["<", ">=", "<", ">=", "<"]},
        {"Reference operator": ["<"] * 5},
        {"Unit": ["Med/Surg", "ICU", "L/D", "CU", "ICU/CCU"]},
        {"sex": ["m/f", "m", "f", "f/m", "m"]},
    ],
    ids=lambda column: next(iter(column)),
)
def test_columns_that_only_resemble_qualifiers_are_left_alone(column):
    for table in (
        table_of({**column, "a": VALUES}),
        table_of({"a": VALUES, **column}),
        long_table(**column, result=VALUES),
        long_table(result=VALUES, **column),
    ):
        assert (shown(table), scale_of(table).unit) == (VALUES, None)


def test_signs_in_words_count_only_where_the_column_is_surely_the_markers():
    words = ["LT", "", "LT", "", ""]
    assert shown(table_of({"a_operator": words, "a": VALUES})) == CENSORED
    assert refusal(shown, long_table(Operator=words, result=VALUES))[0] == "ambiguous_column"


@pytest.mark.parametrize(
    "table",
    [
        table_of({"a": VALUES, "Einh.": MIXED}),
        table_of({"a": VALUES, "b": AGES, "c": AGES, "unit_a": MIXED}),
        long_table(result=VALUES, LBORRESU=MIXED),
    ],
)
def test_mixed_units_are_noticed_under_any_heading(table):
    assert refusal(shown, table)[:2] == ("mixed_units", [3])


@pytest.mark.parametrize(
    "columns",
    [
        {"age": AGES, "unit": MIXED, "a": VALUES},
        {"a": VALUES, "low": AGES, "high": AGES, "unit": MIXED},
    ],
)
def test_mixed_units_that_may_be_another_columns_are_not_ignored(columns):
    table = table_of(columns)
    assert refusal(shown, table)[0] == "ambiguous_column"
    converted = shown(table, unit_column="unit", unit="mg/L", conversions={"mg/dL": 10})
    assert converted == [0.6, 3, 6, 9, 4]


def test_a_heading_keeps_its_unit_beside_the_units_of_another_column():
    table = table_of({"a": VALUES, "Age (years)": AGES, "unit": MIXED})
    assert scale_of(table, "age").unit == "years"


def test_an_unclear_column_is_a_problem_of_a_dataset_and_no_refusal():
    data = {"a": VALUES, "sign": SIGNS, "age": AGES}
    a, _, age = describe(
        Sources({}, lambda _: None, Limits()).sheet(Source(data=data), (), "")
    ).columns
    assert (a.censored, a.problems) == (2, ())
    assert "sign_column" in age.problems[0].message


FILLER = dict.fromkeys(("low", "high", "age"), AGES)


@pytest.mark.parametrize(
    "units",
    [
        MIXED,
        ["milligram per litre"] * 2 + ["milligram per deciliter"] + ["mg/l"] * 2,
        ["mg L-1", "MG/L", "mg%", "mg_L", "mg/L"],
        ["10^9/L", "x10E9/L", "10^6/L", "10*9/l", "10⁹/L"],
        ["mU/L", "mu/l", "MU/L", "mU/L", "mU/L"],
        ["[IU]/L", "IU/L", "m[IU]/L", "iu/l", "IU/L"],
    ],
    ids=lambda units: units[0],
)
def test_mixed_units_are_noticed_wherever_they_stand(units):
    for table in (
        long_table(result=VALUES, **FILLER, x=units),
        long_table(x=units, **FILLER, result=VALUES),
    ):
        assert refusal(shown, table)[:2] == ("mixed_units", [3])
    assert refusal(shown, table_of({"a": VALUES, **FILLER, "x": units}))[0] == "ambiguous_column"


@pytest.mark.parametrize(
    "column",
    [
        {"operator_concept_id": [4171756, 4172703, 4171756, 0, None]},
        {"tval_char": ["L", "E", "L", "E", "E"]},
        {"result_comparator": SIGNS},
        {"comparator": ["less than", "equal", "less than", "equal", "equal"]},
        {"operator": ["LT", "EQ", "LT", "EQ", "EQ"]},
    ],
    ids=lambda column: next(iter(column)),
)
def test_signs_are_read_in_any_code_and_place(column):
    assert shown(long_table(**column, **FILLER, result=VALUES)) == CENSORED
    assert shown(long_table(result=VALUES, **column), sign_column=next(iter(column))) == CENSORED


def test_signs_under_a_heading_that_says_nothing_are_not_overlooked():
    table = long_table(x=SIGNS, **FILLER, result=VALUES)
    code, _, message = refusal(shown, table)
    assert (code, '"sign" in "long"' in message) == ("ambiguous_column", True)
    assert shown(table_of({"x": SIGNS, **FILLER, "a": VALUES})) == CENSORED


def test_a_low_flag_is_not_i2b2s_less_than():
    assert shown(long_table(valueflag_cd=["L", "", "L", "H", ""], result=VALUES)) == VALUES


def test_omops_units_are_its_concepts_or_else_the_sources_text():
    table = long_table(
        result=VALUES,
        unit_concept_id=[8751, 8751, 0, 8751, 99],
        unit_source_value=["MGL", "", "mg/dL", "x", "mg/L"],
    )
    assert refusal(shown, table)[:2] == ("mixed_units", [3, 5])
    factors = {"mg/dL": 10, "concept 99": 2}
    assert shown(table, unit="mg/L", conversions=factors) == [0.6, 3, 6, 9, 8]


def test_each_of_two_results_keeps_the_units_that_follow_it():
    columns = {"original": AGES, "LBORRESU": MIXED, "result": VALUES, "LBSTRESU": ["g/L"] * 5}
    assert scale_of(long_table(**columns)).unit == "g/L"


@pytest.mark.parametrize(
    "statuses",
    [["Final", "Entered in error", "CORRECTED", "Cancelled", ""], ["F", "W", "C", "X", "F"]],
)
def test_a_result_that_does_not_stand_is_excluded_by_its_status(statuses):
    expected = [0.6, "retracted", 0.6, "canceled", 4]
    assert shown(table_of({"a_status": statuses, **FILLER, "a": VALUES})) == expected
    assert shown(table_of({"a": VALUES, "Result Status": statuses})) == expected
    table = table_of({"a": VALUES, "b": AGES, "status": statuses})
    assert '"status_column"' in refusal(shown, table)[2]
    assert shown(table, status_column="status") == expected
    assert shown(table, status_column="") == VALUES


def test_an_unknown_status_is_refused_by_row():
    table = table_of({"a": [1, 2, 3], "a_status": ["final", "on hold", "cancelled"]})
    assert refusal(shown, table)[:2] == ("invalid_status", [2])


@pytest.mark.parametrize(
    "column",
    [
        {"marital status": ["M", "S", "D", "W", "M"]},
        {"response": ["complete", "partial", "none", "complete", "partial"]},
        {"status": ["alive", "dead", "alive", "lost", "withdrawn"]},
        {"sex": ["F", "M", "F", "X", "F"]},
    ],
    ids=lambda column: next(iter(column)),
)
def test_columns_that_only_resemble_statuses_are_left_alone(column):
    assert shown(table_of({"a": VALUES, **column})) == VALUES
    assert shown(long_table(result=VALUES, **column)) == VALUES


def test_units_named_after_a_results_text_also_serve_its_number():
    columns = {"value": VALUES, "valuenum": VALUES, "valueuom": MIXED}
    layout = {**LONG, "value": "valuenum"}
    table = table_of({"id": [1, 2, 3, 4, 5], "test": ["a"] * 5, **columns}, long=layout)
    assert refusal(shown, table)[:2] == ("mixed_units", [3])
    table = table_of({"crp": VALUES, "crp_num": VALUES, "crp_unit": MIXED})
    assert refusal(shown, table, "crp_num")[0] == "ambiguous_column"


def test_of_two_far_columns_of_units_neither_is_chosen_unasked():
    table = long_table(result=VALUES, **FILLER, x=["g/L"] * 5, z=MIXED)
    assert refusal(shown, table)[0] == "ambiguous_column"


@pytest.mark.parametrize(
    "column",
    [{"units": ["мг/л", "мг/дл"] * 2 + [""]}, {"status": ["OK", "Rejected"] * 2 + ["OK"]}],
    ids=lambda column: next(iter(column)),
)
def test_a_plain_heading_over_unfamiliar_content_is_asked_about(column):
    assert refusal(lambda: shown(long_table(result=VALUES, **column)))[0] == "ambiguous_column"


@pytest.mark.parametrize(
    "name",
    ["a_below_lod", "A <LOQ", "a BLQ", "non_detect", "Below LOD", "a.below.lod", "belowLoD_a"],
)
@pytest.mark.parametrize("flag", [(True, False), ("Yes", "No"), (1, 0), ("x", None), ("BLQ", "")])
def test_a_column_that_flags_results_below_the_limit_gives_their_signs(name, flag):
    table = table_of({"age": AGES, "a": VALUES, name: [flag[not sign] for sign in SIGNS]})
    assert shown(table) == CENSORED
    assert shown(table, "age") == AGES


def test_a_flag_is_a_sign_only_if_its_heading_names_a_limit_of_the_assay():
    flags = [False, False, False, True, False]
    assert shown(table_of({"a": VALUES, "a_above_uloq": flags})) == [0.6, 3, 0.6, ">9", 4]
    for name in ("a_above_limit", "a_above_loq", "a_not_blq", "alt_lod", "adult_dl", "hiv_blq"):
        assert shown(table_of({name: flags[::-1], "a": VALUES})) == VALUES


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("low", ["a_below_lod", "BLQ", "a_sign"])
def test_the_flags_of_both_limits_count_together(low, order):
    below = SIGNS if low == "a_sign" else [bool(sign) for sign in SIGNS]
    high = "above ULOQ" if low == "BLQ" else "a_above_uloq"
    flags = dict([(low, below), (high, [0, 0, 0, 1, 0])][::order])
    assert shown(table_of({"a": VALUES, **flags})) == ["<0.6", 3, "<0.6", ">9", 4]
    both = table_of({"a": VALUES, **flags, high: [1, 0, 0, 0, 0]})
    assert refusal(shown, both)[0] in ("invalid_sign", "ambiguous_column")


def test_a_flag_may_name_its_marker_without_the_unit():
    table = table_of({"il6_pgml": VALUES, "il6_blq": [bool(sign) for sign in SIGNS], "a": AGES})
    assert (shown(table, "il6_pgml"), shown(table)) == (CENSORED, AGES)


def test_omops_operators_are_found_among_numpys_doubles():
    operators = np.where([bool(sign) for sign in SIGNS], 4171756.0, 4172703.0)
    assert shown(table_of({"op": operators, "a": np.array(VALUES, float)})) == CENSORED


@pytest.mark.parametrize("labels", [("rejected", "ok"), ("final", "preliminary"), ("<", "")])
def test_the_outcomes_column_has_no_other_role(labels):
    data = {"state": [labels[k % 2] or "=" for k in range(5)], "a": VALUES}
    table = Sources({}, lambda _: None, Limits()).table(TableOptions(data=data), list(data), "")
    assert shown(table) == VALUES
