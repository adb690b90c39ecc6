"""A marker's results, and their order where some lie beyond a detection limit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.errors import InputError
from roclab.tables.column import Column
from roclab.tables.spelling import number_text
from roclab.tables.values.absence import MISSING
from roclab.tables.values.numerals import SYMBOLS, Sign
from roclab.tables.values.scale import DetectionLimit, Scale
from roclab.tables.values.units import multiply, unit_key

_ROUNDING = 1e-6  # more than single precision loses in a sum of probabilities


@dataclass(frozen=True)
class Measurements:
    """One marker's result in every row."""

    values: FloatArray  # NaN for no result; the limit itself for a censored one
    signs: IntArray | None  # each row's `Sign`; None when all are exact
    reason_codes: IntArray | None  # into `reasons`; None when all absences are plain
    reasons: tuple[str, ...]  # the first is MISSING
    scale: Scale
    collapse: bool
    column: Column
    cell_of_row: IntArray | None = None  # where rows are not the column's cells one for one

    @cached_property
    def present(self) -> BoolArray:
        return ~np.isnan(self.values)

    def absences(self, rows: IntArray) -> dict[str, IntArray]:
        """These absent rows, divided by the reason for their absence."""
        if self.reason_codes is None:
            return {MISSING: rows} if len(rows) else {}
        codes = self.reason_codes[rows]
        found = sorted(np.unique(codes).tolist(), key=self.reasons.__getitem__)
        return {self.reasons[code]: rows[codes == code] for code in found}

    def select(self, cells: IntArray) -> "Measurements":
        """One row for each of these cells, or a missing result for -1."""
        return replace(
            self,
            values=np.append(self.values, np.nan)[cells],
            signs=None if self.signs is None else np.append(self.signs, 0)[cells],
            reason_codes=(
                None if self.reason_codes is None else np.append(self.reason_codes, 0)[cells]
            ),
            cell_of_row=cells,
        )

    def as_probabilities(self) -> "Measurements":
        """Percentages as fractions, and values a rounding error outside 0 to 1 as 0 or 1."""
        values, scale = self.values, self.scale
        if unit_key(scale.unit or "") == "%":
            values, scale = multiply(values, 0.01), replace(scale, unit=None)
        is_near = (values > -_ROUNDING) & (values < 1 + _ROUNDING)
        return replace(self, values=np.where(is_near, values.clip(0, 1), values), scale=scale)

    def rank(self, rows: IntArray | slice) -> tuple[FloatArray, Scale]:
        """Values that order these present rows; a censored group is -inf or +inf."""
        values = self.values[rows]
        limits = _infinite_groups(values)
        if self.signs is None:
            return values, replace(self.scale, below=limits.get(-1), above=limits.get(1))
        signs = self.signs[rows]
        censored = np.flatnonzero(signs != 0)
        ranked = values.copy()
        for side in (-1, 1):
            members = censored[signs[censored] * side > 0]
            if len(members):
                limits[side], group = self._group(side, members, values, signs, rows)
                ranked[group] = side * np.inf
        return ranked, replace(self.scale, below=limits.get(-1), above=limits.get(1))

    def _group(
        self,
        side: int,
        members: IntArray,
        values: FloatArray,
        signs: IntArray,
        rows: IntArray | slice,
    ) -> tuple[DetectionLimit, IntArray]:
        """The widest limit on one side, and every row that lies within it."""
        edge = float(side * (side * values[members]).min())
        on_edge = members[values[members] == edge]
        sign = Sign(side * np.abs(signs[on_edge]).min())
        label = SYMBOLS[sign] + number_text(edge)
        group = np.flatnonzero(values <= edge if side < 0 else values >= edge)
        if abs(sign) == 2:  # "<5" leaves out 5 itself, and >=5
            group = group[(values[group] != edge) | (signs[group] == sign)]
        else:  # "<=5" leaves out only >5
            group = group[(values[group] != edge) | (signs[group] != -2 * side)]

        opposed = group[signs[group] * side < 0]
        if len(opposed):
            advice = 'They cannot be ordered or tied: correct one, or declare it in "missing".'
            raise self._uncertain(opposed, on_edge[0], label, rows, advice)
        unlike = group[(values[group] != edge) | (signs[group] != sign)]
        if len(unlike) and not self.collapse:
            advice = f'Give the marker "censored": "collapse" to tie everything {label}.'
            raise self._uncertain(unlike, on_edge[signs[on_edge] == sign][0], label, rows, advice)
        return DetectionLimit.of(sign, edge, len(members), len(group) - len(members)), group

    def _uncertain(
        self, others: IntArray, widest: int, label: str, rows: IntArray | slice, advice: str
    ) -> InputError:
        cells = np.arange(len(self.values)) if self.cell_of_row is None else self.cell_of_row
        limit_cell, other_cells = int(cells[rows][widest]), cells[rows][others]
        limit_row, other_row = self.column.rows[limit_cell], self.column.rows[other_cells[0]]

        def describe(cell: int) -> str:
            if cell == limit_cell:
                more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
                problem = f'"{label}" may be above or below the result in row {other_row}{more}.'
            else:
                problem = f'This result may be above or below the "{label}" in row {limit_row}.'
            return f"{problem} {advice}"

        return self.column.error("uncertain_order", np.append(limit_cell, other_cells), describe)


def _infinite_groups(values: FloatArray) -> dict[int, DetectionLimit]:
    """Infinite scores by side. They are tied and shown like results beyond a limit."""
    if not (is_infinite := np.isinf(values)).any():
        return {}
    finite = values[~is_infinite] if not is_infinite.all() else np.zeros(1)
    return {
        side: DetectionLimit(float(edge), False, label, censored=0, collapsed=0)
        for side, edge, label in ((-1, finite.min(), "-Infinity"), (1, finite.max(), "Infinity"))
        if side * np.inf in values[is_infinite]
    }
