"""However small or odd a study, it gives a result or a refusal."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from roclab.analysis.results import StudyResult
from roclab.errors import InputError
from roclab.schemas.derive import load
from tests.analysis.running import run

NUMBERS = [0, 0.0, -0.0, 1, 2, 0.5, 0.25, -3, 1e-300, 1.7e308, -1.7e308]
CELLS = {
    "y": [0, 1, 0, 1, 0, 1, None],
    "a": [*NUMBERS, None],
    "b": [1, 2, 3, 4, 5, "<1", ">5", None],
    "p": [0, 1, 0.5, 0.1, 0.9, 1e-300],
    "g": ["x", "y"],
    "s": [1, 2, 3, 4, 5, 6],
    "n": [0, 1, 1, 2, 30],
}
shares = st.sampled_from([1e-6, 0.3, 0.9, 1])
directions = st.sampled_from(["higher", "lower"])
tables = st.integers(2, 14).flatmap(
    lambda size: st.fixed_dictionaries(
        {
            name: st.lists(st.sampled_from(cells), min_size=size, max_size=size)
            for name, cells in CELLS.items()
        }
    )
)
specs = st.fixed_dictionaries(
    {
        "data": tables,
        "markers": st.tuples(
            st.fixed_dictionaries(
                {"column": st.just("a"), "direction": directions, "intervals": st.just([0, 1])}
            ),
            st.fixed_dictionaries(
                {"column": st.just("b"), "direction": directions, "intervals": st.just("each")}
            ),
            st.just({"column": "p", "direction": "higher", "probability": True}),
        ),
        "cutoffs": shares.map(
            lambda target: [
                {"method": "youden"},
                {"method": "cost", "cost_ratio": 0.1},
                {"method": "min_specificity", "target": target},
                {"method": "fixed", "threshold": 2},
            ]
        ),
        "grey_zone": st.fixed_dictionaries({"sensitivity": shares, "specificity": shares}),
        "partial_auc": st.just({"sensitivity": [0.2, 1]}),
        "specificity_at": st.just([0, 1]),
        "precision_recall": st.just(True),
        "smooth": st.just(True),
        "bootstrap": st.just({"replicates": 5, "seed": 1, "simultaneous": True}),
        "compare": st.sampled_from(
            [
                {"margin": 0.1},
                {"method": "venkatraman"},
                {"method": "bootstrap", "measure": "partial_auc"},
            ]
        ),
    },
    optional={
        "models": st.sampled_from([["a"], ["p", "g"], ["a", "p"]]).map(
            lambda p: [{"name": "m", "predictors": p}]
        ),
        "group": st.just("g"),
        "count": st.just("n"),
        "cluster": st.just("s"),
        "split": st.just({"column": "s", "derivation": [1, 2, 3], "validation": [4, 5]}),
        "prevalence": st.sampled_from([1e-9, 0.3, 0.999999999]),
        "points": st.sampled_from(["none", "all", 2, 3]),
    },
)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(derandomize=True, max_examples=400, deadline=None, database=None, phases=[Phase.generate])
@given(specs)
def test_a_study_gives_a_valid_result_or_a_refusal(spec):
    try:
        result = run(**spec)
    except InputError:
        return
    for curve in load(StudyResult, result).curves:
        assert curve.cases.total == curve.cases.analyzed + sum(
            e.count for e in curve.cases.exclusions
        )
