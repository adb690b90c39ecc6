"""Reader studies, drawn from a model in the manner of Roe and Metz's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from benchmarks.coverage.findings import Check, Finding, holds, rejects, run
from roclab.stats.estimates import critical_value
from tests.analysis.running import higher


@dataclass(frozen=True)
class Panel:
    readers: int
    cases: int  # in each class
    auc: float  # the mean over all readers, in both modalities
    spread: float = 0.3  # of the readers' skill, in standard deviations of a rating

    def __str__(self) -> str:
        size = f"{self.readers} readers, {self.cases}+{self.cases}"
        return f"{size}, AUC {self.auc}, spread {self.spread}"

    def draw(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        shape = 2, self.readers, 2 * self.cases
        modality, reader, case = np.indices(shape)
        skill = ndtri(self.auc) * np.sqrt(2 + self.spread**2)
        for own in ((1, self.readers, 1), (2, self.readers, 1)):
            skill = skill + rng.normal(0, self.spread / np.sqrt(2), own)
        shares = {(1, 1): 0.3, (2, 1): 0.3, (1, self.readers): 0.2, (2, self.readers): 0.2}
        noise = sum(rng.normal(0, np.sqrt(v), (*own, shape[2])) for own, v in shares.items())
        y = (case < self.cases).astype(int)
        columns = {"modality": modality, "reader": reader, "case": case, "y": y}
        return {name: c.ravel() for name, c in (columns | {"a": skill * y + noise}).items()}


def study(panel: Panel, rng: np.random.Generator) -> Iterator[Finding]:
    columns = {key: key for key in ("reader", "case", "modality")}
    result = run(data=panel.draw(rng), markers=higher("a"), readers=columns, cutoffs=[])
    assert result
    (found,) = result["readers"]
    for each in found["modalities"]:
        reach = critical_value(0.95, each["df"]) * each["se"]
        yield holds("A modality's mean AUC", each, panel.auc)
        symmetric = [each["estimate"] - reach, each["estimate"] + reach]
        yield holds("A modality's mean AUC", symmetric, panel.auc, usual=True)
    yield holds("Difference between modalities", found["differences"][0], 0)
    yield rejects("F test of modalities", found)


PANELS = [
    Panel(3, 10, 0.7),
    Panel(3, 25, 0.85, 0.6),
    Panel(4, 100, 0.87, 0.6),
    Panel(4, 100, 0.93, 0.6),
    Panel(5, 10, 0.97),
    Panel(5, 25, 0.9),
    Panel(5, 50, 0.95, 0.1),
    Panel(5, 200, 0.97),
    Panel(10, 25, 0.9, 0.1),
]
CHECKS = {"Reader studies": Check(study, PANELS)}
