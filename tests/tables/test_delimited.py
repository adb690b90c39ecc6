import gzip

import pytest

from roclab.limits import Limits
from tests.tables.reading import labels, refusal, scale_of, set_aside, shown, table_of

CLEAN = "y,a\n1,12.5\n0,<0.6\n1,\n0,1250\n"
SAVED_AGAIN = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "german": "Laborexport März;\n\ny;a\n1;12,5\n0;< 0,6\n1;\n0;1.250\n;\n".encode("cp1252"),
    "titles with commas": "Ward 3, May\nBy Lab, Inc\ny;a\n1;12,5\n0;<0,6\n1;\n0;1250\n",
    "metadata": "Exported,2024-05-01\nVersion,2\n\n" + CLEAN,
    "comment": "# made by the analyser, v2\n" + CLEAN + "# end\n",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": '"y","a"\n"1","12.5"\n"0","<0.6"\n"1",""\n"0","1,250"\n',
    "spaces": ' y , a \n 1 , 12.5 \n0, "<0.6"\n1,  \n0, "1,250"\n',
    "empty rows": "\n\ny,a\n\n1,12.5\n,\n0,<0.6\n   \n1,\n0,1250\n\n\n",
    "comments left off": "y,a,note\n1,12.5\n0,<0.6,again\n1,,\n0,1250,\n",
    "trailing separators": "y,a\n1,12.5,\n0,<0.6,\n1,,\n0,1250,\n",
    "empty columns": ",y,,a,\n,1,,12.5,\n,0,,<0.6,\n,1,,,\n,0,,1250,\n",
    "header case": CLEAN.replace("y,a", "Y,A"),
    "R write.csv": '"","y","a"\n"1",1,"12.5"\n"2",0,"<0.6"\n"3",1,NA\n"4",0,"1250"\n',
    "R write.table": '"y" "a"\n"1" 1 "12.5"\n"2" 0 "<0.6"\n"3" 1 NA\n"4" 0 "1250"\n',
    "SQL": "y,a\n-,-----\n1,12.5\n0,<0.6\n1,NULL\n0,1250\n\n(4 rows affected)\n".replace(
        "-,", "---,"
    ),
    "notes of several lines": 'y,a,note\n1,12.5,"one\n""two"""\n0,<0.6,5" tube\n1,,\n0,1250,\n',
    "dashes for units": CLEAN.replace("y,a\n", "y,a\n,-\n"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "joined with BOMs": "\ufeffy,a\n1,12.5\n0,<0.6\n\ufeffy,a\n1,\n0,1250\n",
    "footer": CLEAN + "\nPrinted by the laboratory\nPage 1 of 1\n",
    "summary": CLEAN + "Total (n=4),1262.5\nMean,631\nSD,875\nEnd of report\n",
    "header again": "y,a\n1,12.5\n0,<0.6\ny,a\n1,\n0,1250\n",
    "units and totals": "y,a\n,(mg/L)\n1,12.5\n0,<0.6\n1,\n0,1250\nTotal,1262.5\n",
}


@pytest.mark.parametrize("wanted", [("y", "a"), ()], ids=["analysis", "dataset"])
@pytest.mark.parametrize("content", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
def test_a_file_reads_the_same_however_it_was_saved(content, wanted):
    table = table_of(content, wanted)
    assert labels(table) == [1, 0, 1, 0]
    assert shown(table) == [12.5, "<0.6", "missing", 1250]


@pytest.mark.parametrize(
    "text", ["CD4−", "−", "µ", "≤", "charset=cp1252 ≤", "≤≥≤≥→→", "µg/L", "Größe", "病", "±±°°§§"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_text_arrives_unchanged_in_each_encoding(text, encoding):
    content = ("y,a\n" + "the laboratory,1\n" * 20 + f"{text},2\n").encode(encoding, "replace")
    assert labels(table_of(content))[-1] == text.encode(encoding, "replace").decode(encoding)


def test_rows_that_are_not_data_are_counted():
    table = table_of(SAVED_AGAIN["units and totals"])
    assert set_aside(table) == {("total_row", None): 1, ("units_row", None): 1}
    assert scale_of(table).unit == "mg/L"
    assert set_aside(table_of(SAVED_AGAIN["header again"])) == {("repeated_header", None): 1}


def test_rows_that_resemble_clutter_are_kept():
    table = table_of("y,a\nS,\n-,-\ntotal,3\n#4,\ntotal,5\n")
    assert labels(table) == ["S", "-", "total", "#4", "total"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("y,a\n1,2\n0,x\n", 3),
        ("sep=,\nTitle\n\ny,a\n\n1,2\n\n0,x\n", 8),
        ("y,a,b\r\n1,3,\r\n1,2\r\n0,x,c\r\n", 4),
        ('y,note,a\n1,"one\ntwo",2\n0,,x\n', 4),
    ],
)
def test_a_fault_names_the_line_that_its_owner_sees(text, line):
    assert refusal(shown, table_of(text))[1] == [line]


@pytest.mark.parametrize(
    ("text", "code", "lines"),
    [
        ("y,a\n1,12,5\n0,3\n0,4\n", "ragged_row", [2]),
        ("y,a\n1,12,5\n0,3,5\n", "ragged_row", [2, 3]),
        ('y,a,note\n1,2,"open\n0,3,x\n1,4,y\n', "unclosed_quote", [2]),
        ('y,a,note\n1,2,"open\n0,3,"x"\n1,4,y\n', "unclosed_quote", [2]),
        ("y,a\n1,2\n0,\0\n", "unreadable_file", [3]),
        ("y   a   b\n10  2   3\n", "empty_table", [None]),
        ("", "empty_table", [None]),
        ("y,a\n", "empty_table", [None]),
        (b"\xd0\xcf\x11\xe0 old Excel", "unreadable_file", [None]),
        ("<?xml version='1.0'?><Bundle/>", "unsupported_format", [None]),
        (gzip.compress(CLEAN.encode())[:-9], "unreadable_file", [None]),
    ],
)
def test_a_damaged_file_is_refused(text, code, lines):
    assert refusal(table_of, text)[:2] == (code, lines)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("y,a\n1,1.250\n0,950\n", [1.25, 950]),
        ("y\ta\n1\t1.250\n0\t2.375\n", [1.25, 2.375]),
        ("y;a;b\n1;1.250;2,5\n0;950;3\n", [1250, 950]),
        ('y,a,b\n1,"1,250",2.5\n0,950,3\n', [1250, 950]),
    ],
)
def test_the_rest_of_the_file_settles_the_decimal_mark(text, values):
    assert shown(table_of(text)) == values


