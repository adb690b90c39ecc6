import pytest

from tests.tables.reading import refusal, scale_of, set_aside, shown, table_of


def obx(value, status="F", kind="NM", flag="", time=""):
    test = "1988-5^CRP^LN^a^C-reactive^L"
    return f"OBX|1|{kind}|{test}||{value}|mg/L||{flag}|||{status}|||{time}"


def message(*results, patient="007^^^NORTH^MR", order="F1", sent="202403011200", kind="ORU^R01"):
    segments = (
        f"MSH|^~\\&|LIS|LAB|||{sent}||{kind}|1|P|2.5.1",
        f"PID|1||{patient}",
        f"OBR|1||{order}|1988-5^CRP^LN|||202403010800",
        *results,
    )
    return "\r".join(segments) + "\r"


@pytest.mark.parametrize(
    "save",
    [
        str,
        lambda text: text.replace("\r", "\n"),
        lambda text: text.replace("\r", "\r\n"),
        lambda text: f"\x0b{text}\x1c\r",
        lambda text: f"FHS|^~\\&|\rBHS|^~\\&|\r{text}BTS|2\rFTS|1\r",
        lambda text: text.replace("|", "!").replace("^", "$"),
        lambda text: text.replace("^~\\&", "^~\\&#"),
        lambda text: text + "NTE|1||a note\nover two lines\r",
    ],
)
def test_messages_are_read_however_they_were_saved(save):
    table = table_of(save(message(obx("12.500")) + message(obx("<^0.6", kind="SN"), patient="7")))
    assert shown(table) == shown(table, "1988-5") == [12.5, "<0.6"]
    assert scale_of(table).unit == "mg/L"


@pytest.mark.parametrize(
    ("segment", "value"),
    [
        (obx(">^100", kind="SN"), ">100"),
        (obx("<=^1.250", kind="SN"), "<=1.25"),
        (obx("=^5", kind="SN"), 5),
        (obx("^-2.5", kind="SN"), -2.5),
        (obx("<0.01", kind="ST"), "<0.01"),
        (obx("QNS", kind="ST"), "qns"),
        (obx("0.01", flag="<"), "<0.01"),
        (obx("88", flag="H~A"), 88),
        (obx('""'), "missing"),
        (obx("5", "P"), "preliminary"),
        (obx("", "I"), "pending"),
        (obx("", "X"), "not_obtained"),
    ],
)
def test_values_and_statuses(segment, value):
    assert shown(table_of(message(segment))) == [value]


@pytest.mark.parametrize(
    ("value", "kind", "level"),
    [
        ("^1^:^128", "SN", "1:128"),
        ("<^1^:^10", "SN", "<1:10"),
        ("^2^+", "SN", "2+"),
        ("^5^-^10", "SN", "5-10"),
        ("260385009^Negative^SCT", "CWE", "Negative"),
        ("few \\T\\ far", "ST", "few & far"),
    ],
)
def test_structured_values_are_levels(value, kind, level):
    assert shown(table_of(message(obx(value, kind=kind))), levels=["other", level]) == [level]


@pytest.mark.parametrize(("value", "kind"), [("<>^5", "SN"), ("^5^-^10", "SN"), ("1~2", "NM")])
def test_what_is_not_one_number_is_refused_by_its_line(value, kind):
    assert refusal(shown, table_of(message(obx(value, kind=kind))))[:2] == ("invalid_value", [4])


@pytest.mark.parametrize(
    ("history", "values", "counts"),
    [
        ([("5", "F"), ("7", "C")], [7], {"superseded": 1}),
        ([("5", "P"), ("7", "F")], [7], {"superseded": 1}),
        ([("7", "F"), ("5", "P")], [7], {"superseded": 1}),
        ([("5", "P"), ("", "U")], [5], {"superseded": 1}),
        ([("5", "F"), ("5", "F")], [5], {"duplicate": 1}),
        ([("5", "F"), ("", "D")], [], {"retracted": 1}),
        ([("5", "F"), ("5", "W")], [], {"retracted": 1}),
        ([("5", "F"), ("5", "W"), ("6", "F")], [6], {"retracted": 1}),
        ([("5", "F"), ("", "X")], ["not_obtained"], {"superseded": 1}),
    ],
)
@pytest.mark.parametrize("direction", [1, -1], ids=["in order", "reversed"])
def test_corrections_and_retractions_follow_the_time_of_sending(history, values, counts, direction):
    messages = [message(obx(*step), sent=f"2024030{day}") for day, step in enumerate(history, 1)]
    table = table_of("".join(messages[::direction]) + message(obx("1"), patient="9"))
    assert shown(table) == [*values, 1]
    assert set_aside(table) == {(reason, None): count for reason, count in counts.items()}


def test_a_correction_touches_only_its_own_order():
    text = message(obx("5")) + message(obx("9"), order="F2") + message(obx("2", "C"), order="F2")
    assert shown(table_of(text, long={"repeats": "highest"})) == [5]


def test_two_final_results_that_differ_are_repeats():
    text = message(obx("5", time="202403011000"), obx("6", time="202403010900"))
    assert refusal(shown, table_of(text))[:2] == ("repeated_results", [5])
    assert shown(table_of(text, long={"repeats": "first"})) == [6]


def test_a_time_without_a_zone_is_in_the_senders():
    results = obx("5", time="202403011000"), obx("6", time="202403010900+0000")
    text = message(*results, sent="202403011200+0200")
    assert shown(table_of(text, long={"repeats": "first"})) == [5]


def test_the_subject_is_the_record_number_kept_apart_by_its_issuer():
    patients = ("x^^^STATE^SS~007^^^NORTH^MR", "007^^^SOUTH&1.2&ISO^MR", "8^^^NORTH^MR")
    table = table_of("".join(message(obx("1"), patient=patient) for patient in patients))
    assert table.identifiers("subject", pointer="").names == ("007^NORTH", "007^SOUTH", "8")


def test_other_messages_are_counted_out():
    table = table_of(message(obx("70"), kind="ADT^A01") + message(obx("5")))
    assert (shown(table), set_aside(table)) == ([5], {("not_a_result_message", None): 1})


@pytest.mark.parametrize("segment", [obx("5", "Z"), obx("5", ""), "OBX|1|NM|||5||||||F"])
def test_an_invalid_result_is_refused_by_its_line(segment):
    assert refusal(table_of, message(segment))[:2] == ("invalid_hl7", [4])


@pytest.mark.parametrize("status", ["C", "D", "W"])
def test_a_revision_that_misses_its_result_is_refused(status):
    revision = message(obx("7", status), order="", sent="202403021200")
    code, rows, problem = refusal(table_of, message(obx("5")) + revision)
    assert (code, rows, "line 4" in problem) == ("invalid_hl7", [8], True)


def test_a_retracted_result_may_be_followed_by_one_under_a_new_order():
    again = message(obx("5"), order="F2", sent="202403021200")
    assert shown(table_of(message(obx("7", "W")) + again)) == [5]
