"""The functions that analyse in this process."""

from collections.abc import Sized
from dataclasses import fields
from functools import cache
from typing import Any, get_args, get_type_hints

from roclab.analysis.cohort.case_list import cases_csv
from roclab.analysis.prepare import select_cases
from roclab.analysis.registry import complete
from roclab.analysis.spec import Direction, Marker, Outcome, Spec
from roclab.errors import Fault, InputError
from roclab.garbage import collection_paused
from roclab.intake import study_from, tables_from
from roclab.library.columns import is_column
from roclab.library.progress import Progress, showing
from roclab.library.request import Request, SpecLike, noting_rows
from roclab.library.result import CurveResult, Result
from roclab.library.running import own_limits, run, serial_blas
from roclab.threads import allowing


def analyze(
    table: object,
    spec: SpecLike,
    *,
    outcomes: object = None,
    progress: Progress = None,
    threads: int | None = None,
) -> Result:
    """Analyse a study, as the service would.

    Args:
        table: A pandas or polars data frame, an Arrow table, a dict of columns, a list of rows,
            the path of a file, or a list of paths that form one table. None if the spec holds
            its own `data`.
        spec: The service's spec as a dict, or the path of a JSON file that holds it.
        outcomes: A second table, of any of the same kinds, for the spec's `long.outcomes`.
        progress: Whether to show a progress bar. By default it appears after a second, in a
            terminal or a notebook. A function is called instead, with the share that is done.
        threads: The most threads to use; by default one for each core. No figure depends on it.

    Raises:
        InputError: The table or the spec cannot be analysed. Its text is the service's message.

    Example:
        >>> table = {"sepsis": ["no", "no", "yes", "yes"], "crp": ["<5", 40, 35, 80]}
        >>> spec = {
        ...     "outcome": {"column": "sepsis", "positive": "yes"},
        ...     "markers": [{"column": "crp", "direction": "higher"}],
        ... }
        >>> analyze(table, spec).curves[0].auc.estimate
        0.75
    """
    with noting_rows(), serial_blas(), allowing(threads), showing(progress) as on_progress:
        with collection_paused():
            request = Request.of(table, spec, outcomes)
            study = study_from(request.body, uploads=request.uploads, limits=own_limits())
        return Result(run(study, on_progress))


def roc(
    outcome: Sized,
    scores: Sized,
    *,
    positive: object = None,
    direction: Direction | None = None,
    progress: Progress = None,
    threads: int | None = None,
    **keys: Any,
) -> CurveResult:
    """Analyse one marker: its ROC curve, its AUC with an interval, and a cutoff.

    Args:
        outcome: Each case's true class, as a list, an array or a Series.
        scores: Each case's result, in the same order. Two pandas Series must share their index.
        positive: The outcome of those with the condition. It is required.
        direction: "higher" or "lower": which scores indicate the condition. It is required.
        progress: As for `analyze`.
        threads: As for `analyze`.
        **keys: Any other key of a spec's outcome, of a marker or of the spec itself, such as
            `negative`, `unit` or `bootstrap`. Where a spec names a column, as `cluster` does,
            give the column's values.

    Raises:
        InputError: The input cannot be analysed, or would give more than one curve.

    Example:
        >>> curve = roc([0, 0, 1, 1], [1.0, 2.5, 4.0, 7.5], positive=1, direction="higher")
        >>> curve.auc.estimate, curve.cutoffs[0].threshold
        (1.0, 4.0)
    """
    name = getattr(scores, "name", None)
    if not isinstance(name, str) or name in ("", "outcome", *keys):
        name = "score"
    table: dict[str, object] = {"outcome": outcome, name: scores}
    parts: dict[type, dict[str, Any]] = {
        Outcome: {"column": "outcome"},
        Marker: {"column": name},
        Spec: {},
    }
    for key, value in {"positive": positive, "direction": direction, **keys}.items():
        owner = next((part for part in parts if key in _keys(part)), Spec)
        if is_column(value) and _keys(owner).get(key):
            table[key], value = value, key
        if value is not None:
            parts[owner][key] = value
    spec = {"outcome": parts[Outcome], "markers": [parts[Marker]], **parts[Spec]}
    curves = analyze(table, spec, progress=progress, threads=threads).curves
    if len(curves) != 1:
        message = f"This asks for {len(curves):,} curves, and roc gives one. Use roclab.analyze."
        raise InputError("invalid_spec", Fault(message))
    return curves[0]


def list_cases(table: object, spec: SpecLike, *, outcomes: object = None) -> str:
    """List each case as CSV: its source, and the values that would be used or why it is left out.

    Args:
        table: As for `analyze`.
        spec: As for `analyze`. No figure is computed.
        outcomes: As for `analyze`.

    Example:
        >>> spec = {
        ...     "outcome": {"column": "y", "positive": 1},
        ...     "markers": [{"column": "crp", "direction": "higher"}],
        ... }
        >>> "qns" in list_cases({"y": [0, 1, 1], "crp": [4, "QNS", 80]}, spec)
        True
    """
    with noting_rows(), serial_blas():
        request, limits = Request.of(table, spec, outcomes), own_limits()
        loaded, tables = tables_from(request.body, uploads=request.uploads, limits=limits)
        return "".join(cases_csv(select_cases(loaded, tables, limits))).removeprefix("\ufeff")


@cache
def _keys(part: type) -> dict[str, bool]:
    """The keys of a part of the spec, and whether each is a text, such as a column's name."""
    whole: type = complete(part)
    hints = get_type_hints(whole)
    kinds = {key.name: set(get_args(hints[key.name])) - {tuple[str, ...]} for key in fields(whole)}
    return {name: own == {str, type(None)} for name, own in kinds.items()}
