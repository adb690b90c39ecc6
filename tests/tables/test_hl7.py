from collections import Counter
from random import Random

import pytest

from roclab.errors import InputError
from roclab.tables import Sources, TableOptions
from roclab.tables.formats.clinical.hl7 import read_hl7_files
from roclab.tables.stored import pack_sheet
from tests.tables.reading import LIMITS, labels, refusal, scale_of, set_aside, shown, table_of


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
        (obx("5", "F^Final^HL70085", flag="<^Below^HL70078"), "<5"),
        (obx("4\rADD|0"), 40),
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
        ([("5", "F"), ("7", "A")], [7], {"superseded": 1}),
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


@pytest.mark.parametrize("segment", [obx("5", "Z"), obx("5", "")])
def test_an_invalid_result_is_refused_by_its_line(segment):
    assert refusal(shown, table_of(message(segment)))[:2] == ("invalid_hl7", [4])


@pytest.mark.parametrize("status", ["C", "D", "W"])
def test_a_revision_that_misses_its_result_is_refused(status):
    revision = message(obx("7", status), order="", sent="202403021200")
    code, rows, problem = refusal(shown, table_of(message(obx("5")) + revision))
    assert (code, rows, "line 4" in problem) == ("invalid_hl7", [8], True)


def test_a_retracted_result_may_be_followed_by_one_under_a_new_order():
    again = message(obx("5"), order="F2", sent="202403021200")
    assert shown(table_of(message(obx("7", "W")) + again)) == [5]


def segment(name, **fields):
    """A segment from its fields, as in segment("SPM", f17="20240301")."""
    values = {int(key[1:]): value for key, value in fields.items()}
    return "|".join([name, *(values.get(at, "") for at in range(1, max(values, default=0) + 1))])


def raw(*segments, kind="ORU^R01", sent="202403021200", mode="P", patient="007^^^NORTH^MR"):
    header = f"MSH|^~\\&|LIS|LAB|||{sent}||{kind}|1|{mode}|2.5.1"
    return "\r".join((header, f"PID|1||{patient}", *segments)) + "\r"


OTHER = message(obx("1"), patient="9")  # so that a table is left when 007's results are gone
OBR = segment("OBR", f3="F2", f4="1988-5")


def column(text, name):
    sheet = sheet_of(text)
    return sheet.fetch(sheet.names.index(name))


def sheet_of(*texts):
    return read_hl7_files([(f"{at}.hl7", text) for at, text in enumerate(texts)], LIMITS, "")


def results(*texts):
    """The subject and value of each result that stands, and the counts of the others."""
    sheet = sheet_of(*texts)
    rows = list(zip(sheet.fetch(0), sheet.fetch(sheet.names.index("value")), strict=True))
    return rows, {entry.reason: entry.count for entry in sheet.set_aside}


@pytest.mark.parametrize("mode", ["T", "D", "t^T"])
def test_training_messages_are_counted_out_of_real_ones(mode):
    training = raw(OBR, obx("500"), mode=mode)
    assert results(training + OTHER) == ([("9", 1)], {"not_production": 1})
    assert results(training) == ([("007", 500)], {})


def test_a_training_message_cancels_and_merges_nothing():
    cancel = raw(segment("ORC", f1="OC", f3="F1"), mode="T")
    merge = raw("MRG|007", kind="ADT^A40", patient="8", mode="T")
    assert results(message(obx("5")) + cancel + merge) == ([("007", 5)], {})


@pytest.mark.parametrize(
    "control",
    [
        raw(OBR, obx("500"), segment("SPM", f11="Q^Control^HL70369")),
        raw(segment("SPM", f11="C"), OBR, obx("500"), kind="OUL^R22"),
        raw(OBR, segment("SPM", f11="Q"), obx("500"), kind="OUL^R24"),
        raw(segment("OBR", f3="F2", f15="SER^^^^^^Q&Control"), obx("500")),
    ],
)
def test_a_control_specimen_is_not_the_patients(control):
    assert results(control + OTHER) == ([("9", 1)], {"control_specimen": 1})


def spm(day, **more):
    return segment("SPM", f17=f"2024030{day}0800", **more)


