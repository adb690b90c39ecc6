"""Means over classes and stages, and the false discovery rate of a screen."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.coverage.findings import Check, Finding, holds, run
from tests.analysis.running import higher


class Classes(NamedTuple):
    auc: float  # of each class's score, and between neighbouring stages
    sizes: tuple[int, ...]
    repeats: int = 1

    def __str__(self) -> str:
        rows = f", {self.repeats} rows each" if self.repeats > 1 else ""
        return f"AUC {self.auc}, {'+'.join(map(str, self.sizes))}{rows}"


def study(population: Classes, rng: np.random.Generator) -> Iterator[Finding]:
    auc, sizes, repeats = population
    count, shift = len(sizes), np.sqrt(2) * ndtri(auc)
    subject = np.arange(sum(sizes)).repeat(repeats)
    codes, noise = np.repeat(range(count), sizes)[subject], rng.normal(size=(count, len(subject)))
    if repeats > 1:
        noise = (noise + rng.normal(size=noise.shape)[:, subject]) / np.sqrt(2)
    data = {f"s{k}": noise[k] + shift * (codes == k) for k in range(count)}
    data |= {"y": codes, "a": noise[0] + shift * codes, "subject": subject}
    spec = {"data": data, "cutoffs": [], "cluster": "subject" if repeats > 1 else None}
    classes = [{"label": k, "column": f"s{k}"} for k in range(count)]
    if result := run(**spec, outcome={"column": "y"}, classes=classes):
        for key in ("pairwise", "macro", "weighted"):
            yield holds(f"Mean AUC of classes|{key}", result["multiclass"][0][key], auc)
    if result := run(
        **spec, outcome={"column": "y", "order": list(range(count))}, markers=higher("a")
    ):
        truth = np.mean(
            [ndtr(shift * (j - i) / np.sqrt(2)) for i, j in combinations(range(count), 2)]
        )
        yield holds("Mean AUC of stages", result["multiclass"][0]["pairwise"], truth)


def screen(sizes: tuple[int, int], rng: np.random.Generator) -> Iterator[Finding]:
    """Without any true marker, the false discovery rate is the chance of any discovery."""
    y = np.repeat([1, 0], sizes)
    data = {f"g{k}": values for k, values in enumerate(rng.normal(size=(100, len(y))))}
    if result := run(data=data | {"y": y}, screen={"direction": "higher"}):
        yield Finding(
            "test",
            "Any discovery among 100 markers of noise",
            result["screens"][0]["discoveries"] > 0,
        )


SIZES = (10, 10, 10), (100, 30, 10, 10), (60, 60, 60)
POPULATIONS = [Classes(auc, sizes) for auc, sizes in product((0.97, 0.85, 0.6), SIZES)]
POPULATIONS += [Classes(auc, SIZES[0], 3) for auc in (0.97, 0.7)]
CHECKS = {
    "Classes and stages": Check(study, POPULATIONS),
    "Screens": Check(screen, [(11, 27), (60, 60)]),
}
