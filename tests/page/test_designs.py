"""Each study design, through the controls alone."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page.visitor import cohort, from_columns

pytestmark = pytest.mark.slow
COHORT = cohort()


def begin(user, design=None, **columns):
    user.paste(from_columns(COHORT | columns))
    if design:
        user.select("Kind of study", design)


def test_two_yes_no_tests(user):
    rapid, smear = np.where(COHORT["crp"] > 8, "pos", "neg"), (COHORT["albumin"] < 38).astype(int)
    begin(user, rapid=rapid, smear=smear)
    user.outcome()
    for name, positive in [("rapid", "pos"), ("smear", "1")]:
        user.tick(name, "Yes/no test")
        user.marker(name).get_by_role("radio", name=re.compile(f"^{positive}")).check()
    result = user.result()
    assert result["curves"][0]["cutoffs"][0]["tp"] == sum(
        (rapid == "pos") & (COHORT["state"] == "ill")
    )
    assert result["comparisons"][0]["mcnemar"]
    expect(user.control("Purpose of the cutoff").or_(user.slider)).to_have_count(0)


def test_sampling_weights_and_then_partial_verification(user):
    partly = np.where(np.arange(len(COHORT["id"])) % 4, COHORT["state"], "")
    begin(user, partly=partly)
    user.outcome()
    user.tick()
    user.open("Groups, counts and sampling")
    user.select("Column of sampling weights", "n")
    assert user.result()["provenance"]["spec"]["weight"] == "n"
    user.sees("weight")
    user.outcome("partly")
    user.select("Only some were verified, depending on", "sex")
    user.select("Column of sampling weights", "None")
    assert user.result()["provenance"]["spec"]["verification"]["by"] == ["sex"]
    user.sees("verif")


def test_follow_up_with_a_competing_event(user):
    ending = np.array(["alive", "died", "relapse"])[np.arange(len(COHORT["id"])) % 3]
    begin(user, "An event during follow-up", ending=ending, months=COHORT["age"] / 2)
    user.select("Outcome", "ending")
    user.pick("The event occurred when", "relapse")
    user.pick("Follow-up ended without it when", "alive")
    user.pick("Another event came first when", "died")
    user.select("Column of follow-up times", "months")
    user.type("Times at which to judge the markers", "24, 36")
    user.tick()
    result = user.result()
    assert [curve["horizon"] for curve in result["curves"]] == [24, 36]
    assert result["concordance"]
    expect(user.slider).to_be_visible()


def test_stages_and_then_classes(user):
    begin(user, "A condition in ordered stages")
    user.select("Outcome", "stage")
    for stage in ("none", "mild", "severe"):
        user.click(stage, user.group("Order of the stages"))
    user.tick()
    assert [curve["cases"]["positive"] for curve in user.result()["curves"]] == [80, 40]

    user.select("Kind of study", "Several classes, with a score for each")
    for place, score in enumerate(["age", "albumin", "crp"]):
        user.control("Column of its score").nth(place).select_option(label=score)
    result = user.result()
    assert len(result["curves"]) == 3
    assert result["multiclass"][0]["macro"]


def test_readers_and_a_combination_that_is_refused(user):
    rows = np.arange(len(COHORT["id"]))
    case = rows % 20
    columns = {"case": case, "reader": rows // 20 % 3, "scan": np.where(rows < 60, "CT", "MR")}
    begin(
        user,
        "Several readers rate the same cases",
        **columns,
        state=np.where(case < 8, "ill", "well"),
    )
    user.outcome()
    for role, column in [("readers", "reader"), ("cases", "case"), ("modalities", "scan")]:
        user.select(f"Column of {role}", column)
    user.open("Groups, counts and sampling")
    user.select("Column of ids, if a patient has several rows", "id")
    user.tick()
    user.click("Do without: Column of ids, if a patient has several rows")
    result = user.result()
    assert (len(result["curves"]), len(result["readers"][0]["modalities"])) == (6, 2)


def test_a_screen_of_every_column(user):
    begin(user, "Rank every column as a marker")
    user.outcome()
    user.control("Higher is positive").check()
    user.select("Columns that are not markers", "id")
    assert [row["marker"] for row in user.result()["screen"]] == ["crp", "albumin", "age", "n"]
    expect(user.results.locator(".answer")).to_contain_text("crp")


def test_covariates_several_groups_a_transformed_predictor_and_a_decision_curve(user):
    begin(user)
    user.outcome()
    user.tick()
    user.open("More about crp")
    user.select("Adjust for", "age")
    user.open("Groups, counts and sampling")
    user.select("Separate curves for each group in", "site")
    user.select("Separate curves for each group in", "sex")
    result = user.result()
    assert len(result["curves"]) == 4
    assert result["provenance"]["spec"]["markers"][0]["adjust"] == ["age"]

    user.click("Remove site")
    user.click("Remove sex")
    user.marker("crp").get_by_role("checkbox").first.uncheck()
    user.open("Models and validation")
    user.click("+ Add a model")
    user.select("Predictors", "crp")
    user.open("More about this model")
    user.select("Scale: crp", "Natural logarithm")
    user.open("More figures")
    user.control("A decision curve").check()
    user.type("Risks at which one would treat", "10% 20%")
    [curve] = user.result()["curves"]
    assert "log" in curve["model"]["coefficients"][1]["term"]
    assert curve["decision_curve"]["threshold"] == [0.1, 0.2]
    user.sees("Net benefit")
