import pytest

from roclab.analysis.planning import PlanSpec
from roclab.analysis.spec import Spec
from roclab.errors import InputError
from roclab.schemas.derive import load

SPEC = {
    "outcome": {"column": "y", "positive": 1},
    "markers": [{"column": "a", "direction": "higher"}],
}


def faults(kind, body):
    with pytest.raises(InputError) as caught:
        load(kind, body)
    return {fault.pointer: fault.message for fault in caught.value.faults}


def test_all_faults_are_reported_together_with_how_to_mend_them():
    found = faults(
        Spec, SPEC | {"markers": [{"column": "a"}], "confidense": 0.9, "prevalence": 5, "a/b": 1}
    )
    assert found["/markers/0/direction"].startswith('This key is required: give "higher" or')
    assert found["/confidense"] == 'Unknown key "confidense". Did you mean "confidence"?'
    assert found["/prevalence"] == "Must be at most 0.999999999."
    assert "/a~1b" in found


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"confidence": "0.9"}, "/confidence"),
        ({"confidence": True}, "/confidence"),
        ({"smooth": 1}, "/smooth"),
        ({"bootstrap": {"replicates": 2.5}}, "/bootstrap/replicates"),
        ({"points": 1}, "/points"),
        ({"markers": {"column": "a"}}, "/markers"),
        ({"outcome": {"column": "y", "positive": [{}]}}, "/outcome/positive/0"),
        ({"partial_auc": {"specificity": [0.9, 0.9]}}, "/partial_auc"),
        ({"samples": [SPEC]}, "/outcome"),
    ],
)
def test_values_are_never_coerced_or_guessed(change, pointer):
    assert pointer in faults(Spec, SPEC | change)


def test_keys_at_the_top_apply_to_each_sample():
    spec = load(Spec, {"samples": [SPEC, SPEC | {"count": "own"}], "count": "n"})
    assert [(s.name, s.count) for _, s in spec.sources()] == [
        ("sample 1", "n"),
        ("sample 2", "own"),
    ]


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({"goal": "auc", "auc": 0.8}, "/power"),
        ({"goal": "auc", "auc": 0.5, "power": 0.8}, "/auc"),
        ({"goal": "paired_aucs", "auc": 0.8, "other_auc": 0.7, "power": 0.8}, "/correlation"),
        ({"goal": "auc_width", "auc": 0.8, "width": 0.1, "sensitivity": 0.9}, "/sensitivity"),
    ],
)
def test_a_plan_names_what_it_lacks(body, pointer):
    assert list(faults(PlanSpec, body)) == [pointer]
