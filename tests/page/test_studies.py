"""Whole studies, through the controls alone."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.page.visitor import ILL, ROWS, WELL, cohort, from_columns, table

pytestmark = pytest.mark.slow
LAB = Path(__file__).parents[2] / "examples" / "lab"


def test_the_simple_study_takes_four_choices_and_none_is_made_for_the_user(user):
    expect(user.setup.locator("select, summary")).to_have_count(0)
    user.paste(table())
    user.sees("Choose the column that holds the outcome")
    user.select("Outcome", "state")
    user.sees("Say which label means")
    user.pick("The condition is present when", "ill")
    user.control("crp").check()
    user.sees("Say which results of “crp” point")
    user.click("Go there")
    expect(user.control("Higher is positive")).to_be_focused()
    assert not user.jobs
    user.control("Lower is positive").check()
    user.sees_auc(0.1)
    user.control("Higher is positive").check()
    user.sees_auc(0.9)
    assert user.page.get_by_role("img", name="ROC").evaluate("img => img.decode().then(() => true)")
    assert user.counts() == [3, 0, 1, 5]
    user.slider.press("ArrowRight")
    assert user.counts() == [3, 1, 1, 4]
    user.select("Purpose of the cutoff", "Screening: miss few patients")
    user.await_results()
    assert user.counts() == [4, 2, 0, 3]


def test_each_example_is_analysed_and_says_that_it_is_synthetic(user):
    for example, curves in [("Two tests", 2), ("Two cohorts", 2), ("Three settings", 3)]:
        user.click(example)
        result = user.result()
        assert len(result["curves"]) == curves
        assert result["comparisons"]
        expect(user.results.locator("h2")).to_contain_text("Synthetic")


def test_cutoffs_of_each_purpose_at_another_level(user):
    user.study()
    user.select("Purpose of the cutoff", "Confirming: few false alarms")
    user.type("Specificity of at least", "80")
    user.click("+ Add a cutoff")
    user.type("Cutoff", "1,000")
    user.sees("Write a point for decimals")
    user.type("Cutoff", "2,5")
    user.open("Prevalence and confidence level")
    user.type("Confidence level", "90")
    user.type("Prevalence", "0.7%")
    spec = user.saved_spec()
    assert (spec["confidence"], spec["prevalence"]) == (0.9, 0.007)
    assert spec["cutoffs"] == [
        {"method": "min_specificity", "target": 0.8},
        {"method": "fixed", "threshold": 2.5},
    ]
    user.sees("90% CI")


def test_models_groups_counts_clusters_validation_and_filters(user):
    columns = cohort()
    user.study(from_columns(columns))
    user.open("Groups, counts and sampling")
    user.select("Separate curves for each group in", "sex")
    user.select("Column of counts, if a row stands for several patients", "n")
    user.open("Filters")
    user.click("+ Add a filter")
    user.select("Filter by", "age")
    user.type("At least", "18")
    adults = columns["age"] >= 18
    assert [curve["cases"]["analyzed"] for curve in user.result()["curves"]] == [
        columns["n"][adults & (columns["sex"] == sex)].sum() for sex in "fm"
    ]

    user.click("Remove sex")
    user.select("Column of counts, if a row stands for several patients", "None")
    user.select("Column of ids, if a patient has several rows", "id")
    user.open("Models and validation")
    user.click("+ Add a model")
    user.select("Predictors", "crp")
    user.select("Predictors", "albumin")
    user.select("Column that sets a part aside for validation", "site")
    user.pick("Choose cutoffs and fit models on", "north")
    user.pick("Judge them on", "south")
    marker, model = user.result()["curves"]
    judged = adults & (columns["site"] == "south")
    assert marker["cases"]["clusters"] == len(set(columns["id"][judged]))
    assert len(model["model"]["coefficients"]) == 3
    user.sees("Odds ratio")


def test_a_figure_that_is_asked_for_comes_into_view(user):
    user.click("Two tests")
    user.await_results()
    user.open("More figures")
    user.control("A grey zone between ruling out and ruling in").check()
    user.type("from", "90", user.group("Partial AUC, at specificities"))
    user.open("Bands and resampling")
    user.control("A band that holds the whole curve at once").check()
    user.setup.get_by_text("Comparisons").click()
    user.type("Margin of non-inferiority", "0.05")
    user.await_results()
    captions = user.results.locator(".caption")
    for figure in ("partial", "zone", "inferior"):
        expect(captions.filter(has_text=figure).first).to_be_visible()
    assert b"simultaneous" in user.download("Save the roc plot as SVG")


def test_a_typed_two_by_two_table(user):
    user.click("Type a 2×2 table")
    cells = {"True positives": 45, "False positives": 10, "False negatives": 5, "True negatives": 0}
    for name, count in cells.items():
        user.type(name, f"{count}.5")
    user.sees("Type a whole number")
    for name, count in cells.items():
        user.type(name, str(count))
    [cutoff] = user.result()["curves"][0]["cutoffs"]
    assert [cutoff[cell] for cell in ("tp", "fp", "fn", "tn")] == [45, 10, 5, 0]
    user.sees("90.0%")


def test_an_export_with_one_row_a_result_and_a_table_of_diagnoses(user):
    user.choose_file(LAB / "troponin" / "results.csv")
    user.open("Laboratory exports")
    user.select("Each row is", "One result of one test")
    user.select("Column of patient ids", "Encounter")
    user.select("Column of test names", "Test")
    user.select("Column of results", "Result")
    user.choose_file(LAB / "troponin" / "diagnoses.csv", "Choose the file of outcomes")
    user.select("Its column of patient ids", "encounter")
    user.select("When a result was taken", "Collected")
    user.select("Use only results around the time in", "admitted")
    user.type("To, in hours after it", "3")
    user.select("Outcome", "icd10")
    user.control("Present if any of a patient’s rows says so").check()
    user.pick("The condition is present when", "I21.0", "I21.4")
    user.open("Filters")
    user.click("+ Add a filter")
    user.select("Filter by", "age")
    user.type("At least", "18")
    user.tick("Troponin T")
    user.click("Of repeated results, use: The first", user.alert)
    user.sees_auc(0.940)  # as in docs/laboratory.md


def test_hl7_messages_with_a_saved_spec(user):
    user.choose_file(LAB / "results.hl7")
    user.choose_file(LAB / "messages.json", "Load saved choices")
    user.sees("Add the table of outcomes")
    user.choose_file(LAB / "outcomes.csv", "Choose the file of outcomes")
    user.sees_auc(0.894)


def test_two_files_are_separate_samples_if_the_user_says_so(user):
    european = table(separator=";").replace(".", ",").encode("utf-16")
    user.drop({"north.csv": table(separator=",").encode(), "south.csv": european})
    user.click("Separate samples of patients")
    for number in (1, 2):
        sample = user.page.get_by_role("region", name=f"Sample {number}")
        user.outcome(within=sample)
        user.tick(within=sample)
    result = user.result()
    assert [curve["sample"] for curve in result["curves"]] == ["north", "south"]
    assert result["comparisons"][0]["design"] == "unpaired"


def test_an_outcome_of_three_labels_and_one_defined_by_a_number(user):
    user.study(table([*ROWS, ("unsure", 8)]))
    user.sees("Say which labels mean that the condition is absent")
    user.pick("It is absent when", "well")
    user.sees_auc(0.9)
    user.paste(
        from_columns({"glucose": [150, 141, 140, 200, 139, 90, 80, 99, 70], "crp": ILL + WELL})
    )
    user.select("Outcome", "glucose")
    user.control("A range of values defines the condition").check()
    user.type("Present from", "140")
    assert user.saved_spec()["outcome"] == {"column": "glucose", "positive": {"min": 140}}
    user.sees_auc(0.9)
