"""What every registered part must keep to.

A part's own test module has `EXAMPLES`, a dict of small specs with their data as columns. Each is
put through every check here, and each part must have an example that uses it.
"""

import csv
import io
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import orjson
import pytest

from roclab.analysis import figures, work
from roclab.analysis.cost import estimate
from roclab.analysis.parts import Design, Measure
from roclab.analysis.registry import PARTS, designs_of
from roclab.analysis.results import StudyResult
from roclab.analysis.spec import Spec
from roclab.limits import Limits
from roclab.reports.plots.catalogue import available_plots
from roclab.reports.render import render
from roclab.reports.requests import FORMATS, RenderRequest
from roclab.reports.summary import COLUMNS, summary_csv
from roclab.schemas.derive import load, to_json
from roclab.tables import json_table
from tests.analysis.running import OUTCOME, assert_close, result_of, rows_of, run, study_of

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    f"{path.stem.removeprefix('test_')}: {name}": spec
    for path in sorted(ROOT.glob("tests/*/test_*.py"))
    if path != Path(__file__) and "\nEXAMPLES = " in path.read_text(encoding="utf-8")
    for name, spec in import_module(f"tests.{path.parent.name}.{path.stem}").EXAMPLES.items()
}
OVER_CURVES = "concordance", "modalities_p_value"
pytestmark = pytest.mark.slow
every_example = pytest.mark.parametrize("name", EXAMPLES)


@cache
def result(name):
    return run(**EXAMPLES[name])


def figures_of(found):
    return {key: value for key, value in found.items() if key != "provenance"}


def row_count(name):
    return len(next(iter(EXAMPLES[name]["data"].values())))


@pytest.mark.parametrize("part", PARTS, ids=lambda part: type(part).__name__)
def test_every_part_has_an_example(part):
    def is_used_by(study):
        if isinstance(part, Design):
            outline = figures.analyse(study)
            concludes = part.conclude(outline, study, ()) is not outline
            return concludes or part in designs_of(study.spec, study.spec, "")
        if any(owner is part and task.steps for (owner, _), task in figures.tasks(study)):
            return True
        return isinstance(part, Measure) and any(
            any(part.estimate(data, study.spec).values()) or list(part.statistics(data, study.spec))
            for data in study.estimable_curves
        )

    assert any(is_used_by(study_of(**spec)) for spec in EXAMPLES.values())


@every_example
def test_the_order_of_rows_changes_nothing(name):
    spec = EXAMPLES[name]
    shuffled = rows_of(spec["data"], np.random.default_rng(1).permutation(row_count(name)))
    assert all(curve["estimable"] for curve in result(name)["curves"])
    assert_close(figures_of(run(**spec | {"data": shuffled})), figures_of(result(name)))


@every_example
def test_a_table_of_counts_equals_its_expanded_rows(name):
    spec, rows = EXAMPLES[name], row_count(name)
    if spec.get("count"):
        counts = np.asarray(spec["data"][spec["count"]])
    else:
        counts = np.random.default_rng(2).integers(1, 4, rows)
        spec = spec | {"data": spec["data"] | {"times": counts}, "count": "times"}
    try:
        counted = run(**spec)
    except Exception as error:  # a design may have no meaning for counts, but must then say so
        assert error.faults[0].pointer == "/count"  # noqa: PT017
        return
    expanded = rows_of(EXAMPLES[name]["data"], np.arange(rows).repeat(counts))
    assert_close(figures_of(counted), figures_of(run(**spec | {"data": expanded, "count": None})))


@every_example
def test_neither_the_split_of_the_work_nor_storing_the_study_changes_anything(name, monkeypatch):
    whole = study_of(**EXAMPLES[name])
    outputs = [work.run_piece(whole, index) for index in range(work.piece_count(whole))]
    tasks = [task for _, task in figures.tasks(whole) if task.steps]
    seconds = sum(task.steps * task.cost for task in tasks) * work.SECONDS_PER_UNIT
    monkeypatch.setattr(work, "PIECE_SECONDS", seconds / 13 or 1)
    monkeypatch.setattr(work, "WORTH_SHARING", 0 if tasks else 1)
    study = study_of(**EXAMPLES[name])
    assert work.piece_count(study) > 1 or sum(task.steps for task in tasks) < 2
    assert result_of(study) == orjson.loads(to_json(work.finish(whole, outputs)))


@every_example
def test_a_result_loads_from_its_json_as_it_was(name):
    assert orjson.loads(to_json(load(StudyResult, result(name)))) == result(name)


@every_example
def test_a_result_is_no_larger_than_was_estimated(name):
    spec = load(Spec, orjson.loads(to_json({"outcome": OUTCOME} | EXAMPLES[name])))
    cost = estimate(spec, [json_table(spec.data, spec)], Limits())
    assert len(to_json(figures_of(result(name)))) < 1.1 * cost.result_bytes + 2000


@every_example
def test_every_rendering_is_made(name):
    found = load(StudyResult, result(name))
    requests = [RenderRequest("report", format_) for format_ in FORMATS["report"]]
    requests += [RenderRequest(kind, "svg") for kind in available_plots(found)]
    if found.curves and found.curves[0].points:
        requests += [RenderRequest("points", format_) for format_ in FORMATS["points"]]
    for request in requests:
        assert len(render(found, request)) > 100, request
    text = render(found, RenderRequest("report", "json")).decode()
    assert [word for word in ("None", "nan", "np.") if f" {word}" in text] == []


@every_example
def test_the_batch_summary_has_its_rows(name):
    item = {"id": "one", "status": "succeeded", "result": result(name)}
    rows = list(csv.DictReader(io.StringIO("".join(summary_csv([item])).lstrip("\ufeff"))))
    assert list(rows[0]) == list(COLUMNS)
    assert {curve["name"] for curve in result(name)["curves"]} <= {row["curve"] for row in rows}
    values = {key: [float(row[key]) for row in rows if row[key]] for key in OVER_CURVES}
    assert values["concordance"] == [found["estimate"] for found in result(name)["concordance"]]
    tests = (found for found in result(name)["readers"] if found["p_value"])
    assert values["modalities_p_value"] == [t["p_value"] for t in tests for _ in t["modalities"]]
