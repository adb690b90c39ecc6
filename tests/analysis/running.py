"""Running a spec in this process, from JSON to JSON, as the service and its workers do."""

import re
from pathlib import Path

import numpy as np
import orjson
import pytest

from roclab.errors import InputError
from roclab.intake import study_from
from roclab.library import running
from roclab.limits import Limits
from roclab.schemas.derive import to_json
from roclab.schemas.stored import pack_study, unpack_study

OUTCOME = {"column": "y", "positive": 1}
# They print thresholds to the last digit.
RULES_IN_WORDS = {"rule", "rule_a", "rule_b", "label", "rounded_rule", "rounded_label"}


def higher(*columns, **keys):
    return [{"column": column, "direction": "higher", **keys} for column in columns]


def study_of(limits=None, **keys):
    body = keys if "samples" in keys else {"outcome": OUTCOME, **keys}
    return study_from(orjson.loads(to_json(body)), uploads={}, limits=limits or Limits())


def result_of(study):
    return orjson.loads(to_json(running.run(unpack_study(pack_study(study)))))


def run(**keys):
    return result_of(study_of(**keys))


def curve_of(**keys):
    return run(**keys)["curves"][0]


def refusal_of(**keys):
    with pytest.raises(InputError) as caught:
        study_of(**keys)
    return caught.value


def documented(page):
    """A page of the manual, and the specs that it shows."""
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    return text, [orjson.loads(spec) for spec in re.findall(r"```json\n(.*?)```", text, re.DOTALL)]


def codes(result):
    return {warning["code"] for warning in result["warnings"]}


def synthetic(rows, seed=0, digits=1):
    """Three correlated markers with ties, a group, a part, and subjects with several rows."""
    rng = np.random.default_rng(seed)
    y, shared = (rng.random(rows) < 0.4).astype(int), rng.normal(size=rows)
    subject = rng.integers(rows // 3, size=rows)
    markers = {
        name: np.round(shift * y + 0.6 * shared + 0.8 * rng.normal(size=rows), digits)
        for name, shift in (("a", 1.4), ("b", 0.9), ("c", 0.4))
    }
    return {
        "y": y,
        **markers,
        "site": rng.choice(["north", "south"], rows),
        "part": np.where(subject % 2, "fit", "test"),
        "subject": subject,
        "n": rng.integers(4, size=rows),
    }


def rows_of(data, places):
    return {name: np.asarray(column)[places] for name, column in data.items()}


def assert_close(got, wanted, path=""):
    """The same JSON, but for rounding."""
    if isinstance(wanted, dict):
        assert got.keys() == wanted.keys(), path
        for key in wanted.keys() - RULES_IN_WORDS:
            assert_close(got[key], wanted[key], f"{path}/{key}")
    elif isinstance(wanted, list):
        assert len(got) == len(wanted), path
        for index, pair in enumerate(zip(got, wanted, strict=True)):
            assert_close(*pair, f"{path}/{index}")
    elif isinstance(wanted, float):
        assert got == pytest.approx(wanted, rel=1e-8, abs=1e-11), path
    else:
        assert got == wanted, path
