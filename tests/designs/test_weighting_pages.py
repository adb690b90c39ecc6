"""The examples in the pages on weights, verification and covariates give the figures there."""

import json
import re
from pathlib import Path

import pytest

from tests.analysis.running import curve_of

PAGES = Path(__file__).parents[2] / "docs" / "designs"


@pytest.mark.parametrize(
    ("page", "key"),
    [("weights", "weight"), ("verification", "verification"), ("covariates", "adjust")],
)
def test_the_example_with_its_key_and_without(page, key):
    text = (PAGES / f"{page}.md").read_text(encoding="utf-8")
    example, sentences = re.search(r"```json\n(.*?)```\n\n(.*?)\n\n", text, re.DOTALL).groups()
    plain = json.loads(example, object_hook=lambda keys: {k: keys[k] for k in keys if k != key})
    figures = []
    for curve in (curve_of(**json.loads(example)), curve_of(**plain)):
        (cutoff,) = curve["cutoffs"]
        shown = (
            [cutoff["sensitivity"], cutoff["specificity"]] if curve["yes_no"] else [curve["auc"]]
        )
        figures += [f"{figure['estimate']:.3f}" for figure in shown]
    assert re.findall(r"0\.\d+", sentences) == figures
