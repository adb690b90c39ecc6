"""Cells must stand under their own headings, or the line is refused."""

import random

import numpy as np
import pytest

from roclab.errors import InputError
from tests.tables.reading import labels, marker, refusal, set_aside, shown, table_of

BOTH = pytest.mark.parametrize("wanted", [("y", "a"), ()], ids=["analysis", "dataset"])


@BOTH
@pytest.mark.parametrize(
    "text",
    [
        "# y a b\n1 0.5 7\n0 0.25 8\n1 2 9\n",
        "#y a b\n1 0.5 7\n0 0.25 8\n1 2 9\n",
        "# y,a,b\n1,0.5,7\n0,0.25,8\n1,2,9\n",
        "# made by a script\n# y\ta\n1\t0.5\n0\t0.25\n1\t2\n",
        "# y and a are the outcome and score\ny a\n1 0.5\n0 0.25\n1 2\n",
        "# y a\n1 1 0.5\n2 0 0.25\n3 1 2\n",
        "y\ta\n1\t1\t0.5\n2\t0\t0.25\n3\t1\t2\n",
        '"y" "a" "note"\n"1" 1 0.5 ""\n"2" 0 0.25 ""\n"3" 1 2 ""\n',
        '"id" "y" "a"\n"1" 7 1 0.5\n"4" 8 0 0.25\n"9" 9 1 2\n',
        "id,y,a\n1,1,0.5,\n2,0,0.25,\n3,1,2,\n",
        "y,a,\n1,0.5\n0,0.25\n1,2\n",
        "a,y,note\n0.5,1\n0.25,0,again\n2,1\n",
    ],
)
def test_the_header_is_lined_up_with_its_rows(text, wanted):
    table = table_of(text, wanted)
    assert (labels(table), shown(table)) == ([1, 0, 1], [0.5, 0.25, 2])


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("y,a,age\n1,2.5,61\n0,48\n1,3,50\n", [3]),
        ("y,a,note\n1,2.5,\n0,12,5,\n1,3,\n", [3]),
        ("y,sex,a,b\n1,M,2,NA\n0,3,NA\n1,F,NA,4\n", [3]),
        ("id,y,a\n1,2.5\n0,3\n", [2, 3]),
    ],
)
def test_a_line_that_may_be_shifted_is_refused_until_the_caller_says_otherwise(text, lines):
    code, rows, message = refusal(table_of, text)
    assert (code, rows, '"ragged_rows"' in message) == ("ragged_row", lines, True)
    assert table_of(text, ragged_rows="pad").row_count == text.count("\n") - 1


def test_a_spare_cell_that_could_be_at_either_end_is_the_callers_to_place():
    text = "y,a,note\n1,0,5,\n2,1,6,\n3,0,7,\n"
    assert '"row_names"' in refusal(table_of, text)[2]
    assert shown(table_of(text, row_names=True)) == [5, 6, 7]
    assert shown(table_of(text, row_names=False)) == [0, 1, 0]


def test_decimal_commas_after_an_id_are_not_taken_for_row_names():
    assert refusal(table_of, "id,y,a\n1,0,12,5\n2,1,3,5\n3,1,4,5\n")[0] == "ragged_row"


@BOTH
@pytest.mark.parametrize("line", ["nein 3,5", 'nein;"3,5'])
def test_one_bad_line_does_not_change_the_separator(line, wanted):
    text = "y;a\n" + "ja;12,5\n" * 5 + f"{line}\n" + "nein;1,5\n" * 5
    assert refusal(table_of, text, wanted)[1] == [7]


def test_a_list_in_every_row_does_not_change_the_separator():
    assert shown(table_of("y,a,codes\n1,2,x;y\n0,3,x;z\n1,4,u;v\n", ())) == [2, 3, 4]


def test_two_ditto_marks_do_not_swallow_the_rows_between_them():
    text = 'y,a,ward\n1,2,ICU\n0,3,"\n1,4,ER\n0,5,"\n'
    assert refusal(table_of, text)[:2] == ("unclosed_quote", [3])


def auc_and_losses(text):
    table = table_of(text)
    outcomes, results = table.labels("y", pointer=""), marker(table)
    if set(outcomes.names) != {0, 1}:
        return None, 1  # an analysis refuses a third outcome
    rows = np.flatnonzero(results.present & (outcomes.codes >= 0))
    lost = table.row_count - len(rows) + sum(set_aside(table).values())
    ill, well = (results.values[rows][outcomes.codes[rows] == code] for code in (1, 0))
    return (np.sign(ill[:, None] - well).mean() + 1) / 2, lost


def valid_rows(rng, separator):
    def number():
        return str(round(rng.uniform(0, 99), rng.randrange(3))).replace(".", mark)

    mark = rng.choice(".,") if separator in ";\t" else "."
    makers = {
        "id": lambda row: str(row + 1),
        "age": lambda row: str(rng.randrange(20, 90)),
        "male": lambda row: str(row // 2 % 2),
        "b": lambda row: rng.choice([number(), "", "NA"]) if row > 1 else number(),
        "note": lambda row: rng.choice(["", "", "again", "late"]),
    }
    makers = {name: makers[name] for name in rng.sample(list(makers), rng.randrange(4))}
    makers |= {"y": lambda row: str(row % 2), "a": lambda row: number()}
    names = rng.sample(list(makers), len(makers))
    rows = [names, *([makers[name](row) for name in names] for row in range(8))]
    quote, end = rng.choice(["", "", '"']), rng.choice([[], [], [""]])
    return [[quote + cell + quote for cell in row] + end for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("separator", ",;\t|")
def test_one_cell_dropped_added_or_quoted_never_changes_the_auc_unnoticed(separator):
    rng = random.Random(ord(separator))
    refused = 0
    for _ in range(100):
        rows = valid_rows(rng, separator)
        expected, lost = auc_and_losses("\n".join(map(separator.join, rows)))
        assert lost == 0
        row = rng.choice(rows)
        at = rng.randrange(len(row))
        cell = row[at]
        row[at : at + 1] = rng.choice(
            [
                [],
                [],
                ["", cell],
                [cell, "1"],
                ["7", cell],
                [f'"{cell}"'],
                [f'"{cell}'],
                [f'{cell}"'],
            ]
        )
        text = "\n".join(map(separator.join, rows))
        try:
            auc, lost = auc_and_losses(text)
        except InputError:
            refused += 1
        else:
            assert auc == expected or lost, text
    assert 0 < refused < 100


def test_decimal_commas_and_spaces_do_not_outvote_the_headers_tabs():
    text = "y\tsite\ta\n" + "1\tNew York\t1,5\n" * 3 + "0\tNew York\t\n"
    assert shown(table_of(text, ())) == [1.5, 1.5, 1.5, "missing"]
