"""Every part, in the order in which results and reports give their figures.

Each name is a module in `designs`, `measures` or `comparisons`, whose `PART` is the part.
"""

import dataclasses
from functools import cache
from importlib import import_module
from typing import Any, TypeVar, cast

from roclab.analysis.options import refusal
from roclab.analysis.parts import Comparison, CurvePart, Design, Measure, Part
from roclab.analysis.spec import Sample, Spec

Document = TypeVar("Document")
AnyPart = TypeVar("AnyPart", bound=Part)


def _parts(folder: str, *names: str) -> tuple[Any, ...]:
    return tuple(import_module(f"roclab.analysis.{folder}.{name}").PART for name in names)


DESIGNS: tuple[Design, ...] = _parts(
    "designs",
    "yes_no",
    "follow_up",
    "multiclass.classes",
    "multiclass.stages",
    "multiclass.summary",
    "readers",
    "screen",
    "weights",
    "verification",
    "covariates",
    "binary",
)
MEASURES: tuple[Measure[Any, Any], ...] = _parts(
    "measures",
    "auc",
    "cutoffs.part",
    "ranges",
    "points",
    "band",
    "partial_auc",
    "heights",
    "precision_recall",
    "binormal",
    "distribution",
    "model",
    "cross_validation",
    "calibration",
    "decision_curve",
)
COMPARISONS: tuple[Comparison[Any], ...] = _parts(
    "comparisons",
    "difference",
    "delong",
    "bootstrap",
    "venkatraman",
    "nested",
    "crossing",
    "omnibus",
    "non_inferiority",
    "mcnemar",
)
PARTS: tuple[Part, ...] = (*DESIGNS, *MEASURES, *COMPARISONS)


@cache
def with_hook(parts: tuple[AnyPart, ...], hook: str) -> tuple[AnyPart, ...]:
    """The parts that override a hook. Asking all the others too would slow a small study."""
    blank = {vars(kind).get(hook) for kind in (Part, CurvePart, Design, Measure, Comparison)}
    return tuple(part for part in parts if getattr(type(part), hook) not in blank)


def designs_of(sample: Sample, spec: Spec, pointer: str) -> list[Design]:
    """The sample's main design, and then those that join it."""
    asked = [design for design in DESIGNS if design.applies(sample, spec)]
    main, *rivals = [design for design in asked if design.is_main] or DESIGNS[-1:]
    joining = [design for design in asked if not design.is_main]
    for rival in rivals + joining if main.stands_alone else rivals:
        keys = " and ".join(f'"{each.key[1:].replace("/", ".")}"' for each in (main, rival))
        raise refusal(
            pointer + rival.pointer_in(sample),
            f"There is no method for {keys} together. Leave one out.",
        )
    return [main, *joining]


def complete(document: type[Document]) -> type[Document]:
    """A document's dataclass with the keys that the parts add to it."""
    return cast(type[Document], _complete(cast(type, document)))


@cache
def _complete(document: type) -> type:
    extensions = [
        keys for part in PARTS for keys in part.keys if issubclass(document, _extended_by(keys))
    ]
    if all(issubclass(document, keys) for keys in extensions):
        return document
    # A dataclass takes the fields of its last base first.
    bases = [keys for keys in extensions if not any(keys in e.__mro__[1:] for e in extensions)]
    if not any(issubclass(keys, document) for keys in bases):
        bases.append(document)
    namespace = {"__doc__": document.__doc__, "__module__": document.__module__}
    return dataclasses.make_dataclass(
        document.__name__, [], bases=tuple(bases[::-1]), namespace=namespace, frozen=True
    )


def _extended_by(keys: type) -> type:
    """The document that some keys belong to: the nearest base that no part has added."""
    added = {other for part in PARTS for other in part.keys}
    return next(base for base in keys.__mro__ if base not in added)
