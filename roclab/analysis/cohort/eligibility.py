"""The sentences of the methods that say how the cases were chosen."""

from collections.abc import Iterator

from roclab.analysis.spec import Bounds, OneOrMore, Sample, Spec
from roclab.document.wording import MOST_LISTED, label_text, series
from roclab.tables import Condition


def sentences(sample: Sample, spec: Spec) -> Iterator[str]:
    """The reference standard, the conditions on rows, the choice of results and the layout."""
    condition = spec.condition_name
    source = "comparator" if spec.is_agreement else "reference standard"
    if (outcome := sample.outcome) and outcome.positive is not None:
        absent = "" if outcome.negative is None else f" and {values_text(outcome.negative)} absent"
        yield (
            f"The {source} was the column “{outcome.column}”, with "
            f"{values_text(outcome.positive)} meaning that {condition} is present{absent}."
        )
        if outcome.any:
            yield f"A subject had {condition} if any of their rows said so."
    if sample.where:
        yield f"Rows were used only if {series(list(map(_condition_text, sample.where)))}."
    if sample.long and (window := sample.long.window):
        anchor = window.anchor if isinstance(window.anchor, str) else window.anchor[0]
        yield (
            f"Results were used only if they were taken from {_hours_text(window.from_hours)} to "
            f"{_hours_text(window.to_hours)} the time in “{anchor}”."
        )
    if sample.long and sample.long.repeats:
        yield f"Of a subject’s repeated results, the {sample.long.repeats} was used."
    if columns := [f"“{column}”" for column in sample.group_columns]:
        yield f"Each group of {series(columns)} was analysed apart."
    if sample.count:
        yield f"A row stood for as many cases as “{sample.count}” gave."
    if sample.cluster:
        yield f"Rows with the same “{sample.cluster}” were taken as one subject’s."
    if split := sample.split:
        yield (
            f"Rows were split by “{split.column}”: data-driven cutoffs and models came from the "
            f"derivation part ({values_text(split.derivation)}), and figures are those of the "
            f"validation part ({values_text(split.validation)}) unless marked otherwise."
        )


def values_text(values: OneOrMore | Bounds) -> str:
    """As in “a” or “b”, or a value of at least 140."""
    if isinstance(values, Bounds):
        return f"a value of {_bounds_text(values)}"
    each = values if isinstance(values, tuple) else (values,)
    more = f" or {len(each) - MOST_LISTED:,} more" if len(each) > MOST_LISTED else ""
    return " or ".join(f"“{label_text(label)}”" for label in each[:MOST_LISTED]) + more


def _bounds_text(bounds: Bounds | Condition) -> str:
    limits = {"at least": bounds.min, "at most": bounds.max}
    return series([f"{word} {label_text(at)}" for word, at in limits.items() if at is not None])


def _condition_text(condition: Condition) -> str:
    parts = [
        condition.labels and values_text(condition.labels),
        condition.not_in and f"not {values_text(condition.not_in)}",
        _bounds_text(condition),
    ]
    return f"“{condition.column}” was {series([part for part in parts if part])}"


def _hours_text(hours: float) -> str:
    return f"{label_text(abs(hours))} h {'before' if hours < 0 else 'after'}"
