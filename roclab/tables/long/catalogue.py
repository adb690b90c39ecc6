"""The tests of a table with one row per result."""

import numpy as np

from roclab.arrays import IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column, cell_text
from roclab.tables.formats.clinical import ALIAS_SEPARATOR
from roclab.tables.spelling import Label, label_key, listed, quoted, tidy


class Catalogue:
    """Finds a test's rows by any of its codes, in any letter case. NA is sodium here."""

    def __init__(self, column: Column) -> None:
        self._codes, cells = column.encode()
        self._aliases = [
            list(map(tidy, (cell_text(cell) or "").split(ALIAS_SEPARATOR))) for cell in cells
        ]
        self._by_key: dict[Label, list[int]] = {}
        for code, aliases in enumerate(self._aliases):
            for key in set(map(_key, aliases)):
                self._by_key.setdefault(key, []).append(code)
        self._unnamed = self._by_key.pop("", [])

    def __contains__(self, test: str) -> bool:
        return _key(test) in self._by_key

    @property
    def names(self) -> list[str]:
        """Each test by its first code."""
        firsts = sorted({aliases[0] for aliases in self._aliases} - {""}, reverse=True)
        return sorted({_key(name): name for name in firsts}.values())

    def count_unnamed(self, rows: IntArray) -> int:
        return int(np.isin(self._codes[rows], self._unnamed).sum()) if self._unnamed else 0

    def rows(self, test: str) -> IntArray:
        is_wanted = np.zeros(len(self._aliases), bool)
        is_wanted[self._by_key[_key(test)]] = True
        return np.flatnonzero(is_wanted[self._codes])

    def require_one_system(self, test: str, pointer: str) -> None:
        """The same code in two systems names two tests."""
        ending = f"|{test.strip().casefold()}"
        systems = [
            {alias for alias in self._aliases[code] if alias.casefold().endswith(ending)}
            for code in self._by_key[_key(test)]
        ]
        if any(systems) and not set.intersection(*filter(None, systems)):
            choices = listed(sorted(set.union(*systems)))
            message = f"The code {quoted(test)} occurs in several systems. Write one of {choices}."
            raise InputError("ambiguous_test", Fault(message, pointer, test))


def _key(test: str) -> Label:
    key = label_key(test.casefold())
    return test.strip() if isinstance(key, float) else key  # the codes 3.1 and 3.10 differ
