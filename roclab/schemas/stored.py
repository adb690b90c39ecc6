"""The stored form of a study, from which a worker runs a job.

It is a list of arrays, of which the first holds JSON. That has the spec, and for each curve the
keys of its result that are already known, in the form that the API documents. Beside those stand
only the places of the curve's arrays in the list. Everything else is worked out again on loading,
so the code can change without a change of format.
"""

from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np
import orjson

from roclab.analysis.models.results import FittedModel
from roclab.analysis.results import CaseSummary, Concern, Intake
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData, Kept, Study
from roclab.packing import pack_arrays, unpack_arrays
from roclab.schemas.derive import load, to_json
from roclab.stats.curve.tally import Cases, Nuisance
from roclab.stats.models.logistic import predict
from roclab.tables import Scale

VERSION = 3  # version 2 differs only in storing every curve's rows
NAMES = "name", "marker", "group", "sample"
CASE_ARRAYS = "scores", "positive", "rows", "counts", "clusters", "case_weights"

Json = dict[str, Any]


def pack_study(study: Study) -> bytes:
    arrays: dict[int, tuple[int, np.ndarray]] = {}  # curves share many of theirs

    def place(array: np.ndarray | None) -> int | None:
        return None if array is None else arrays.setdefault(id(array), (len(arrays), array))[0]

    def rows(cases: Cases | None) -> Json | None:
        if not cases:
            return None
        names = [name for name in CASE_ARRAYS if name != "rows" or not _has_first_rows(cases)]
        stored: Json = {name: place(getattr(cases, name)) for name in names}
        if nuisance := cases.nuisance:
            own = {field.name: getattr(nuisance, field.name) for field in fields(nuisance)}
            stored["nuisance"] = {"kind": nuisance.kind} | kept(own)
        return stored

    def kept(values: Kept) -> Json:
        arrays = {k: place(v) for k, v in values.items() if isinstance(v, np.ndarray)}
        return {"arrays": arrays, "values": {k: v for k, v in values.items() if k not in arrays}}

    curves = [
        {name: getattr(curve, name) for name in NAMES}
        | {
            "test": curve.pointer,
            "scale": curve.scale,
            "cases": curve.summary,
            "model": curve.model,
            "not_estimable": curve.not_estimable and _warning(curve.not_estimable),
            "log_odds": curve.log_odds,
            "judged": rows(curve.cases),
            "derivation": rows(curve.derivation),
            "terms": place(curve.terms),
            "labels": curve.labels,
            "kept": kept(curve.kept),
        }
        for curve in study.curves
    ]
    document = {
        "version": VERSION,
        "spec": study.spec,
        "curves": curves,
        "inputs": study.inputs,
        "warnings": list(map(_warning, study.warnings)),
        "input_sha256": study.digest,
        "seed": study.seed,
        "kept": list(map(kept, study.kept)),
    }
    text = np.frombuffer(to_json(document), np.uint8)
    return pack_arrays([text, *(array for _, array in arrays.values())])


def unpack_study(packed: bytes) -> Study:
    text, *arrays = unpack_arrays(packed)
    document = orjson.loads(text.data)
    if document["version"] == 1:
        document = _from_version_1(document["study"], arrays)
    if document["version"] > VERSION:
        raise ValueError(f"a study in format {document['version']} needs a later release")
    spec = load(Spec, document["spec"])
    tests = {at: test for p, s in spec.sources() for at, test in s.tests_by_pointer(p).items()}

    first_rows = cache(np.arange)  # curves share them

    def cases(stored: Json | None) -> Any:
        if not stored:
            return None
        own: Json = {k: arrays[stored[k]] for k in CASE_ARRAYS if stored.get(k) is not None}
        if "rows" not in own:
            own["rows"] = first_rows(len(own["scores"]))
        if nuisance := stored.get("nuisance"):
            own["nuisance"] = Nuisance.kinds[nuisance["kind"]](**kept(nuisance))
        return Cases(**own)

    def kept(stored: Json | None) -> Kept:
        return (
            stored["values"] | {k: arrays[i] for k, i in stored["arrays"].items()} if stored else {}
        )

    curves = (
        CurveData(
            **{name: curve[name] for name in NAMES},
            test=tests[curve["test"]],
            pointer=curve["test"],
            scale=load(Scale, curve["scale"]),
            summary=load(CaseSummary, curve["cases"]),
            model=curve["model"] and load(FittedModel, curve["model"]),
            not_estimable=curve["not_estimable"]
            and Concern(**curve["not_estimable"], curves=(curve["name"],)),
            log_odds=curve["log_odds"],
            cases=cases(curve["judged"]),
            derivation=cases(curve["derivation"]),
            terms=None if curve["terms"] is None else arrays[curve["terms"]],
            labels=curve.get("labels", {}),
            kept=kept(curve.get("kept")),
        )
        for curve in document["curves"]
    )
    return Study(
        spec,
        tuple(curves),
        tuple(load(Intake, intake) for intake in document["inputs"]),
        tuple(Concern(**warning) for warning in document["warnings"]),
        document["input_sha256"],
        document["seed"],
        tuple(map(kept, document.get("kept", [None] * len(document["inputs"])))),
    )


def _has_first_rows(cases: Cases) -> bool:
    """Whether their rows are 0, 1, 2 and so on, which need no storing."""
    return np.array_equal(cases.rows, np.arange(len(cases.rows)))


def _warning(concern: Concern) -> Json:
    return {"code": concern.code, "message": f"{concern.message} {concern.detail}".strip()}


def _from_version_1(study: Json, arrays: list[np.ndarray]) -> Json:
    """Version 1 named no test, left out nulls, and had a model's scores as probabilities."""
    sources = load(Spec, study["spec"]).sources()
    pointers = iter([at for pointer, sample in sources for at in sample.tests_by_pointer(pointer)])
    tests: dict[object, str] = {}

    def warning(old: Json | None) -> Json | None:
        return old and {key: old[key] for key in ("code", "message")}

    def places(old: Json | None) -> Json | None:
        return old and {name: array["$array"] for name, array in old.items()}

    curves = []
    for old in study["curves"]:
        if (test := (old["sample"], old["marker"])) not in tests:
            tests[test] = next(pointers)
        judged, model = places(old["cases"]) or {}, old.get("model")
        terms = old.get("terms", {}).get("$array")
        if terms is not None:
            coefficients = np.array([term["estimate"] for term in model["coefficients"]])
            judged["scores"], model["cross_fitted"] = len(arrays), True
            arrays.append(predict(coefficients, arrays[terms]))
        curves.append(
            {name: old[name] for name in (*NAMES, "scale")}
            | {"test": tests[test], "cases": old["summary"], "model": model, "terms": terms}
            | {"not_estimable": warning(old.get("obstacle")), "log_odds": terms is not None}
            | {"judged": judged, "derivation": places(old.get("derivation"))}
        )
    renamed = {"input_sha256": study["digest"], "warnings": list(map(warning, study["warnings"]))}
    return study | renamed | {"version": VERSION, "curves": curves}
