"""Synthetic studies that between them hold every part of a result."""

import csv
import json
from functools import cache
from pathlib import Path

import numpy as np

from roclab.analysis.figures import analyse
from roclab.analysis.work import finish, piece_count, run_piece
from roclab.reports.findings import findings
from roclab.reports.reading import read_result
from roclab.reports.render import render
from roclab.reports.requests import RenderRequest
from roclab.reports.scope import Scope
from roclab.schemas.derive import to_json
from tests.support.bench import maker

EXAMPLES = Path(__file__).parents[2] / "examples"
LEVELS = ["negative", "trace", "+", "++", "+++"]
HOSTILE = [
    "<script>alert(1)</script>",
    "=1+1",
    "$_a_$",
    "Тропонин µg/L",
    '<img src="x"/> &amp; {{7*7}}',
    "<r><t>x</t></r>",
]
OUTCOME = {"column": "ill", "positive": "yes"}
BOOTSTRAP = {"replicates": 200, "seed": 1}


def markers(names, rows=160):
    """Binormal markers, each weaker than the last."""
    random, ill = np.random.default_rng(1), np.arange(rows) % 3 == 0
    data = {"ill": np.where(ill, "yes", "no").tolist()}
    for place, name in enumerate(names):
        shift = 2 - 1.8 * place / len(names)
        data[name] = (10 + random.normal(shift * ill)).round(6 if rows > 1000 else 2).tolist()
    return {
        "data": data,
        "outcome": OUTCOME,
        "markers": [{"column": name, "direction": "higher"} for name in names],
    }


