import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tables.reading import labels, refusal, scale_of, set_aside, shown, table_of

LAYOUT = {"subject": "id", "test": "test", "value": "result"}
LINES = [
    "007,a,9,1,north,61",
    "7,NA,140,0,south,45",
    "007,NA,131,,north,61",
    "7,A,5,0,south,",
    "8,a,QNS,1,south,70",
    ",a,3,1,south,70",
]
HEADER = "id,test,result,y,site,age\n"


def long_table(text, parts=None, **layout):
    return table_of(text, parts=parts, long={**LAYOUT, **layout})


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.permutations(LINES))
def test_results_are_paired_by_subject_in_any_order(lines):
    table = long_table(HEADER + "\n".join(lines))
    assert table.identifiers("id", pointer="").names == ("007", "7", "8")
    assert shown(table) == [9, 5, "qns"]
    assert shown(table, "NA") == [131, 140, "missing"]
    assert labels(table) == [1, 0, 1]
    assert labels(table, "site") == ["north", "south", "south"]
    assert shown(table, "age") == [61, 45, 70]
    assert table.is_numeric("age", pointer="")
    assert table.is_numeric("a", pointer="")
    assert set_aside(table) == {("no_subject", None): 1}


def test_a_subject_has_one_outcome():
    code, rows, message = refusal(labels, long_table("id,test,result,y\n1,a,2,1\n1,b,3,0\n"))
    assert (code, rows, "Row 2" in message) == ("conflicting_values", [3], True)


def test_faults_name_the_line_of_the_result():
    table = long_table("id,test,result\n2,b,text\n2,a,<5\n1,b,1\n1,a,2\n")
    assert refusal(shown, table)[:2] == ("uncertain_order", [3, 5])
    assert refusal(shown, table, "b")[:2] == ("invalid_value", [2])
    assert table.row_number(0, "a") == 5


def test_an_unknown_test_gets_a_suggestion():
    assert (
        'Did you mean "crp"?' in refusal(shown, long_table("id,test,result\n1,crp,2\n"), "cpr")[2]
    )


REPEATS = (
    "id,test,result,when\n1,a,5,2024-03-02\n1,a,9,2024-03-03\n1,a,2,2024-03-04\n1,a,4,2024-03-01\n"
)


def test_repeated_results_need_a_rule():
    code, rows, message = refusal(shown, long_table(REPEATS))
    assert (code, rows, '"repeats"' in message) == ("repeated_results", [3, 4, 5], True)


@pytest.mark.parametrize(
    ("layout", "value"),
    [
        ({"repeats": "first"}, 5),
        ({"repeats": "last"}, 4),
        ({"repeats": "first", "time": "when"}, 4),
        ({"repeats": "last", "time": "when"}, 2),
        ({"repeats": "highest"}, 9),
        ({"repeats": "lowest"}, 2),
    ],
)
def test_the_rule_picks_one_and_counts_the_rest(layout, value):
    table = long_table(REPEATS, **layout)
    assert shown(table) == [value]
    assert set_aside(table) == {("repeated", "a"): 3}


def test_the_order_of_rows_is_not_assumed_beside_a_date():
    dated = REPEATS.replace("when", "Collection date")
    assert refusal(shown, long_table(dated, repeats="first"))[0] == "repeated_results"
    assert shown(long_table(dated, repeats="first", time="")) == [5]


def test_a_redraw_after_a_failed_specimen_is_no_repeat():
    table = long_table("id,test,result\n1,a,hemolyzed\n1,a,4\n")
    assert shown(table) == [4]
    assert set_aside(table) == {("failed_attempt", "a"): 1}


def pair(first, second, times=("", ""), **layout):
    data = {"id": [1, 1], "test": ["a", "a"], "result": [first, second], "when": list(times)}
    return long_table(data, **layout)


@pytest.mark.parametrize(
    ("first", "second", "highest", "lowest"),
    [
        ("<5", 5, 5, "<5"),
        (">100", 250, ">100", ">100"),
        ("<5", 2, "<5", "<5"),
        ("<1", "<5", "<5", "<1"),
    ],
)
def test_the_extreme_of_censored_repeats_is_a_true_statement(first, second, highest, lowest):
    assert shown(pair(first, second, repeats="highest")) == [highest]
    assert shown(pair(first, second, repeats="lowest")) == [lowest]


def test_the_highest_level_follows_the_levels():
    assert shown(pair("small", "trace", repeats="highest"), levels=["trace", "small"]) == ["small"]


