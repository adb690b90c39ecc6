"""A seeded generator of small requests that ask for much, and a way to measure what they take.

The data are synthetic. Each dimension of a spec is either small or anywhere up to its limit.
"""

import sys
from typing import NamedTuple

import numpy as np
import orjson

from tests.service.calls import JSON

COLUMNS = 4


def large_request(seed, most_rows):
    """A route and its body."""
    random = np.random.default_rng(seed)

    def maybe(chance=0.3):
        return bool(random.random() < chance)

    def size(most, least=1):
        """Often the limit itself, and otherwise spread evenly over the orders of magnitude."""
        return most if maybe(0.2) else round(least * (most / least) ** random.random())

    def text(number):
        return f"{number:03}".ljust(length, "é")

    rows, length = size(most_rows, 40), size(490) if maybe() else 3
    ill = np.arange(rows) % 2
    data = {"ill": ill, "x0": np.arange(rows) / rows}  # x0 ties at every other threshold
    data |= {f"x{i}": (random.random(rows) + ill / 4) / 1.25 for i in range(1, COLUMNS)}
    spec = {"outcome": {"column": "ill", "positive": 1}}

    def label_column(name, labels):
        data[name] = [labels[code] for code in random.integers(len(labels), size=rows)]
        return name

    groups = size(min(50, rows // 20)) if maybe() else 1
    if groups > 1:
        spec["group"] = label_column("site", [text(k)[: 10**7 // rows] for k in range(groups)])
    marker = {"direction": "higher", "probability": maybe()}
    if maybe():
        marker["intervals"] = np.linspace(0.1, 0.9, size(50))
    spec["markers"] = [
        marker | {"column": f"x{number % COLUMNS}", "name": text(number)}
        for number in range(size(500 // groups))
    ]
    if maybe(0.25):
        ward = label_column("ward", [f"w{number}" for number in range(size(195, 2))])
        model = {"predictors": ["x1", "x2", ward]}
        spec["models"] = [model | {"name": f"m{number}"} for number in range(size(100))]
    if maybe():
        data["subject"], spec["cluster"] = np.arange(rows) // 3, "subject"
    elif maybe():
        column = label_column("part", ["early", "late"])
        spec["split"] = {"column": column, "derivation": "early", "validation": "late"}
    rules = [
        {"method": "youden"},
        {"method": "closest_to_corner"},
        {"method": "fixed", "threshold": 0.5},
        {"method": "min_sensitivity", "target": 0.9},
    ]
    spec["cutoffs"] = [rules[random.integers(len(rules))]] * size(200)
    options = {
        "pre_test": np.linspace(0.01, 0.9, size(20)),
        "sensitivity_at": np.linspace(0, 1, size(101)),
        "specificity_at": np.linspace(0, 1, size(101)),
        "points": "all",
        "precision_recall": True,
        "smooth": True,
        "grey_zone": {},
    }
    spec |= {key: value for key, value in options.items() if maybe()}

    route = str(random.choice(["analyses", "analyses", "analyses/report.pdf", "jobs", "batches"]))
    if route in ("jobs", "batches"):
        spec["bootstrap"] = {"replicates": 2, "seed": 1, "simultaneous": maybe()}
        if len(spec["markers"]) > 1 and maybe(0.6):
            spec["compare"] = {"reference": text(0)} if maybe() else {}
    spec["data"] = data
    if route == "batches":
        spec = {"defaults": spec, "studies": [{"id": str(i)} for i in range(size(1000))]}
    return f"/v1/{route}", orjson.dumps(spec, option=orjson.OPT_SERIALIZE_NUMPY)


def cap_memory(process, headroom):
    """Let a process map only so much more than it has now. Only Linux can do this from outside."""
    if sys.platform == "linux":
        import resource

        limit = process.memory_info().data + headroom
        process.rlimit(resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))


class Outcome(NamedTuple):
    answer: object
    cpu_seconds: float  # of the API process and its renderer


def send(api, path, body):
    def cpu_seconds():
        return sum(sum(process.cpu_times()[:2]) for process in api.children(recursive=True))

    before = cpu_seconds()
    answer = api.client.post(path, content=body, headers=JSON)
    return Outcome(answer, cpu_seconds() - before)
