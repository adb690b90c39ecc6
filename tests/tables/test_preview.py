import pytest

from roclab.limits import Limits
from roclab.tables.preview import PreviewSource, preview
from roclab.tables.sources import Sources, Upload
from roclab.tables.summary import ResultColumns


def previewed(*texts, **options):
    files = [Upload(f"{place}.csv", text.encode()) for place, text in enumerate(texts)]
    return preview(PreviewSource(**options), Sources({"file": files}, lambda _: None, Limits()))


def test_the_first_rows_come_with_their_line_numbers_and_the_names_that_a_spec_needs():
    found = previewed("Ward 3\n\nstate,crp,crp\n" + "ill,1,\n\nwell,<2,3\n" * 10)
    assert (found.header_row, found.table.rows) == (3, 20)
    assert [column.name for column in found.table.columns] == ["state", "crp#1", "crp#2"]
    assert found.row_numbers == (4, 6, 7, 9, 10, 12, 13, 15)
    assert [cells[:2] for cells in found.cells] == [("ill", "well"), ("1", "<2"), ("", "3")]


def test_rows_of_several_files_are_numbered_within_their_file():
    assert previewed("a,b\n1,2\n", "a,b\n3,4\n5,6\n").row_numbers == (2, 2, 3)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([*range(300), *["ND"] * 700, "QNS", "<1"], [("ND", 700)]),
        ([0, 0, 0, "1+", "2+"], [("1+", 1), ("2+", 1)]),
        ([1, 2], []),
        ([f"patient {number}" for number in range(300)], None),
    ],
)
def test_words_are_the_texts_that_need_a_meaning(cells, words):
    found = previewed("a,b\n" + "".join(f"1,{cell}\n" for cell in cells)).table.columns[1].words
    assert words == (None if found is None else [(word.label, word.count) for word in found])


def test_the_tests_of_an_export_are_described_once_their_columns_are_named():
    export = "id,test,result\n1,crp,5\n1,culture,neg\n2,crp,7\n"
    tests = previewed(export, tests=ResultColumns("test", "result")).table.tests
    assert [(one.name, one.type) for one in tests] == [("crp", "number"), ("culture", "text")]
    assert previewed(export, tests=ResultColumns("code", "result")).table.tests == ()


def test_a_cell_that_is_no_single_value_does_not_refuse_the_preview():
    assert previewed('{"a": [1, 2], "b": [[1], "x"]}').cells == (("1", "2"), ("…", "x"))
