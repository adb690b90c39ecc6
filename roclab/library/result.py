"""A study's result, which prints, tabulates, plots and saves itself."""

import math
import os
import sys
from dataclasses import fields
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import orjson

from roclab.analysis import results
from roclab.document.blocks import FormattedTable
from roclab.library import display
from roclab.library.saving import subject_of
from roclab.reports.main_table import main_tables
from roclab.reports.reading import read_result
from roclab.schemas.derive import load, to_json

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PRINTED_ROWS = 20
_WORDS_FOR_NUMBERS = {"∞": math.inf, "−∞": -math.inf, "undefined": None, "not estimable": None}


class Result:
    """Everything that a study found.

    Each key of the service's JSON is an attribute, at any depth, such as `curves`, `comparisons`,
    `warnings` and `provenance`. Printing a result shows its main table and its warnings.

    Example:
        >>> import roclab
        >>> curve = roclab.roc([0, 0, 1, 1], [1, 3, 2, 4], positive=1, direction="higher")
        >>> curve.result.to_dict()["curves"][0]["auc"]["estimate"]
        0.75
    """

    def __init__(self, figures: results.StudyResult, text: bytes | None = None) -> None:
        self._figures, self._text = figures, text

    @classmethod
    def from_json(cls, text: str | bytes) -> "Result":
        """Read a result that `save` or `roclab submit` wrote, or that a service gave."""
        text = text.encode() if isinstance(text, str) else text
        return cls(read_result(text), text)

    @property
    def curves(self) -> tuple["CurveResult", ...]:
        """One for each marker or model, in each group."""
        return tuple(CurveResult(self, curve) for curve in self._figures.curves)

    def to_json(self) -> bytes:
        """The service's JSON, in UTF-8."""
        return self._text or to_json(self._figures)

    def to_dict(self) -> dict[str, Any]:
        """The service's JSON, as plain dicts and lists."""
        document: dict[str, Any] = orjson.loads(self.to_json())
        return document

    def to_frame(
        self, table: str | None = None, *, library: Literal["pandas", "polars"] = "pandas"
    ) -> Any:
        """One of the report's tables as a data frame, with every number unrounded.

        Args:
            table: Its name, as on the sheets of report.xlsx. By default it is the main table.
            library: Whose data frame to make. That library must be installed.
        """
        if library not in ("pandas", "polars"):
            raise ValueError('The library must be "pandas" or "polars".')
        columns = self._table(table).value_columns()
        numbers = {name: _as_numbers(values) for name, values in columns.items()}
        options = {"strict": False} if library == "polars" else {}
        return import_module(library).DataFrame(numbers, **options)

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw the ROC curves, with their bands and cutoffs, and return the Axes.

        Args:
            ax: A matplotlib Axes. By default a new figure is made.
            **style: Passed to matplotlib for the curves' lines, such as `color` or `label`.
        """
        from roclab.library.axes import draw_curves

        return draw_curves(self._figures.curves, self._figures.spec.confidence, ax, **style)

    def save(
        self, path: str | os.PathLike[str], subject: str | None = None, **options: Any
    ) -> None:
        """Write the result, its report, a plot or the curves' points to a file.

        Args:
            path: Its ending gives the format. A name such as report.json or calibration.svg also
                gives the subject. Under any other name, .json holds the result, a document the
                report, an image the ROC curves, and .csv the points.
            subject: What to save, whatever the file is called: "result", "report", "points", or
                a kind of plot.
            **options: The query that the service takes for it, such as `curves=[1, 3]`.

        Raises:
            ValueError: There is no such subject or format.
            InputError: This result cannot give that plot, or an option is wrong.
        """
        file = Path(path).expanduser()
        file.write_bytes(self._rendered(*subject_of(file, subject), options))

    def __getattr__(self, name: str) -> Any:
        return _attribute(self, "_figures", name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(key.name for key in fields(self._figures))]

    def __repr__(self) -> str:
        return display.as_text(main_tables(self._stored, PRINTED_ROWS), self._figures.warnings)

    def _repr_html_(self) -> str:
        return display.as_html(main_tables(self._stored, PRINTED_ROWS), self._figures.warnings)

    def __reduce__(self) -> tuple[object, ...]:
        return Result.from_json, (self.to_json(),)

    @cached_property
    def _stored(self) -> results.StudyResult:
        """The figures as JSON holds them, from which the service too makes every rendering."""
        return self._figures if self._text else read_result(self.to_json())

    def _table(self, name: str | None) -> FormattedTable:
        if name is None:
            return main_tables(self._stored, sys.maxsize - 1)[0]
        from roclab.reports.compose import compose

        sections = compose(self._stored, sys.maxsize - 1).sections
        blocks = (block for section in sections for block in section.blocks)
        tables = {block.name: block for block in blocks if isinstance(block, FormattedTable)}
        if name not in tables:
            raise ValueError(f'There is no table "{name}". Choose from: {", ".join(tables)}.')
        return tables[name]

    def _rendered(self, subject: str, format_: str, options: dict[str, Any]) -> bytes:
        from roclab.reports.requests import OPTIONS, RenderRequest

        if options and subject not in OPTIONS:
            raise ValueError(f'Saving "{subject}" takes no options.')
        if subject == "result":
            return self.to_json()
        from roclab.reports.render import render

        query = {
            key: ",".join(map(str, value)) if isinstance(value, list | tuple | range) else value
            for key, value in options.items()
        }
        loaded = load(OPTIONS[subject], query) if options else None
        return render(self._stored, RenderRequest(subject, format_, loaded))


class CurveResult:
    """One curve of a result. Each key of its JSON is an attribute, such as `auc` and `cutoffs`.

    Attributes:
        result: The whole result, which can be saved as a report.
    """

    def __init__(self, result: Result, curve: results.Curve) -> None:
        self.result, self._curve = result, curve

    @property
    def warnings(self) -> tuple[results.AnalysisWarning, ...]:
        """Those of the result's warnings that concern this curve, or the study as a whole."""
        return tuple(
            warning
            for warning in self.result.warnings
            if self._curve.name in (warning.curves or [warning.curve or self._curve.name])
        )

    def to_dict(self) -> dict[str, Any]:
        """The curve's part of the service's JSON."""
        document: dict[str, Any] = orjson.loads(to_json(self._curve))
        return document

    def to_frame(self, table: str | None = None, **options: Any) -> Any:
        """As `Result.to_frame`, for this curve alone."""
        return self._alone.to_frame(table, **options)

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """As `Result.plot`, for this curve alone."""
        return self._alone.plot(ax, **style)

    def __getattr__(self, name: str) -> Any:
        return _attribute(self, "_curve", name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(key.name for key in fields(self._curve))]

    def __repr__(self) -> str:
        table = main_tables(self._alone._stored, 1)[0]
        return f"<CurveResult {display.as_line(table)}>"

    def __str__(self) -> str:
        return repr(self._alone)

    def _repr_html_(self) -> str:
        return self._alone._repr_html_()

    def __reduce__(self) -> tuple[object, ...]:
        return _curve_named, (self.result, self._curve.name)

    @cached_property
    def _alone(self) -> Result:
        whole = self.result._figures
        if len(whole.curves) == 1:
            return self.result
        # Whatever else a part has added to the result concerns several curves.
        alone = type(whole)(
            curves=(self._curve,),
            comparisons=(),
            inputs=whole.inputs,
            warnings=self.warnings,
            provenance=whole.provenance,
        )
        return Result(alone)


def _attribute(wrapper: object, holder: str, name: str) -> Any:
    if name.startswith("_") or not hasattr(vars(wrapper)[holder], name):
        raise AttributeError(f"'{type(wrapper).__name__}' object has no attribute {name!r}")
    return getattr(vars(wrapper)[holder], name)


def _curve_named(result: Result, name: str) -> CurveResult:
    return next(curve for curve in result.curves if curve.name == name)


def _as_numbers(values: list[Any]) -> list[Any]:
    """A column of numbers without the words that a spreadsheet shows in place of some."""
    if all(value in _WORDS_FOR_NUMBERS for value in values if isinstance(value, str)):
        return [_WORDS_FOR_NUMBERS[value] if isinstance(value, str) else value for value in values]
    return values
