"""Every kind of column gives what the same values give as JSON."""

import copy
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import roclab
from tests.library.studies import EXAMPLES, HIGHER, SPEC, columns

Y, X = columns()
GAP = np.arange(len(X)) % 7 == 0
WITH_GAPS = [None if gap else x for x, gap in zip(X.tolist(), GAP, strict=True)]
WITH_NAN = np.array(WITH_GAPS, float)


def refusal(call, *arguments, **keys):
    with pytest.raises(roclab.InputError) as caught:
        call(*arguments, **keys)
    return caught.value


WHOLE = {
    **{
        name: X.astype(name)
        for name in ("i1", "u8", ">i4", "f2", "f4", ">f8", "g", "U3", "S3", "T", "O")
    },
    "strided": X.repeat(2)[::2],
    "tuple": tuple(X.tolist()),
    "numpy scalars": list(X.astype("f4")),
    "decimals": [Decimal(x) for x in X.tolist()],
    "pandas": pd.Series(X),
    "pandas index": pd.Index(X),
    "polars": pl.Series(X),
    "polars objects": pl.Series(X.tolist(), dtype=pl.Object),
    "chunks": pa.chunked_array([X[:9], X[9:]]),
}
GAPPED = {
    "none": WITH_GAPS,
    "nan": WITH_NAN,
    "nan in a list": WITH_NAN.tolist(),
    "masked": np.ma.array(X, mask=GAP),
    "masked text": np.ma.array(X.astype(str), mask=GAP),
    "masked objects": np.ma.array(X.astype(object), mask=GAP),
    "list of masked": list(np.ma.array(X, mask=GAP)),
    **{
        f"pandas {name}": pd.Series(WITH_GAPS, dtype=name)
        for name in ("Int64", "Float32", "int64[pyarrow]", "category", "object", "Sparse[float]")
    },
    "pandas text": pd.Series(WITH_GAPS, dtype="Int64").astype("string"),
    "pandas array": pd.array(WITH_GAPS, dtype="Int64"),
    "pandas categorical": pd.Categorical(WITH_GAPS),
    "mixed": pd.Series([pd.NA if x is None else x if x % 2 else str(x) for x in WITH_GAPS]),
    "polars nulls": pl.Series(WITH_GAPS),
    "polars nan": pl.Series(WITH_NAN),
    "polars categories": pl.Series(WITH_GAPS).cast(pl.String).cast(pl.Categorical),
    "polars decimal": pl.Series(WITH_GAPS).cast(pl.Decimal(10, 2)),
}


@pytest.mark.parametrize("kind", WHOLE)
def test_scores_of_any_type(kind):
    curve = roclab.roc(Y, WHOLE[kind], **HIGHER)
    assert curve.auc.estimate == pytest.approx(roc_auc_score(Y, X))
    assert curve.to_dict() == roclab.roc(Y.tolist(), X.tolist(), **HIGHER).to_dict()


@pytest.mark.parametrize("kind", GAPPED)
def test_missing_scores_are_left_out_and_counted(kind):
    curve = roclab.roc(Y, GAPPED[kind], **HIGHER)
    assert curve.auc.estimate == pytest.approx(roc_auc_score(Y[~GAP], X[~GAP]))
    assert [(one.reason, one.count) for one in curve.cases.exclusions] == [("missing", GAP.sum())]


WORDS = [None if gap else ["no", "yes"][y] for y, gap in zip(Y, GAP, strict=True)]


@pytest.mark.parametrize(
    ("outcome", "positive"),
    [
        (np.where(GAP, np.nan, Y), np.int64(1)),
        (np.ma.array(Y == 1, mask=GAP), np.True_),
        (pd.Series(Y == 1, dtype="boolean").mask(GAP), True),
        (pd.Series(WORDS), "yes"),
        (pd.Series(WORDS, dtype=pd.CategoricalDtype(["yes", "unused", "no"])), "yes"),
        (pl.Series(WORDS, dtype=pl.Enum(["yes", "no", "unused"])), ("yes",)),
    ],
)
def test_outcomes_of_any_type(outcome, positive):
    curve = roclab.roc(outcome, X, positive=positive, direction="higher")
    assert curve.auc.estimate == pytest.approx(roc_auc_score(Y[~GAP], X[~GAP]))
    assert curve.cases.exclusions[0].count == GAP.sum()


def test_a_single_precision_score_equals_the_cutoff_that_it_was_written_as():
    fixed = [{"method": "fixed", "threshold": 0.7}]
    curve = roclab.roc([0, 1], np.array([0.1, 0.7], "f4"), **HIGHER, cutoffs=fixed)
    assert curve.cutoffs[0].tp == 1


TABLE = {"y": Y.tolist(), "x": WITH_GAPS, "site": ["007", "12"] * 30, "other": [[1]] * 60}


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(TABLE, index=range(200, 140, -1)),
        pd.DataFrame(TABLE).set_index("site"),
        pd.DataFrame(TABLE).to_dict("records"),
        pd.DataFrame(TABLE).to_dict(),
        pd.DataFrame(TABLE).to_dict("split"),
        pd.DataFrame(TABLE).to_records(),
        pd.DataFrame({f"unused {n}": X / n for n in range(1, 70)} | TABLE),
        pl.DataFrame(TABLE),
        pa.table(TABLE),
    ],
)
def test_tables_of_any_type(table):
    spec = SPEC | {"group": "site"}
    result = roclab.analyze(table, spec)
    assert {curve.group for curve in result.curves} == {"007", "12"}
    assert result.to_dict() == roclab.analyze(None, spec | {"data": TABLE}).to_dict()