@pytest.mark.parametrize(
    "segments",
    [
        (OBR, obx("1"), spm(1), "OBR|2||F3", obx("2"), spm(2)),
        (spm(1), OBR, "ORC|SC||F2", obx("1"), spm(2), "OBR|2||F3", "ORC|SC||F3", obx("2")),
        (OBR, spm(1), obx("1"), "OBR|2||F3", spm(2), obx("2")),
        (
            segment("OBR", f7="20240305"),
            obx("1"),
            spm(1),
            spm(4, f11="Q"),
            segment("OBR", f8="202403020800"),
            obx("2"),
        ),
        (
            OBR,
            obx("1"),
            segment("SPM", f17="202403010800&M^202403090800"),
            "OBR|2||F3",
            obx("2", time="202403020800"),
            spm(7),
        ),
    ],
    ids=["ORU", "OUL^R22", "OUL^R24", "beside OBR-7 and OBR-8", "a range, and OBX-14"],
)
def test_each_result_has_the_time_of_its_own_specimen(segments):
    assert column(raw(*segments), "time") == ["2024-03-01T08:00:00", "2024-03-02T08:00:00"]


def test_a_rejected_specimen_gives_no_result():
    assert shown(table_of(raw(OBR, obx("5"), spm(1, f21="RH^Hemolysis")))) == ["rejected"]


ORDERED = raw(segment("OBR", f2="P1", f3="F1", f4="1988-5"), obx("5"), sent="202403011200")


@pytest.mark.parametrize(
    "cancellation",
    [
        raw(segment("OBR", f3="F1", f4="1988-5", f25="X")),
        raw("ORC|OC||F1"),
        raw("ORC|SC||F1^LAB||CA", segment("OBR", f4="1988-5")),
        raw("ORC|CA|P1", kind="ORM^O01"),
        raw(spm(1), segment("OBR", f3="F1"), "ORC|CR||F1", kind="OUL^R22"),
    ],
)
@pytest.mark.parametrize("direction", [1, -1], ids=["in order", "reversed"])
def test_a_cancelled_order_takes_its_results_with_it(cancellation, direction):
    files = [ORDERED, cancellation][::direction]
    assert results(*files, OTHER) == ([("9", 1)], {"canceled": 1})


@pytest.mark.parametrize(
    "cancellation",
    [
        raw("ORC|OC||F2"),
        raw("ORC|OC|P1|F2"),
        raw("ORC|OC||F1", patient="8"),
        raw(segment("OBR", f3="F1", f4="718-7", f25="X")),
        raw("ORC|OC||F1", sent="202402011200"),
        raw("ORC|CA|P1", kind="ORM^O01") + raw("ORC|UC|P1", kind="ORR^O02"),
    ],
    ids=["order", "filler", "patient", "service", "before the result", "unable to cancel"],
)
def test_another_cancellation_leaves_a_result_alone(cancellation):
    assert results(ORDERED + cancellation) == ([("007", 5)], {})


def test_a_result_within_a_cancelled_order_is_none():
    assert shown(table_of(raw(segment("OBR", f3="F1", f25="X"), obx("5")))) == ["canceled"]


def test_a_corrected_order_corrects_results_that_are_marked_final():
    correction = raw(segment("OBR", f3="F1", f4="1988-5", f25="C"), obx("7"))
    assert results(correction, ORDERED) == ([("007", 7)], {"superseded": 1})


def test_sending_a_corrected_result_again_does_not_bring_it_back():
    steps = [("5", "F"), ("7", "C"), ("5", "F")]
    text = "".join(message(obx(*step), sent=f"2024030{day}") for day, step in enumerate(steps, 1))
    assert results(text) == ([("007", 7)], {"superseded": 1, "duplicate": 1})


def test_the_time_of_the_change_counts_before_that_of_sending():
    first = raw(segment("OBR", f3="F1", f22="20240301"), obx("6", "C"), sent="20240309")
    second = raw(segment("OBR", f3="F1", f22="20240302"), obx("7", "C"), sent="20240302")
    assert results(second + first) == ([("007", 7)], {"superseded": 1})


def test_a_revision_names_one_result_of_a_series_by_its_time():
    series = [obx(str(hour), time=f"202403010{hour}00") for hour in (1, 2, 3)]
    revisions = obx("9", "C", time="202403010200"), obx("", "D", time="202403010300")
    text = message(*series) + message(*revisions, sent="20240302")
    assert results(text) == ([("007", 1), ("007", 9)], {"superseded": 1, "retracted": 1})


