"""One label for each coded result, however the senders worded it."""

from collections import Counter
from typing import Any

from roclab.tables.formats.clinical import ALIAS_SEPARATOR
from roclab.tables.formats.clinical.identifiers import Id, with_authorities
from roclab.tables.formats.clinical.records import Concept, ObservedValue
from roclab.tables.spelling import Label, label_key


def label_coded_results(
    tests: list[Concept], values: list[ObservedValue]
) -> tuple[list[Any], list[Any]]:
    """The values with a label in place of each concept, and the other names of each label."""
    if Concept not in set(map(type, values)):
        return values, []
    rows = [row for row, value in enumerate(values) if type(value) is Concept]
    # A local code such as 1 may mean something else in each test.
    by_test: dict[str | None, Counter[Any]] = {}
    for row in rows:
        by_test.setdefault(tests[row].key, Counter())[values[row]] += 1
    labels: dict[Any, Any] = {test: _labels(counts) for test, counts in by_test.items()}
    cells: list[Any] = values.copy()
    aliases: list[str | None] = [None] * len(values)
    for row in rows:
        cells[row], aliases[row] = labels[tests[row].key][values[row]]
    return cells, aliases


def _labels(counts: Counter[Concept]) -> dict[Concept, tuple[str | None, str | None]]:
    """Each concept's label, which is its code's commonest wording, and its other names."""
    full = with_authorities({one.code for one in counts if one.code})
    votes: dict[Id, Counter[str]] = {}
    for one, count in counts.items():
        if one.code:
            votes.setdefault(full[one.code], Counter())[one.wording or ""] += count
    wordings = {
        code: min(found, key=lambda wording: (not wording, -found[wording], wording))
        for code, found in votes.items()
    }

    # Two systems may word one thing alike, but two codes of one system are two things.
    def meaning(code: Id) -> tuple[Label, str]:
        wording = wordings[code]
        return (label_key(wording), code.authority) if wording else (code.value, "")

    uses = Counter(map(meaning, wordings))
    names = {}
    for code, wording in wordings.items():
        if uses[meaning(code)] == 1:
            names[code] = wording or code.value
        else:
            names[code] = f"{wording} ({code.value})" if wording else f"{code[1]}|{code.value}"
    return {
        one: (names[full[one.code]], f"{one.aliases}{ALIAS_SEPARATOR}{one.wording or ''}")
        if one.code
        else (one.wording, None)
        for one in counts
    }