def laboratory(rows=240):
    """A censored, a falling and an ordinal marker, with missing results."""
    random, ill = np.random.default_rng(2), np.arange(rows) % 3 == 0
    crp = np.exp(random.normal(1.2 + 2 * ill, 1.6)).round(1)
    data = {
        "ill": np.where(ill, "yes", "no").tolist(),
        "CRP": ["<0.6" if v < 0.6 else ">200" if v > 200 else v for v in crp.tolist()],
        "Hb": random.normal(13.5 - 1.6 * ill, 1.5).round(1).tolist(),
        "Dipstick": [LEVELS[int(v)] for v in random.normal(1.2 + 1.5 * ill, 1.2).clip(0, 4)],
        "age": random.normal(55 + 8 * ill, 12).round().tolist(),
        "sex": random.choice(["F", "M"], rows).tolist(),
        "part": ["early", "late"] * (rows // 2),
        "patient": (np.arange(rows) // 2).tolist(),
    }
    data["CRP"][4], data["CRP"][9], data["Hb"][5], data["ill"][7] = None, "hemolyzed", None, None
    return {
        "data": data,
        "outcome": OUTCOME,
        "markers": [
            {"column": "CRP", "direction": "higher", "unit": "mg/L", "intervals": [3, 10, 50]},
            {"column": "Hb", "direction": "lower", "unit": "g/dL"},
            {"column": "Dipstick", "direction": "higher", "levels": LEVELS, "intervals": "each"},
        ],
        "cutoffs": [
            {"method": "youden"},
            {"method": "fixed", "marker": "CRP", "threshold": 10},
            {"method": "fixed", "marker": "Hb", "threshold": 12, "inclusive": False},
            {"method": "fixed", "marker": "Dipstick", "threshold": "++"},
        ],
    }


MODELS = [
    {"name": "Hb alone", "predictors": ["Hb"]},
    {"name": "Hb, age and sex", "predictors": ["Hb", "age", "sex"]},
]
LONG = "Plasma N-terminal pro-B-type natriuretic peptide, second-generation assay, " * 6


def _with_an_empty_class():
    spec = markers(["marker"])
    spec["data"]["site"] = [
        "B" if ill == "no" and row < 30 else "A" for row, ill in enumerate(spec["data"]["ill"])
    ]
    return spec | {"group": "site", "compare": {}}


def _perfect_constant_and_huge():
    data = {
        "ill": ["yes"] * 3 + ["no"] * 3,
        "perfect": [4, 5, 6, 1, 2, 3],
        "constant": [7] * 6,
        "reversed": [0, 0, 1e-300, 5, 1e300, 0.1],
        "huge": [1.7e308, 1, 2, -1.7e308, 0, 3],
        "all below": ["<1"] * 6,
    }
    cutoffs = [{"method": "youden"}, {"method": "min_specificity", "target": 1}]
    listed = [{"column": name, "direction": "higher"} for name in list(data)[1:]]
    return {"data": data, "outcome": OUTCOME, "markers": listed, "cutoffs": cutoffs}


def _two_samples():
    """The second has a row to a result, and one result twice."""
    wide = markers(["x"], 40)
    data = {"id": [*range(40), 0], "test": ["x"] * 41}
    data |= {
        name: [*wide["data"][key], wide["data"][key][0]]
        for name, key in (("value", "x"), ("ill", "ill"))
    }
    data["value"][-1] += 1
    long = {"subject": "id", "test": "test", "value": "value", "repeats": "highest"}
    second = wide | {"name": "South", "data": data, "long": long}
    return {"samples": [markers(["x"]) | {"name": "North"}, second], "compare": {}}


def example():
    """The project's own example."""
    with (EXAMPLES / "sepsis.csv").open() as file:
        headings, *rows = csv.reader(file)
    data = dict(zip(headings, map(list, zip(*rows, strict=True)), strict=True))
    return json.loads((EXAMPLES / "study.json").read_text()) | {"data": data}


STUDIES = {
    "samples": _two_samples,
    "one": lambda: (
        laboratory()
        | {
            "markers": laboratory()["markers"][:1],
            "cutoffs": laboratory()["cutoffs"][:2],
            "bootstrap": BOOTSTRAP,
        }
    ),
    "three": lambda: laboratory() | {"bootstrap": BOOTSTRAP, "compare": {"margin": 0.05}},
    "twelve": lambda: (
        markers([f"Marker {n}" for n in range(1, 13)]) | {"bootstrap": BOOTSTRAP, "compare": {}}
    ),
    "everything": lambda: (
        laboratory()
        | {
            "name": "Synthetic sepsis study",
            "models": MODELS,
            "grey_zone": {},
            "prevalence": 0.05,
            "pre_test": [0.2],
            "partial_auc": {"specificity": [0.8, 1]},
            "sensitivity_at": [0.9],
            "specificity_at": [0.9],
            "precision_recall": True,
            "smooth": True,
            "bootstrap": BOOTSTRAP | {"simultaneous": True},
            "compare": {"margin": 0.05},
        }
    ),
    "split": lambda: (
        laboratory()
        | {
            "models": MODELS[1:],
            "split": {"column": "part", "derivation": "early", "validation": "late"},
            "proportion_interval": "clopper_pearson",
            "confidence": 0.9,
            "bootstrap": BOOTSTRAP,
            "compare": {"method": "venkatraman"},
        }
    ),
    "clustered": lambda: (
        laboratory()
        | {
            "cluster": "patient",
            "bootstrap": BOOTSTRAP,
            "compare": {"method": "bootstrap", "measure": "sensitivity", "specificity": 0.9},
        }
    ),
    "hostile": lambda: markers(HOSTILE) | {"name": HOSTILE[0], "compare": {"reference": "=1+1"}},
    "long": lambda: (
        markers([f"{LONG}lot {lot}" for lot in "AB"] + ["血清フェリチン", "بروتين", "a\x00\u202eb"])
        | {"compare": {}}
    ),
    "not estimable": _with_an_empty_class,
    "extreme": lambda: _perfect_constant_and_huge() | {"bootstrap": BOOTSTRAP, "compare": {}},
}


def result_json(spec):
    study = maker(spec)()
    if not study.spec.needs_job:
        return to_json(analyse(study))
    return to_json(finish(study, [run_piece(study, i) for i in range(piece_count(study))]))


def result_of(spec):
    return read_result(result_json(spec))


def findings_of(found):
    return " ".join(paragraph.text for paragraph in findings(Scope(found)))


@cache
def result(name):
    return result_of(STUDIES[name]())


@cache
def rendered(name, subject, format_):
    return render(result(name), RenderRequest(subject, format_))
