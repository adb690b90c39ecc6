"""Groups that several columns make."""

import numpy as np

from tests.analysis.running import higher, run, synthetic


def test_several_columns_equal_one_column_of_their_combinations():
    data = synthetic(200)
    data["site"] = np.where(np.arange(200) < 5, None, data["site"])
    data["both"] = [
        s and f"{s}, {part}" for s, part in zip(data["site"], data["part"], strict=True)
    ]
    spec = {"data": data, "markers": higher("a", "b"), "compare": {}}
    crossed, joined = run(**spec, group=["site", "part"]), run(**spec, group="both")
    assert crossed["curves"][0]["name"] == "a (north, fit)"
    assert crossed["inputs"][0]["without_group"] == 5
    for key in ("curves", "comparisons", "inputs"):
        assert crossed[key] == joined[key]


def test_combinations_that_read_alike_stay_separate_cases():
    data = synthetic(60) | {"first": ["x, y", "x"] * 30, "second": ["z", "y, z"] * 30}
    found = run(data=data, markers=higher("a"), group=["first", "second"], compare={})
    assert [curve["group"] for curve in found["curves"]] == ["x, y, z", "x, y, z #2"]
    assert found["comparisons"][0]["design"] == "unpaired"