def test_a_series_keeps_the_members_that_a_later_message_does_not_name():
    one, two, three = (f"202403010{hour}00" for hour in (1, 2, 3))
    text = message(obx("1", time=one), obx("2", "P", time=two))
    assert results(text + message(obx("3", time=three)))[0] == [("007", 1), ("007", 3)]
    added = message(obx("1", "C", time=one), obx("3", "C", time=three), sent="20240302")
    assert results(message(obx("1", time=one)) + added)[0] == [("007", 1), ("007", 3)]
    unclear = table_of(text + message(obx("3", "C", time=three)))
    assert refusal(shown, unclear)[:2] == ("invalid_hl7", [9])


def test_two_corrections_in_no_known_order_are_repeats():
    assert results(message(obx("6", "C")), message(obx("7", "C")))[0] == [("007", 6), ("007", 7)]


@pytest.mark.parametrize(("status", "value"), [("F", 5), ("A", "preliminary"), ("S", "pending")])
def test_an_order_speaks_for_a_result_without_a_status(status, value):
    assert shown(table_of(raw(segment("OBR", f3="F1", f25=status), obx("5", "")))) == [value]


def test_merged_patients_are_one():
    merges = raw("MRG|007^^^NORTH", kind="ADT^A40", patient="8")
    merges += raw("MRG|8", kind="ADT^A47", patient="9^^^NORTH^MR")
    correction = message(obx("7", "C"), patient="9^^^NORTH^MR", sent="20240305")
    assert results(message(obx("5")), merges, correction) == ([("9", 7)], {"superseded": 1})
    moved = raw("MRG|007^^^NORTH", kind="ADT^A44", patient="8")
    assert results(message(obx("5")) + moved)[0] == [("007", 5)]


def test_merges_that_form_a_loop_are_refused():
    loop = raw("MRG|007", kind="ADT^A40", patient="8") + raw("MRG|8", kind="ADT^A40")
    assert refusal(shown, table_of(message(obx("5")) + loop))[:2] == ("invalid_hl7", [4])


@pytest.mark.parametrize(
    ("patients", "names"),
    [
        (("7^^^&1.2&ISO", "7^^^&1.3&ISO"), ["7^1.2", "7^1.3"]),
        (("7^^^MRN&1.2&ISO", "7^^^MRN&1.3&ISO"), ["7^MRN", "7^MRN&1.3"]),
        (("7^^^NORTH&1.2&ISO", "7^^^NORTH", "7"), ["7", "7", "7"]),
        (("7^^^NORTH", "7^^^SOUTH", "7"), ["7^NORTH", "7^SOUTH", "7^"]),
    ],
)
def test_an_identifier_is_its_authority_and_its_value(patients, names):
    text = "".join(message(obx("1"), patient=x, order=str(at)) for at, x in enumerate(patients))
    assert column(text, "subject") == names


def test_results_are_joined_by_their_visit():
    visits = [("V1", "5"), ("V2^^^NORTH^VN", "7")]
    text = "".join(raw(segment("PV1", f19=x), f"OBR|1||F{y}", obx(y)) for x, y in visits)
    text += raw(segment("MRG", f5="V2"), segment("PV1", f19="V3"), kind="ADT^A42")
    outcomes = {"data": {"encounter": ["V3", "V1"], "y": [1, 0]}}
    table = table_of(text, long={"subject": "encounter", "outcomes": outcomes})
    assert (shown(table), labels(table)) == ([5, 7], [0, 1])


def test_one_code_in_two_systems_is_two_tests():
    text = message("OBX|1|NM|a^One^L||1||||||F") + raw(OBR, "OBX|1|NM|a^Other^99X||2||||||F")
    assert refusal(shown, table_of(text))[0] == "ambiguous_test"
    assert (shown(table_of(text), "99X|a"), column(text, "test_name")) == ([2], ["One", "Other"])


@pytest.mark.parametrize(
    ("field", "unit"),
    [
        ("10^9/L", "10^9/L"),
        ("x10^3/uL^thousands^L", "x10^3/uL"),
        ("^10^6/L", "10^6/L"),
        ("10\\S\\9/L", "10^9/L"),
        ("kg/m^2", "kg/m^2"),
        ("10*9/L^10^9/L^UCUM", "10*9/L"),
        ("/uL^1/uL", "/uL"),
        ("\\XB5\\g/L", "µg/L"),
        ("\\H\\mg\\N\\/L", "mg/L"),
    ],
)
def test_units_keep_their_powers_and_lose_their_escapes(field, unit):
    assert column(message(obx("1").replace("mg/L", field)), "unit") == [unit]


