"""The keys of a spec that say where a table is and how to read it."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

from annotated_types import Ge, Gt, Le, MaxLen, MinLen

from roclab.errors import Fault, InputError
from roclab.tables.spelling import Label, label_key, quoted

JsonData: TypeAlias = dict[str, list[Any]] | list[dict[str, Any]]
Mark: TypeAlias = Literal[".", ","]
Repeats: TypeAlias = Literal["first", "last", "highest", "lowest"]

MOST_LABELS = 1000


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How to read a file, where the file alone does not settle it."""

    sheet: Annotated[str | int | None, "A workbook's sheet: its name, or its position from 1."] = (
        None
    )
    separator: Annotated[
        Literal[",", ";", "\t", "|", " "] | None, "What separates the cells of a text file."
    ] = None
    header_row: Annotated[
        int | None, Ge(1), Le(1000), "The line or sheet row that holds the column names."
    ] = None
    encoding: Annotated[
        str | None,
        MaxLen(40),
        'The character set of a text file, such as "shift_jis". UTF-8, UTF-16 and Windows-1252 '
        "need not be named.",
    ] = None


@dataclass(frozen=True, kw_only=True)
class Source(FileOptions):
    """Where a table is: inline, in a stored dataset, or in a part of a multipart request."""

    data: Annotated[
        JsonData | None, "An object of columns, a list of row objects, or a FHIR Bundle."
    ] = None
    dataset: Annotated[str | None, MaxLen(200), "The id of a stored dataset."] = None
    file: Annotated[str | None, MaxLen(200), "The name of the multipart part with the file."] = None
    decimal: Annotated[Mark | None, 'The decimal mark, for numbers such as "1,000".'] = None


@dataclass(frozen=True, kw_only=True)
class Outcomes(Source):
    """A second table, with the outcome and anything else that is known once for each subject."""

    subject: Annotated[
        str | None, "Its column of subject ids, if the name differs from the first table's."
    ] = None


@dataclass(frozen=True, kw_only=True)
class Long:
    """The table has one row per result. FHIR and HL7 input needs none of the column names."""

    subject: Annotated[str | None, "The column of subject ids, which pair the results."] = None
    test: Annotated[str | None, "The column of test names, which the markers refer to."] = None
    value: Annotated[str | None, "The column of results."] = None
    unit: Annotated[str | None, 'The column of units; "" for none.'] = None
    sign: Annotated[str | None, 'The column of < and > signs; "" for none.'] = None
    status: Annotated[
        str | None, 'The column of statuses, such as "final" and "cancelled"; "" for none.'
    ] = None
    time: Annotated[
        str | None, 'The column that orders repeated results; "" for the order of the rows.'
    ] = None
    repeats: Annotated[
        Repeats | None, "Which to use when a subject has several results of one test."
    ] = None
    outcomes: Annotated[Outcomes | None, "A second table, joined by subject."] = None


@dataclass(frozen=True, kw_only=True)
class Declarations:
    """Values whose meaning the caller settles."""

    missing: Annotated[
        tuple[Label, ...], MaxLen(MOST_LABELS), "More values that stand for no result."
    ] = ()
    real: Annotated[
        tuple[Label, ...],
        MaxLen(MOST_LABELS),
        'Values that only look like placeholders: a true 9999, a site named "NA".',
    ] = ()


@dataclass(frozen=True, kw_only=True)
class TableOptions(Declarations, Source):
    """Where a table is and how to read it."""

    long: Annotated[Long | None, "For a table with one row per result."] = None


@dataclass(frozen=True, kw_only=True)
class Reading(Declarations):
    """How to read one marker."""

    column: Annotated[str, "The marker's column, or its test in a table of one row per result."]
    levels: Annotated[
        tuple[Label, ...] | None,
        MinLen(2),
        MaxLen(MOST_LABELS),
        "The labels of an ordinal result, lowest first.",
    ] = None
    censored: Annotated[
        Literal["strict", "collapse"],
        "Where limits such as <5 leave the order uncertain: refuse, or tie everything within "
        "the widest limit.",
    ] = "strict"
    recode: Annotated[
        dict[str, Label] | None,
        MaxLen(MOST_LABELS),
        'What to read in place of a text: {"not detected": "<0.01"}.',
    ] = None
    sign_column: Annotated[str | None, 'The column of its < and > signs; "" for none.'] = None
    unit_column: Annotated[str | None, 'The column of its units; "" for none.'] = None
    unit: Annotated[str | None, MinLen(1), MaxLen(100), "The unit of the result."] = None
    conversions: Annotated[
        dict[str, Annotated[float, Gt(0)]] | None,
        MaxLen(MOST_LABELS),
        'For each other unit, the factor that converts it into `unit`: {"mg/dL": 10}.',
    ] = None

    def __post_init__(self) -> None:
        if self.conversions and self.unit is None:
            fault = Fault('Conversions need "unit", the unit that they lead to.', "/conversions")
            raise InputError("invalid_spec", fault)
        seen = set()
        for index, level in enumerate(self.levels or ()):
            if label_key(level) in seen:
                fault = Fault(f"The level {quoted(level)} is listed twice.", f"/levels/{index}")
                raise InputError("invalid_spec", fault)
            seen.add(label_key(level))
