"""A job's tasks and what each costs. The unit of cost is one case drawn in one replicate."""

from dataclasses import dataclass
from typing import Literal

from roclab.analysis.pairs import Pair, pairs
from roclab.analysis.study import CurveData, Study
from roclab.limits import Limits

SECONDS_PER_UNIT = 1.5e-9  # roughly; it only sets the size of pieces
PER_REPLICATE = 1200  # what a replicate costs however few its cases


@dataclass(frozen=True)
class Task:
    """Steps that can be done in any split: replicates, or the one step of a closed form."""

    kind: Literal["bootstrap", "refit", "contrast", "resample_pair"]
    subject: CurveData | Pair
    steps: int
    cost: int  # of a step


def tasks(study: Study) -> list[Task]:
    spec, found = study.spec, []
    replicates = spec.resampling.replicates if spec.resampling else 0
    for curve in study.curves:
        if spec.bootstrap and not curve.obstacle:
            size = curve.summary.analyzed
            cost = PER_REPLICATE + size * (3 + len(curve.rules)) // 4
            found.append(Task("bootstrap", curve, replicates, cost))
            if curve.terms is not None:
                terms = len(curve.terms)
                cost = 150 * PER_REPLICATE + size * (70 + 5 * terms + terms**2 // 5)
                found.append(Task("refit", curve, replicates, cost))
    for pair in pairs(study):
        size = pair.a.summary.analyzed + pair.b.summary.analyzed
        found.append(
            Task("contrast", pair, 1, 50 * PER_REPLICATE + size * (200 if pair.nesting else 5))
        )
        if spec.compare and spec.compare.method != "delong" and not pair.nesting:
            cost = PER_REPLICATE + size * (1 if spec.compare.method == "bootstrap" else 12)
            found.append(Task("resample_pair", pair, replicates, cost))
    return found


def require_affordable(study: Study, limits: Limits) -> None:
    spec = study.spec
    if spec.points != "none":
        most = limits.points + 1 if spec.points == "all" else spec.points
        if sum(min(len(curve.cases.rows) + 1, most) for curve in study.curves) > limits.points:
            shown = sum(min(len(curve.cases.tally.tp), most) for curve in study.curves)
            limits.require("points", shown, pointer="/points")
    if resampling := spec.resampling:
        limits.require("replicates", resampling.replicates, pointer="/bootstrap/replicates")
        # Resampling expands a table of counts into its cases.
        limits.require(
            "rows", max(curve.summary.analyzed for curve in study.curves), pointer="/count"
        )
        limits.require(
            "cells", _kept_values(study) * resampling.replicates, pointer="/bootstrap/replicates"
        )
    if spec.needs_job:
        limits.require(
            "work", sum(task.steps * task.cost for task in tasks(study)), pointer="/bootstrap"
        )


def _kept_values(study: Study) -> int:
    """How many numbers each replicate leaves behind until the job ends."""
    spec = study.spec
    of_pairs = len(pairs(study)) if spec.compare and spec.compare.method != "delong" else 0
    if not spec.bootstrap:
        return of_pairs
    band = 101 if spec.bootstrap.simultaneous else round(101 * (1 - spec.confidence))
    each = 2 + band + len(spec.sensitivity_at) + len(spec.specificity_at)
    return of_pairs + sum(each + 7 * len(curve.rules) for curve in study.curves)