@pytest.mark.parametrize(
    "times",
    [
        ("2024-03-01T09:30:00+00:00", "2024-03-01T10:00:00+02:00"),
        ("01.04.2024", "02.03.2024 14:00"),
        ("01/04/2024", "25/03/2024"),
        ("04/01/2024 1:00 PM", "03/25/24 11:00 AM"),
        ("1-Apr-24", "Mar 2, 2024"),
        ("01APR2024:10:00:00", "2024/3/2"),
        ("20240302", "202403011230"),
        (10, 9),
    ],
)
def test_times_are_ordered_as_times(times):
    assert shown(pair(2, 1, times, repeats="first", time="when")) == [1]


@pytest.mark.parametrize(
    ("times", "code"),
    [
        (("01/02/2024", "02/01/2024"), "repeated_results"),
        (("2024-01-01", ""), "invalid_time"),
        ((12312024, 10012025), "invalid_time"),
        (("2024-01-01 09:00", "2024-01-01"), "repeated_results"),
        (("2024-01-01 09:00", "2024-01-01T08:00Z"), "repeated_results"),
        (("2024-01-01", "2024-01-01"), "repeated_results"),
    ],
)
def test_an_uncertain_sequence_is_refused(times, code):
    assert refusal(shown, pair(2, 1, times, repeats="first", time="when"))[0] == code


def test_units_and_signs_are_found_and_kept_apart_by_test():
    rows = "1,a,<,2,,mg/L\n1,b,,7,,g/L\n2,a,,5,,mg/L\n2,b,,1,,g/dL\n"
    table = long_table("id,test,Operator,result,flag,Units\n" + rows)
    assert (shown(table), scale_of(table).unit) == (["<2", 5], "mg/L")
    assert refusal(shown, table, "b")[0] == "mixed_units"
    assert shown(table, "b", unit="g/L", conversions={"g/dL": 10}) == [7, 10]


RESULTS = "id,test,result\n007,a,1\n7,a,2\n8,a,3\n9,a,unreadable\n"


@pytest.mark.parametrize(
    ("outcomes", "parts"),
    [
        ({"data": {"mrn": [8, "007", 7, 10], "result": ["ill", "well", "ill", "?"]}}, None),
        ({}, {"outcomes": "MRN;Result\n8;ill\n007;well\n7;ill\n7;ill\n10;?\n"}),
        ({"file": "chart"}, {"chart": "mrn,result\n8,ill\n007,well\n7,ill\n10,?\n"}),
    ],
)
def test_outcomes_join_by_subject_and_the_unmatched_are_counted(outcomes, parts):
    table = long_table(RESULTS, parts, outcomes={**outcomes, "subject": "mrn"})
    assert shown(table) == [1, 2, 3]
    assert labels(table, "result") == ["well", "ill", "ill"]
    assert table.labels("result", pointer="").names == ("ill", "well")
    assert set_aside(table) == {
        ("subject_without_outcome", None): 1,
        ("subject_without_results", None): 1,
    }


def test_tables_without_a_common_subject_are_refused():
    assert refusal(long_table, RESULTS, outcomes={"data": {"id": ["x"]}})[0] == "no_subject_matched"


def test_the_outcome_can_be_one_of_the_tests():
    table = long_table("id,test,result\n1,culture,pos\n2,culture,neg\n1,culture,POS\n3,a,1\n")
    assert table.labels("culture", pointer="").codes.tolist() == [1, 0, -1]
    conflicting = long_table("id,test,result\n1,culture,pos\n1,culture,neg\n")
    assert refusal(labels, conflicting, "culture")[:2] == ("repeated_results", [3])


@pytest.mark.parametrize(
    "layout",
    [
        {"test": "test", "value": "result"},
        {"subject": "id", "test": "test"},
        {**LAYOUT, "window": {"anchor": "id", "to_hours": 1}},
    ],
)
def test_keys_that_belong_together_are_required(layout):
    assert refusal(table_of, RESULTS, long=layout)[0] == "invalid_spec"


DAYS = ("2024-03-01", "2024-03-02")


@pytest.mark.parametrize("fault", ["UNABLE TO REPORT", "3 g/L", "1..5"])
def test_only_a_repeat_that_may_be_chosen_can_refuse(fault):
    table = pair(4, fault, DAYS, repeats="first", time="when")
    assert (shown(table), set_aside(table)) == ([4], {("repeated", "a"): 1})
    for times, rule in ((DAYS, "highest"), (DAYS[:1] * 2, "first")):
        assert refusal(shown, pair(4, fault, times, repeats=rule, time="when"))[1] == [2]


