"""Several classes and stages, against scikit-learn and brute force."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from tests.analysis.running import documented, higher, refusal_of, rows_of, run

RNG = np.random.default_rng(3)
LABELS = ["viral", "bacterial", "none", "fungal"]
CODES = RNG.choice(4, 160, p=[0.4, 0.3, 0.2, 0.1])
CHANCES = softmax((RNG.normal(size=(160, 4)) + 1.2 * np.eye(4)[CODES]).round(), axis=1).round(12)
DATA = dict(zip(LABELS, CHANCES.T, strict=True)) | {
    "cause": np.array(LABELS)[CODES],
    "stage": CODES + 1,
    "a": (CODES + RNG.normal(size=160)).round(),
    "b": (CODES + 2 * RNG.normal(size=160)).round(1),
    "site": RNG.choice(["north", "south"], 160),
    "subject": RNG.integers(70, size=160),
}
CLASSES = {
    "data": DATA,
    "outcome": {"column": "cause"},
    "classes": [{"label": label, "column": label} for label in LABELS],
}
STAGES = {
    "data": DATA,
    "outcome": {"column": "stage", "order": [1, 2, 3, 4]},
    "markers": higher("a", "b"),
}
PLAN = {"bootstrap": {"replicates": 40, "seed": 1}, "compare": {}}
EXAMPLES = {
    "classes": CLASSES | PLAN | {"group": "site"},
    "stages": STAGES | PLAN | {"cluster": "subject"},
}


def by_scikit_learn(codes, chances):
    return [
        roc_auc_score(codes, chances, multi_class=kind, average=average)
        for kind, average in (("ovo", "macro"), ("ovr", "macro"), ("ovr", "weighted"))
    ]


def over_pairs_of_stages(codes, scores):
    both = (np.isin(codes, two) for two in combinations(np.unique(codes), 2))
    return np.mean([roc_auc_score(codes[own] == codes[own].max(), scores[own]) for own in both])


def test_each_class_has_its_curve_and_the_means_are_scikit_learns():
    result = run(**CLASSES)
    assert [curve["positive_label"] for curve in result["curves"]] == LABELS
    assert [curve["auc"]["estimate"] for curve in result["curves"]] == pytest.approx(
        [roc_auc_score(k == CODES, CHANCES[:, k]) for k in range(4)]
    )
    (found,) = result["multiclass"]
    means = [found[key]["estimate"] for key in ("pairwise", "macro", "weighted")]
    assert means == pytest.approx(by_scikit_learn(CODES, CHANCES))


def test_stages_have_a_curve_for_each_but_the_first_and_are_compared_within_a_stage():
    result = run(**STAGES, compare={})
    assert [curve["name"] for curve in result["curves"][:3]] == [
        f"a ({k} or above)" for k in (2, 3, 4)
    ]
    assert result["curves"][1]["auc"]["estimate"] == pytest.approx(
        roc_auc_score(CODES >= 2, DATA["a"])
    )
    means = [found["pairwise"]["estimate"] for found in result["multiclass"]]
    assert means == pytest.approx([over_pairs_of_stages(CODES, DATA[name]) for name in "ab"])
    assert [(pair["a"], pair["b"]) for pair in result["comparisons"]] == [
        (f"a ({k} or above)", f"b ({k} or above)") for k in (2, 3, 4)
    ]


@pytest.mark.slow
def test_standard_errors_are_near_the_jackknifes():
    others = [np.arange(160) != row for row in range(160)]
    left_out = [
        [
            *by_scikit_learn(CODES[own], CHANCES[own]),
            over_pairs_of_stages(CODES[own], DATA["a"][own]),
        ]
        for own in others
    ]
    (classes,), stages = run(**CLASSES)["multiclass"], run(**STAGES)["multiclass"][0]
    found = [
        *(classes[key]["se"] for key in ("pairwise", "macro", "weighted")),
        stages["pairwise"]["se"],
    ]
    assert found == pytest.approx(np.std(left_out, axis=0) * np.sqrt(159), rel=0.03)


def test_two_stages_are_an_ordinary_study():
    result = run(
        **STAGES
        | {"data": rows_of(DATA, CODES < 2), "outcome": {"column": "stage", "order": [1, 2]}}
    )
    auc, mean = result["curves"][0]["auc"], result["multiclass"][0]["pairwise"]
    assert (mean["estimate"], mean["se"]) == pytest.approx((auc["estimate"], auc["se"]))


def test_a_missing_score_is_counted_by_its_curve_and_leaves_the_means_their_complete_cases():
    result = run(**CLASSES | {"data": DATA | {"viral": [None, *CHANCES[1:, 0].tolist()]}})
    (lost,) = result["curves"][0]["cases"]["exclusions"]
    assert (lost["count"], lost["positive"]) == (1, int(CODES[0] == 0))
    (found,) = result["multiclass"]
    assert found["n"] == 159
    assert found["macro"]["estimate"] == pytest.approx(by_scikit_learn(CODES[1:], CHANCES[1:])[1])


@pytest.mark.parametrize(
    ("spec", "code", "pointer"),
    [
        (CLASSES | {"classes": CLASSES["classes"][:3]}, "extra_outcome_labels", "/classes"),
        (
            CLASSES | {"outcome": {"column": "cause", "positive": "viral"}},
            "invalid_spec",
            "/outcome/positive",
        ),
        (CLASSES | {"markers": higher("a")}, "invalid_spec", "/markers"),
        (CLASSES | {"prevalence": 0.1}, "invalid_spec", "/prevalence"),
        (
            STAGES | {"outcome": {"column": "stage", "order": [1, 2, 3, 4, 5]}},
            "label_not_found",
            "/outcome/order/4",
        ),
        (
            STAGES | {"outcome": {"column": "stage", "order": [1, 2, 3, 3.0]}},
            "invalid_spec",
            "/outcome/order/3",
        ),
        (STAGES | {"models": [{"name": "m", "predictors": ["a"]}]}, "invalid_spec", "/models"),
    ],
)
def test_what_has_no_meaning_is_refused(spec, code, pointer):
    error = refusal_of(**spec)
    assert (error.code, error.faults[0].pointer) == (code, pointer)
    assert code != "extra_outcome_labels" or error.faults[0].row == np.argmax(CODES == 3) + 1


def test_the_manuals_examples_give_the_answers_shown():
    page, specs = documented("designs/multiclass.md")
    for spec in specs:
        mean = run(**spec)["multiclass"][0]["pairwise"]
        assert "{:.3f} ({:.3f} to {:.3f})".format(mean["estimate"], *mean["ci"]) in page
