"""Categories and subject ids."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.arrays import IntArray
from roclab.tables.column import Column, Texts, cell_text, text_bytes
from roclab.tables.spelling import Label, label_key, tidy
from roclab.tables.values.absence import EMPTY_LABELS, NO_RESULT, Absences


@dataclass(frozen=True)
class Labels:
    """Each row's index into `names`, or -1 where it has no label.

    Names are sorted, numbers first and by value, and do not depend on the order of the rows.
    """

    codes: IntArray
    names: tuple[Label, ...]
    aliases: Mapping[str, Label] = field(default_factory=dict)  # other names, such as codes

    def find(self, label: Label) -> int | None:
        """The label's code, whatever its type, letter case or stray spaces."""
        if (code := self._code_by_text.get(cell_text(label))) is not None:
            return code
        return self._code_by_key.get(label_key(label))

    def select(self, rows: IntArray) -> "Labels":
        """The labels of these rows (-1 for none), without the names that none of them has."""
        codes = np.append(self.codes, -1)[rows]
        used = np.bincount(codes + 1, minlength=len(self.names) + 1)[1:] > 0
        renumbered = np.append(np.cumsum(used) - 1, -1)
        names = tuple(self.names[code] for code in np.flatnonzero(used))
        return replace(self, codes=renumbered[codes], names=names)

    @cached_property
    def _code_by_text(self) -> dict[str | None, int]:
        return {name: code for code, name in enumerate(self.names) if isinstance(name, str)}

    @cached_property
    def _code_by_key(self) -> dict[Label, int]:
        codes = {label_key(name): code for code, name in enumerate(self.names)}
        meant = {label_key(alias): label_key(name) for alias, name in self.aliases.items()}
        return {alias: codes[key] for alias, key in meant.items() if key in codes} | codes


def read_labels(column: Column, absences: Absences) -> Labels:
    """A column as categories. A code that has a value label is named by it, and found by either."""
    codes, cells = column.encode()
    values = list(map(column.label_of, cells))
    spellings: dict[Label, list[int]] = {}
    for index, cell in enumerate(cells):
        key = "" if cell is None else label_key(cell)
        if key == "" or absences.of_label(key):
            continue
        if values[index] is not cell and absences.is_declared(key := label_key(values[index])):
            continue
        spellings.setdefault(key, []).append(index)
    _separate_dotted_codes(spellings, values)

    is_respelt = any(len(indices) > 1 for indices in spellings.values())
    frequencies = np.bincount(codes).tolist() if is_respelt else [1] * len(values)
    renumbered = [-1] * len(values)
    names = []
    for code, key in enumerate(sorted(spellings, key=lambda key: (isinstance(key, str), key))):
        votes: dict[Label, int] = {}
        for index in spellings[key]:
            renumbered[index] = code
            name = _name(values[index], key, column.is_typed or column.keeps_text)
            votes[name] = votes.get(name, 0) + frequencies[index]
        names.append(min(votes, key=lambda name: (-votes[name], str(name))))
    if renumbered != list(range(len(values))):
        codes = np.array(renumbered, np.int64)[codes]
    return Labels(codes, tuple(names), column.value_labels)


def _separate_dotted_codes(spellings: dict[Label, list[int]], values: list[Label]) -> None:
    """Where a column has both 1.1 and 1.10, they are two codes and not one number."""
    for key in [key for key, found in spellings.items() if isinstance(key, float) and found[1:]]:
        texts = {at: tidy(str(values[at])).replace(",", ".") for at in spellings[key]}
        if len(set(texts.values())) > 1:
            del spellings[key]
            for index, text in texts.items():
                spellings.setdefault(text, []).append(index)


def _name(value: Label, key: Label, is_typed: bool) -> Label:
    keeps_text = isinstance(value, str) and (is_typed or isinstance(key, str))
    return tidy(str(value)) if keeps_text else key


def subject_ids(column: Column) -> Texts:
    """Ids as text, null where there is none: 007 is not 7, and a1 is not A1."""
    ids = pc.utf8_trim_whitespace(column.texts())
    if b"E+" in text_bytes(ids):
        is_rounded = pc.match_substring_regex(ids, r"^\d[.,]\d+E\+\d\d$").fill_null(False)
        if is_rounded.true_count:
            message = (
                "A spreadsheet has rounded this id, so that different subjects may share it. "
                "Export the table again, with the ids formatted as text."
            )
            raise column.error("rounded_id", pc.indices_nonzero(is_rounded).to_numpy(), message)
    ids = pc.if_else(pc.starts_with(ids, '="'), pc.utf8_trim(ids, '="'), ids)
    is_empty = pc.is_in(pc.ascii_lower(ids), pa.array(EMPTY_LABELS))
    return pc.if_else(pc.or_(is_empty, pc.starts_with(ids, f"{NO_RESULT}:")), None, ids)


def number_ids(ids: Texts) -> tuple[IntArray, Texts]:
    """Each id's index among the sorted distinct ids (-1 for null), and those ids."""
    encoded = pc.dictionary_encode(ids)
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    ranks = np.full(len(order) + 1, -1, np.int64)
    ranks[order] = np.arange(len(order))
    return ranks[encoded.indices.fill_null(-1).to_numpy()], encoded.dictionary.take(order)


def read_identifiers(column: Column) -> Labels:
    codes, ids = number_ids(subject_ids(column))
    return Labels(codes, tuple(ids.to_pylist()))
