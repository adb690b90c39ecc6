"""Plans for a performance goal or a margin, against the tests that roclab then runs."""

import numpy as np
import pytest
from scipy.special import ndtri
from scipy.stats import binom, multinomial
from statsmodels.stats.proportion import proportion_confint

from roclab.analysis.planning import PlanSpec, plan
from roclab.errors import InputError
from roclab.stats.comparisons.mcnemar import Discordance, mcnemar
from tests.analysis.running import higher, run


@pytest.mark.parametrize(("interval", "peer"), [("wilson", "wilson"), ("clopper_pearson", "beta")])
@pytest.mark.parametrize(
    ("share", "goal", "sides"), [(0.95, 0.85, 2), (0.7, 0.5, 1), (0.999, 0.97, 2)]
)
def test_a_goal_needs_the_size_from_which_on_its_power_holds(interval, peer, share, goal, sides):
    def power(size):
        hits = np.arange(size + 1)
        lower = proportion_confint(hits, size, 0.1 / sides, peer)[0]
        return binom.pmf(hits, size, share) @ (lower > goal)

    keys = {"performance_goal": goal, "proportion_interval": interval, "sides": sides}
    found = plan(PlanSpec(goal="specificity", specificity=share, power=0.9, ratio=4, **keys))
    assert found.power == pytest.approx(power(found.negatives))
    assert power(found.negatives - 1) < 0.9 <= min(map(power, found.negatives + np.arange(60)))
    assert found.positives == np.ceil(found.negatives / 4)


@pytest.mark.parametrize(("other", "discordance"), [(0.9, 0.1), (0.8, 0.1), (0.93, 0.15)])
def test_the_power_for_a_paired_margin_is_the_chance_that_the_interval_clears_it(
    other, discordance
):
    keys = {"other_sensitivity": other, "discordance": discordance, "margin": 0.15}
    found = plan(PlanSpec(goal="paired_sensitivities", sensitivity=0.9, positives=40, **keys))
    shares = np.array([discordance + 0.9 - other, discordance - 0.9 + other, 2 - 2 * discordance])

    def passes(a, b):
        test = mcnemar(Discordance(40, a, b, 1), confidence=0.95, alternative="two_sided")
        return test.difference.ci[0] > -0.15

    passing = [(a, b, 40 - a - b) for a in range(41) for b in range(41 - a) if passes(a, b)]
    assert found.power == pytest.approx(multinomial.pmf(passing, 40, shares.clip(0) / 2).sum())


@pytest.mark.slow
@pytest.mark.parametrize(("auc", "other", "margin"), [(0.8, 0.8, 0.1), (0.95, 0.93, 0.05)])
def test_simulated_studies_show_non_inferiority_as_often_as_planned(auc, other, margin):
    rng, y, pairs = np.random.default_rng(1), np.repeat([1, 0], [40, 80]), []
    for _ in range(300):
        noise = (rng.normal(size=(2, len(y))) + rng.normal(size=len(y))) / np.sqrt(2)
        a, b = noise + np.sqrt(2) * ndtri([[auc], [other]]) * y
        spec = {"markers": higher("a", "b"), "cutoffs": [], "compare": {"margin": margin}}
        pairs += run(data={"y": y, "a": a, "b": b}, points="none", **spec)["comparisons"]
    correlation = np.corrcoef([[pair[key] for pair in pairs] for key in ("auc_a", "auc_b")])[0, 1]
    keys = {"auc": auc, "other_auc": other, "margin": margin, "correlation": correlation}
    planned = plan(PlanSpec(goal="paired_aucs", positives=40, ratio=2, **keys)).power
    shown = np.mean([pair["non_inferiority"]["non_inferior"] for pair in pairs])
    assert shown == pytest.approx(planned, abs=0.07)


def test_a_planned_size_is_the_least_that_has_the_power():
    keys = {
        "goal": "paired_aucs",
        "auc": 0.85,
        "other_auc": 0.85,
        "correlation": 0.5,
        "margin": 0.05,
    }
    found = plan(PlanSpec(**keys, power=0.8, ratio=2))
    assert plan(PlanSpec(**keys, positives=found.positives - 1, ratio=2)).power < 0.8 <= found.power


@pytest.mark.parametrize(
    ("keys", "pointer"),
    [
        ({"goal": "sensitivity", "sensitivity": 0.8, "performance_goal": 0.8}, "/performance_goal"),
        ({"goal": "sensitivity", "sensitivity": 0.8}, "/performance_goal"),
        ({"goal": "auc", "auc": 0.8, "margin": 0.1}, "/margin"),
        ({"goal": "unpaired_aucs", "auc": 0.7, "other_auc": 0.8, "margin": 0.1}, "/margin"),
        (
            {"goal": "paired_specificities", "specificity": 0.95, "other_specificity": 0.95}
            | {"margin": 0.1, "discordance": 0.2},
            "/discordance",
        ),
    ],
)
def test_a_plan_that_cannot_succeed_is_refused(keys, pointer):
    with pytest.raises(InputError) as caught:
        PlanSpec(power=0.8, **keys)
    assert caught.value.faults[0].pointer == pointer
