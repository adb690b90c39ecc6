"""Net benefit, and that one module and one line of the registry bring it through every door."""

import csv
import io

import numpy as np
import pytest
from scipy.special import expit
from statsmodels.stats.proportion import confint_proportions_2indep

from roclab.analysis.figures import analyse
from roclab.analysis.results import StudyResult
from roclab.analysis.spec import Spec
from roclab.reports.compose import compose
from roclab.reports.summary import summary_csv
from roclab.schemas.derive import schema_for
from tests.analysis.running import curve_of, higher, refusal_of, run, study_of, synthetic

DATA = synthetic(300)
DATA["risk"] = expit(2 * DATA["a"] - 1.5).round(2)
THRESHOLDS = [0, 0.1, 0.25, 0.5, 0.99]
SPEC = {
    "data": DATA,
    "markers": higher("risk", probability=True),
    "decision_curve": {"thresholds": THRESHOLDS},
}
EXAMPLES = {"a probability and a model": SPEC | {"models": [{"name": "m", "predictors": ["b"]}]}}


def test_net_benefit_is_the_mean_gain_of_each_patient():
    found = curve_of(**SPEC)["decision_curve"]
    for k, threshold in enumerate(THRESHOLDS):
        gains = np.where(DATA["y"], 1, -threshold / (1 - threshold))
        assert found["net_benefit"][k] == pytest.approx(
            np.mean(gains * (DATA["risk"] >= threshold))
        )
        assert found["treat_all"][k] == pytest.approx(gains.mean())
        assert found["lower"][k] <= found["net_benefit"][k] <= found["upper"][k]


def test_at_even_odds_the_interval_is_half_of_newcombes_for_a_difference():
    found = curve_of(**SPEC, prevalence=0.5)["decision_curve"]
    ill, well = ((DATA["risk"] >= 0.5)[DATA["y"] == y] for y in (1, 0))
    wanted = confint_proportions_2indep(ill.sum(), len(ill), well.sum(), len(well), "newcomb")
    assert [2 * found[side][3] for side in ("lower", "upper")] == pytest.approx(wanted)


def test_it_needs_a_probability():
    assert refusal_of(**SPEC | {"markers": higher("a")}).faults[0].pointer == "/decision_curve"


def test_it_reaches_the_schemas_the_report_and_the_batch_summary():
    assert "decision_curve" in schema_for(Spec)().fields
    assert "decision_curve" in schema_for(StudyResult)().fields["curves"].inner.schema.fields
    assert "Net benefit of treating" in repr(compose(analyse(study_of(**SPEC)), 100))
    item = {"id": "one", "status": "succeeded", "result": run(**SPEC)}
    (row,) = csv.DictReader(io.StringIO("".join(summary_csv([item]))))
    assert row["net_benefit"].startswith(f"0.0: {DATA['y'].mean()}; 0.1: ")