def test_hexadecimal_escapes_are_in_the_character_set_of_the_message():
    text = message(obx("1").replace("mg/L", "\\XC2B5\\g/L"))
    assert column(text.replace("2.5.1", "2.5.1||||||UNICODE UTF-8"), "unit") == ["µg/L"]


def coded(*values):
    return "".join(message(obx(x, kind="CWE"), patient=str(at)) for at, x in enumerate(values))


def test_a_coded_result_is_one_label_by_its_code_or_any_wording():
    table = table_of(coded("111^Detected^SCT", "111^Positive^SCT", "111", "222^Not detected^SCT"))
    found = table.labels("a", pointer="")
    assert labels(table, "a") == ["Detected"] * 3 + ["Not detected"]
    assert [found.find(name) for name in (111, "SCT|111", "positive", "222")] == [0, 0, 0, 1]
    assert shown(table, levels=["222", "Positive"]) == ["Positive"] * 3 + ["222"]


def test_codes_that_differ_are_not_merged_by_their_wording():
    text = coded("1^High^L", "2^High^L", "9^^L", "9^^M", "3^Low^L", "L^Low^M")
    assert column(text, "value") == ["High (1)", "High (2)", "L|9", "M|9", "Low", "Low"]


WHOLE = message(obx("40"))
BATCH = "BHS|^~\\&\r"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (BATCH + WHOLE, 1),
        (f"FHS|^~\\&\r{BATCH}{WHOLE}BTS|1\r", 1),
        (f"{BATCH}{WHOLE}{BATCH}{WHOLE}BTS|1\r", 1),
        (f"{BATCH}{WHOLE}BTS|2\r", 6),
        (f"{WHOLE}BTS|2\r", 5),
        (f"FHS|^~\\&\r{BATCH}{WHOLE}BTS|1\rFTS|2\r", 8),
        (WHOLE + "DSC|next\r", 5),
        (f"\x0b{WHOLE}\x1c\r\x0b{WHOLE}", 9),
        (WHOLE + raw(), 6),
    ],
)
def test_a_file_that_says_it_is_incomplete_is_refused(text, line):
    assert refusal(table_of, text)[:2] == ("incomplete_file", [line])


def test_a_file_that_is_cut_anywhere_in_a_message_never_gives_another_value():
    last = raw(segment("OBR", f3="F1", f25="F"), "OBX|1|NM|a||40|mg/L|||||F", patient="99")
    for cut in range(3, len(last) - 1):
        if not last[:cut].endswith("F\r"):  # an order without results is a whole message
            with pytest.raises(InputError):
                shown(table_of(WHOLE + last[:cut]))
    assert shown(table_of(WHOLE + last[:-1])) == [40, 40]


def test_an_odd_result_refuses_only_a_study_that_uses_it():
    text = message(obx("5"), "OBX|2|ED|PDF||^AP^PDF^Base64^QUJD", "OBX|3|NM|||5||||||F")
    stored = pack_sheet(sheet_of(text), {})
    from_dataset = Sources({}, lambda _: stored, LIMITS).table(TableOptions(dataset="d"), (), "")
    for table in (table_of(text), from_dataset):
        assert shown(table) == [5]
        assert set_aside(table) == {("unreadable", None): 1, ("no_test", None): 1}
        assert refusal(shown, table, "PDF")[:2] == ("invalid_hl7", [5])


@pytest.mark.parametrize("seed", range(20))
def test_what_stands_does_not_depend_on_how_messages_are_spread_over_files(seed):
    random = Random(seed)
    messages = [
        message(obx(str(day), random.choice("FPCXU")), patient=random.choice("ab"), sent=sent)
        for day in range(10, 22)
        if (sent := f"202403{day}")
    ]
    rows, counts = results("".join(messages))
    assert len(rows) + sum(counts.values()) == len(messages)
    random.shuffle(messages)
    shuffled, shuffled_counts = results("".join(messages[:5]), "".join(messages[5:]))
    assert (Counter(shuffled), shuffled_counts) == (Counter(rows), counts)
