"""Yes/no tests: the measures of a whole 2×2 table, and two tables compared."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from benchmarks.coverage.findings import Check, Finding, holds, rejects, run
from roclab.stats.accuracy.table import TwoByTwo

OVERALL = "accuracy", "diagnostic_odds_ratio", "kappa", "f1"
MARKERS = [{"column": column, "positive": 1, "negative": 0} for column in "abc"]


class Tests(NamedTuple):
    """Tests a and b are equally good, and c errs twice as often."""

    sensitivity: float
    specificity: float
    positives: int
    negatives: int

    def __str__(self) -> str:
        return f"{self.sensitivity} and {self.specificity}, {self.positives}+{self.negatives}"

    def table(self, errors: float = 1) -> TwoByTwo:
        fn = errors * (1 - self.sensitivity) * self.positives
        fp = errors * (1 - self.specificity) * self.negatives
        return TwoByTwo(self.positives - fn, fp, self.negatives - fp, fn)

    def draw(self, rng: np.random.Generator, layout: str) -> dict[str, np.ndarray]:
        """The tests' errors correlate, and so do a subject's rows. Weights run from 1 to 5."""
        repeats = 3 if layout == "cluster" else 1
        y = np.repeat([1, 0], [self.positives * repeats, self.negatives * repeats])
        subject, weight = np.arange(len(y)) // repeats, rng.choice([1, 5], len(y))
        scores = (rng.normal(size=(3, len(y))) + rng.normal(size=len(y))) / np.sqrt(2)
        if repeats > 1:
            scores = (scores + rng.normal(size=(3, len(y)))[:, subject]) / np.sqrt(2)
        errors = np.where(y, 1 - self.sensitivity, 1 - self.specificity) * [[1], [1], [2]]
        a, b, c = y ^ (scores < ndtri(errors))
        return {"y": y, "a": a, "b": b, "c": c, "cluster": subject, "weight": weight}


def study(population: Tests, rng: np.random.Generator, layout: str = "") -> Iterator[Finding]:
    data, keys = population.draw(rng, layout), {layout: layout} if layout else {}
    if layout == "group":  # each test in cases of its own
        parts = [population.draw(rng, layout) for _ in "abc"]
        data = {"y": np.tile(data["y"], 3), "group": np.repeat([*"abc"], len(data["y"]))}
        data["a"] = np.concatenate([part[name] for part, name in zip(parts, "abc", strict=True)])
    markers = MARKERS[:1] if layout == "group" else MARKERS
    if not (result := run(data=data, markers=markers, compare={"reference": "b"}, **keys)):
        return
    table = population.table()
    for name in OVERALL if layout != "group" else ():
        yield holds(name, result["curves"][0]["cutoffs"][0][name], getattr(table, name))
    same, worse = ((p["mcnemar"] or p["unpaired_cutoffs"])[0] for p in result["comparisons"])
    good, poor = table.measures(), population.table(2).measures()
    for name in sorted(same.keys() & good.keys()):
        key = "ratio" if name.startswith("lr") else "difference"
        for found, other in ((same, good), (worse, poor)):
            truth = other[name] / good[name] if key == "ratio" else other[name] - good[name]
            yield holds(f"The {key} in {name}|{found is same}", found[name][key], truth)
        yield rejects(f"Equal {name}", same[name])


POPULATIONS = [
    Tests(*shares, *sizes)
    for shares, sizes in product(
        ((0.7, 0.7), (0.98, 0.98), (0.6, 0.97)), ((10, 10), (15, 200), (100, 100))
    )
]
FEW = POPULATIONS[::2]
CHECKS = {
    "Yes/no tests": Check(study, POPULATIONS),
    "Yes/no tests, three rows to a subject": Check(partial(study, layout="cluster"), FEW),
    "Yes/no tests, weighted": Check(partial(study, layout="weight"), FEW),
    "Yes/no tests in separate cases": Check(partial(study, layout="group"), FEW),
}