def test_series_with_different_indexes_are_neither_aligned_nor_paired():
    y, x = pd.Series(Y), pd.Series(X).sort_values()
    assert refusal(roclab.roc, y, x, **HIGHER).code == "mismatched_index"
    assert refusal(roclab.analyze, {"y": y, "x": x}, SPEC).code == "mismatched_index"
    paired = roclab.roc(y[x.index], x, **HIGHER)
    assert paired.auc.estimate == pytest.approx(roc_auc_score(Y, X))


@pytest.mark.parametrize(
    ("scores", "keys", "words"),
    [
        (X, {"direction": None}, '/markers/0/direction: This key is required: give "higher"'),
        (X, {"direction": "Higher"}, 'Must be "higher" or "lower"'),
        (X, {"positive": None}, "/outcome/positive: This key is required"),
        (X, {"bootstrapp": {}}, 'Did you mean "bootstrap"?'),
        (X, {"prevalence": np.nan}, "/prevalence: Must be text, a finite number"),
        (X, {"group": X % 2}, "2 curves"),
        (X[1:], {}, "equally long"),
        (np.c_[X, X], {}, "the shape (60, 2)"),
        (pd.DataFrame({"x": X}), {}, "the shape (60, 1)"),
        (pl.Series(X).cast(pl.Duration), {}, "A cell must be"),
        (X + 1j, {}, "A cell must be"),
        (X.astype("m8[ns]"), {}, "A cell must be"),
        (set(X), {}, "must be a list"),
        (5, {}, "must be a list"),
    ],
)
def test_bad_input_is_named(scores, keys, words):
    assert words in str(refusal(roclab.roc, Y, scores, **HIGHER | keys))


def test_bad_tables_are_named():
    twice = pd.DataFrame(np.c_[Y, X, X], columns=["y", "x", "x"])
    assert refusal(roclab.analyze, twice, SPEC).code == "duplicate_column"
    for table in (np.c_[Y, X], pd.Series(X), pl.Series(X), [], {}, 5):
        assert refusal(roclab.analyze, table, SPEC).code == "invalid_data"
    assert refusal(roclab.analyze, TABLE, SPEC | {"data": TABLE}).code == "unused_file"


def test_a_text_in_a_spec_never_opens_a_file():
    spec = {"outcome": {"column": "sepsis", "positive": "yes"}}
    spec["markers"] = [{"column": "crp", "direction": "higher"}]
    path = EXAMPLES / "sepsis.csv"
    assert refusal(roclab.analyze, None, spec | {"data": str(path)}).code == "invalid_data"
    assert roclab.analyze(None, spec | {"data": path}).curves[0].cases.total == 180


def test_roc_takes_values_where_a_spec_names_a_column():
    counts = X % 3 + 1
    curve = roclab.roc(Y, pd.Series(X, name="crp"), **HIGHER, count=counts, unit="mg/L")
    assert curve.auc.estimate == pytest.approx(roc_auc_score(Y, X, sample_weight=counts))
    assert (curve.name, curve.scale.unit) == ("crp", "mg/L")


def test_several_files_and_a_second_table(tmp_path):
    frame = pd.DataFrame({"id": range(60), "x": X, "y": Y})
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    frame[["id", "x"]][:25].to_csv(paths[0], index=False)
    frame[["id", "x"]][25:].to_csv(paths[1], index=False)
    frame[["id", "y"]][::-1].to_parquet(tmp_path / "y.parquet", index=False)
    spec = SPEC | {"long": {"subject": "id"}}
    before = copy.deepcopy(spec)
    for outcomes in (frame[["id", "y"]][::-1], tmp_path / "y.parquet"):
        [curve] = roclab.analyze(paths, spec, outcomes=outcomes).curves
        assert curve.auc.estimate == pytest.approx(roc_auc_score(Y, X))
    assert spec == before


def test_samples_share_the_table_unless_they_have_their_own():
    own = SPEC | {"data": pl.DataFrame({"y": Y, "x": -X})}
    first, second = roclab.analyze({"y": Y, "x": X}, {"samples": [SPEC, own]}).curves
    assert first.auc.estimate == pytest.approx(1 - second.auc.estimate)


def test_times_in_a_frame_choose_among_repeats():
    times = pd.to_datetime(["2025-03-02 08:00", "2025-03-01 09:30"] * 2)
    table = {"id": list("aabb"), "y": [0, 0, 1, 1], "x": [9, 1, 2, 3], "at": times}
    spec = SPEC | {"long": {"subject": "id", "time": "at", "repeats": "first"}}
    for at in (
        times,
        times.tz_localize("Europe/Berlin"),
        list(times),
        times.values.astype("M8[m]"),
    ):
        assert roclab.analyze(table | {"at": at}, spec).curves[0].auc.estimate == 1


def test_arrays_are_neither_changed_nor_copied_into_objects():
    y, x = columns(100_000)
    x = np.where(x == 0, np.nan, x)
    before = x.copy()
    roclab.roc(Y, X, **HIGHER)
    tracemalloc.start()
    data = roclab.library.columns.inline_data(pd.DataFrame({"y": y, "x": x}, copy=False), "")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4
    roclab.roc(y, x, **HIGHER, missing=[5])
    roclab.analyze(data, SPEC | {"missing": [5]})
    np.testing.assert_array_equal(x, before)