@pytest.mark.parametrize(
    "text",
    [
        'y,a,codes\n1,1.250,"1,2"\n0,950,3\n',
        "y;a;month\n1;1,250;03.2025\n0;3;04.2025\n",
        'y,a\n1,"1,000"\n0,5\n',
        "y;a\n1;1,000\n0;5\n",
        "y;a\n1;1.250\n",
        "y\ta\n1\t1.250\n0\t950\n",
    ],
)
def test_a_number_that_nothing_settles_is_refused(text):
    assert refusal(shown, table_of(text))[:2] == ("ambiguous_number", [2])


def test_one_stray_comma_does_not_turn_a_column_into_thousands():
    text = "y;a\n1;1,02\n" + "".join(f"0;1.0{digit}5\n" for digit in range(5))
    assert refusal(shown, table_of(text))[:2] == ("ambiguous_number", [3, 4, 5, 6, 7])
    assert shown(table_of(text, decimal="."))[:2] == [1.02, 1.005]
    assert shown(table_of(text + "1;950,5\n"))[:2] == [1.02, 1005]


def test_a_last_row_that_lacks_its_result_is_no_footer():
    assert labels(table_of("y,a\nwell,1\nvery ill,\n")) == ["well", "very ill"]


def test_a_last_label_that_reads_like_a_statistic_is_no_footer():
    assert labels(table_of("y,a\nPD,1\n\nSD,2\n")) == ["PD", "SD"]


def test_ids_that_a_spreadsheet_rounded_are_refused():
    table = table_of("y,a\n123456789012,1\n1.23457E+11,2\n")
    assert refusal(table.identifiers, "y", pointer="")[:2] == ("rounded_id", [3])


@pytest.mark.parametrize("cell", ["#####", "Result"])
def test_a_hidden_number_or_a_stray_heading_is_not_a_missing_result(cell):
    assert refusal(shown, table_of(f"y,a\n1,{cell}\n0,2\n"))[:2] == ("invalid_value", [2])


def test_a_name_that_occurs_twice_is_settled_by_number():
    table = table_of("y,a,a\n1,2,3\n")
    code, _, message = refusal(shown, table)
    assert (code, '"a#2"' in message) == ("duplicate_column", True)
    assert shown(table, "a#2") == [3]
    assert labels(table) == [1]


def test_the_separator_and_header_can_be_stated():
    table = table_of("p;q\ny;a,b\n1;2,5\n", (), separator=";", header_row=2)
    assert shown(table, "a,b") == [2.5]


def test_a_file_of_many_blocks_keeps_its_rows_in_place():
    rows = "".join(f'0,{number}.5,"{"x" * 90}"\n' for number in range(60_000))
    table = table_of("y,a,note\n" + rows + "1,2\n1,x,\n")
    assert refusal(shown, table)[1] == [60_003]


def test_gzip_stops_at_the_limit():
    bomb = gzip.compress(b"y,a\n" + b"1,2\n" * 10**6)
    assert refusal(table_of, bomb, limits=Limits(body_bytes=10**5))[0] == "limit_exceeded"


@pytest.mark.parametrize(("encoding", "label"), [("cp1251", "болен"), ("shift_jis", "陽性")])
def test_another_character_set_can_be_named(encoding, label):
    content = f"y,a\n{label},1\n".encode(encoding)
    assert labels(table_of(content, encoding=encoding)) == [label]
    assert refusal(table_of, content, encoding="utf-8")[:2] == ("unreadable_file", [2])


@pytest.mark.parametrize("encoding", ["klingon", "zlib", "punycode", "unicode_escape", "a\0"])
def test_an_encoding_must_be_a_character_set(encoding):
    assert refusal(table_of, CLEAN, encoding=encoding)[0] == "invalid_spec"
