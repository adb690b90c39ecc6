import pytest

from roclab.schemas import stored
from tests.analysis.running import higher, study_of


def test_a_stored_study_holds_only_the_columns_that_it_analyses():
    data = {"y": [1, 1, 0, 0], "a": [4, 2, 3, 1], "patient": ["P-1701", "P-2", "P-3", "P-4"]}
    packed = stored.pack_study(study_of(data=data, markers=higher("a")))
    assert b"P-1701" not in packed
    assert stored.unpack_study(packed).curves[0].cases.scores.tolist() == data["a"]


def test_a_study_in_a_later_format_is_not_misread(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(stored, "VERSION", stored.VERSION + 1)
        packed = stored.pack_study(study_of(data={"y": [1, 0], "a": [2, 1]}, markers=higher("a")))
    with pytest.raises(ValueError, match="later release"):
        stored.unpack_study(packed)


def test_rows_are_stored_only_where_some_were_left_out_and_version_2_still_loads(monkeypatch):
    data = {"y": [1, 1, 0, 0], "a": [4, 2, 3, 1], "b": [4, None, 3, 1]}
    study = study_of(data=data, markers=higher("a", "b"))
    packed = stored.pack_study(study)
    with monkeypatch.context() as earlier:
        earlier.setattr(stored, "VERSION", 2)
        earlier.setattr(stored, "_has_first_rows", lambda _: False)
        with_rows = stored.pack_study(study)
    assert len(packed) < len(with_rows)
    for each in (packed, with_rows):
        rows = [curve.cases.rows.tolist() for curve in stored.unpack_study(each).curves]
        assert rows == [[0, 1, 2, 3], [0, 2, 3]]
