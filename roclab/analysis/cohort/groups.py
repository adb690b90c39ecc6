"""Each row's group: its label in one column, or its combination of labels in several."""

from collections import Counter

import numpy as np

from roclab.analysis.spec import Sample
from roclab.document.wording import label_text
from roclab.limits import Limits
from roclab.tables import Label, Labels, Table
from roclab.tables.spelling import label_key


def read_groups(table: Table, sample: Sample, pointer: str, limits: Limits) -> Labels:
    """Only the combinations that occur are groups. A row that lacks any label is in none."""
    groups = None
    for column in sample.group_columns:
        labels = table.labels(column, pointer=pointer)
        limits.require("curves", len(labels.names), pointer=pointer)
        groups = labels if groups is None else _crossed(groups, labels, pointer, limits)
    assert groups is not None
    return groups


def _crossed(first: Labels, second: Labels, pointer: str, limits: Limits) -> Labels:
    size, codes = len(second.names), np.full(len(first.codes), -1)
    rows = np.flatnonzero((first.codes >= 0) & (second.codes >= 0))
    found, codes[rows] = np.unique(
        first.codes[rows] * size + second.codes[rows], return_inverse=True
    )
    limits.require("curves", len(found), pointer=pointer)
    names, seen = [], Counter[Label]()
    for code in found.tolist():
        name = f"{label_text(first.names[code // size])}, {label_text(second.names[code % size])}"
        # Curves are paired by their group's name, so "a, b" with "c" must not be "a" with "b, c".
        while seen[key := label_key(name)]:
            seen[key] += 1
            name += f" #{seen[key]}"
        seen[key] = 1
        names.append(name)
    return Labels(codes, tuple(names))