def test_unreadable_text_is_not_passed_over_for_a_later_result():
    assert refusal(shown, pair("?x", 4, DAYS, repeats="first", time="when"))[:2] == (
        "invalid_value",
        [1],
    )


def test_statuses_withdraw_and_replace_results():
    table = long_table(
        "id,test,when,result,Result Status\n"
        "1,a,2024-03-01,500,Entered in error\n1,a,2024-03-02,10,Final\n"
        "2,a,2024-03-01,70,Final\n2,a,2024-03-01,7,Corrected\n2,a,2024-03-02,8,Final\n"
        "3,a,2024-03-01,1,Cancelled\n"
        "4,a,2024-03-01,9,Final\n4,a,2024-03-01,9,Entered in error\n",
        repeats="first",
        time="when",
    )
    assert shown(table) == [10, 7, "canceled", "retracted"]
    assert set_aside(table) == {
        ("retracted", "a"): 3,
        ("canceled", "a"): 1,
        ("superseded", "a"): 1,
        ("repeated", "a"): 1,
    }
    assert ("status", "Result Status") in [(one.role, one.column) for one in table.roles]


def test_a_correction_of_one_of_several_results_is_refused():
    rows = "id,test,result,status\n1,a,5,Final\n1,a,6,Final\n1,a,7,Corrected\n"
    assert refusal(shown, long_table(rows, repeats="highest"))[:2] == ("repeated_results", [4])


EVENTS = "id,event,age,a,y\n1,first,60,4,\n1,last,,NA,ill\n2,first,17,5,\n2,last,,6,well\n"


def test_a_wide_table_is_merged_by_subject():
    table = table_of(EVENTS, long={"subject": "id", "repeats": "highest"})
    assert (shown(table), labels(table)) == ([4, 6], ["ill", "well"])
    assert set_aside(table) == {("repeated", "a"): 1}
    assert refusal(shown, table_of(EVENTS, long={"subject": "id"}))[:2] == ("repeated_results", [5])


def test_a_condition_on_merged_rows_keeps_the_rows_that_leave_it_empty():
    table = table_of(EVENTS, long={"subject": "id"}, where=[{"column": "age", "min": 18}])
    assert (shown(table), labels(table)) == ([4], ["ill"])
    assert set_aside(table)["subject_filtered_out", None] == 1


def test_a_wide_table_is_joined_and_a_stranger_cannot_refuse_it():
    outcomes = {"data": {"id": [2, 1], "y": [0, 1]}}
    table = table_of("id,a\n1,4\n2,5\n3,?x\n", long={"subject": "id", "outcomes": outcomes})
    assert (shown(table), labels(table)) == ([4, 5], [1, 0])


def messages(*results):
    return "".join(
        f"MSH|^~\\&|L|H|R|H|202503010800||ORU^R01|{value}|P|2.5.1\rPID|1||{patient}\r"
        f"PV1|1|E{'|' * 17}V{value}\rOBR|1||O{value}|a\rOBX|1|NM|a^Albumin||{value}|g/L|||||F\r"
        for patient, value in results
    )


HOSPITALS = messages(("7^^^NORTH^MR", 1), ("7^^^SOUTH^MR", 2), ("8^^^NORTH^MR", 3))


@pytest.mark.parametrize(
    ("subject", "ids", "values"),
    [
        ("subject", ["7^SOUTH", "8"], [2, 3]),
        ("subject", ["7^NORTH", "8^NORTH"], [1, 3]),
        ("subject", ["SOUTH|7", "NORTH|8"], [2, 3]),
        ("subject", ["7^NORTH", "8^SOUTH"], [1]),
        ("encounter", ["V1", "V2"], [1, 2]),
    ],
)
def test_an_id_is_its_system_and_its_value(subject, ids, values):
    layout = {"subject": subject, "outcomes": {"data": {"id": ids}, "subject": "id"}}
    assert shown(table_of(HOSPITALS, long=layout)) == values


def test_an_id_that_two_systems_issued_needs_its_system():
    layout = {"outcomes": {"data": {"subject": ["8", "7"]}}}
    code, rows, message = refusal(table_of, HOSPITALS, long=layout)
    assert (code, rows, '"7^NORTH", "7^SOUTH"' in message) == ("ambiguous_subject", [2], True)
