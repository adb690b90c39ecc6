"""Whether values lie between two bounds, when some are known only as a range."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.errors import InputError
from roclab.tables.options import Reading, ReadingRules
from roclab.tables.values.measurements import Measurements
from roclab.tables.values.numerals import Sign


@contextmanager
def reading_numbers(column: str, rules: ReadingRules | None) -> Iterator[Reading]:
    """How to read a column that is not a marker. Faults say where a marker's keys go instead."""
    try:
        yield (rules or ReadingRules()).of(column)
    except InputError as error:
        note = ' Here, a marker\'s keys go in "read_as".'
        faults = (
            replace(f, message=f.message + note) if "marker" in f.message else f
            for f in error.faults
        )
        raise InputError(error.code, faults) from None


def between(
    least: FloatArray, most: FloatArray, low: float | None, high: float | None
) -> tuple[BoolArray, BoolArray]:
    """Which ranges lie wholly within the inclusive bounds, and which only partly."""
    low, high = -np.inf if low is None else low, np.inf if high is None else high
    inside = (least >= low) & (most <= high)
    return inside, ~inside & (most >= low) & (least <= high)


def results_between(results: Measurements, low: float | None, high: float | None) -> BoolArray:
    """Which results lie within the bounds. ">89" is at least 18, but may or may not be 90."""
    least = most = values = results.values
    if (signs := results.signs) is not None:
        least = np.where(signs == Sign.ABOVE, np.nextafter(values, np.inf), values)
        most = np.where(signs == Sign.BELOW, np.nextafter(values, -np.inf), values)
        least[signs < 0], most[signs > 0] = -np.inf, np.inf
    inside, is_uncertain = between(least, most, low, high)
    if len(uncertain := np.flatnonzero(is_uncertain & results.present)):
        message = (
            'This result is a limit, so it may lie on either side of "min" or "max". '
            'Move the bound, or declare the result in "missing".'
        )
        raise results.column.error("uncertain_order", results_cells(results, uncertain), message)
    return inside & results.present


def results_cells(results: Measurements, rows: IntArray) -> IntArray:
    """The cells of the results' column that these rows were read from."""
    return rows if results.cell_of_row is None else results.cell_of_row[rows]
