"""The 2×2 table and its measures at every point of a curve."""

import numpy as np

from roclab.analysis.measures.cutoffs.thresholds import operator
from roclab.analysis.measures.points import Figures
from roclab.analysis.spec import Spec
from roclab.document import cells
from roclab.document.blocks import Cell, FormattedTable
from roclab.document.wording import label_text, percent, significant, typeset
from roclab.stats.accuracy.table import TwoByTwo

MEASURES = {
    "sensitivity": ("Sensitivity", percent),
    "specificity": ("Specificity", percent),
    "lr_positive": ("LR+", significant),
    "lr_negative": ("LR−", significant),
    "ppv": ("PPV", percent),
    "npv": ("NPV", percent),
}


def threshold_table(curve: Figures, spec: Spec, shown: slice) -> FormattedTable:
    points, cases = curve.points, curve.cases
    assert points
    tp = np.rint(points.sensitivity[shown] * cases.positive).astype(int)
    tn = np.rint(points.specificity[shown] * cases.negative).astype(int)
    table = TwoByTwo(tp, cases.negative - tn, tn, cases.positive - tp)
    values = table.measures(spec.prevalence)
    rules = [
        "no result" if t is None else typeset(f"{operator(curve.direction)} {label_text(t)}")
        for t in points.threshold[shown]
    ]
    columns: dict[str, list[Cell | None]] = {"Positive if": [cells.described(r, "") for r in rules]}
    for name in ("TP", "FP", "FN", "TN"):
        columns[name] = list(map(cells.count, getattr(table, name.lower()).tolist()))
    for name, (heading, write) in MEASURES.items():
        columns[heading] = [
            cells.number(v, write) if np.isfinite(v) else None for v in values[name]
        ]
    prevalence = percent(spec.prevalence or cases.positive / cases.analyzed)
    note = f"Predictive values are at a prevalence of {prevalence}."
    rows = list(zip(*columns.values(), strict=True))
    caption = f"Every threshold of {curve.name}."
    return FormattedTable("Thresholds", caption, list(columns), rows, note)
