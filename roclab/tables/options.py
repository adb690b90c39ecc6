"""The keys of a spec that say where a table is and how to read it."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, TypeAlias

from annotated_types import Ge, Gt, Le, MaxLen, MinLen

from roclab.errors import Fault, InputError
from roclab.tables.spelling import Label, label_key, quoted

JsonData: TypeAlias = dict[str, list[Any]] | list[dict[str, Any]]
Mark: TypeAlias = Literal[".", ","]
Repeats: TypeAlias = Literal["first", "last", "highest", "lowest"]
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]

MOST_LABELS = 1000

LabelList: TypeAlias = Annotated[tuple[Label, ...], MinLen(1), MaxLen(MOST_LABELS)]
TimeColumns: TypeAlias = str | Annotated[tuple[str, ...], MinLen(1), MaxLen(2)]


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
        int | None,
        Ge(0),
        Le(1000),
        "The line or sheet row that holds the column names; 0 if there is none.",
    ] = None
    encoding: Annotated[
        str | None,
        MaxLen(40),
        'The character set of a text file, such as "shift_jis". UTF-8, UTF-16 and Windows-1252 '
        "need not be named.",
    ] = None
    row_names: Annotated[
        bool | None,
        "Whether each line of a text file starts with a row name that has no heading, as R "
        "writes it.",
    ] = None
    ragged_rows: Annotated[
        Literal["pad"] | None,
        'With "pad", lines of another length than the rest only lack or add empty cells at '
        "their end.",
    ] = None
    hidden_rows: Annotated[
        Literal["keep", "skip"] | None, "What to do with a workbook's hidden or filtered rows."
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
class Window:
    """A span of time around an event. Results that were taken outside it are not used."""

    anchor: Annotated[
        TimeColumns,
        "The column, of either table, with the time of each subject's event, such as admission; "
        "or a date column and a time column.",
    ]
    from_hours: Annotated[float, "The start, in hours after the anchor; negative for before."] = 0
    to_hours: Annotated[float, "The end. Both ends belong to the window."]

    def __post_init__(self) -> None:
        if self.from_hours > self.to_hours:
            raise InputError("invalid_spec", Fault("The window ends before it starts."))


@dataclass(frozen=True, kw_only=True)
class Long:
    """A subject has several rows, or has its outcome in a second table.

    With `test` and `value`, each row is one result. Without them, each marker is a column, and a
    subject's rows are merged. FHIR and HL7 input needs none of the column names.
    """

    subject: Annotated[
        str | None,
        'The column of subject ids. FHIR and HL7 input also has "identifier" and "encounter".',
    ] = None
    test: Annotated[str | None, "The column of test names, which the markers refer to."] = None
    value: Annotated[str | None, "The column of results."] = None
    unit: Annotated[str | None, 'The column of units; "" for none.'] = None
    sign: Annotated[str | None, 'The column of < and > signs; "" for none.'] = None
    status: Annotated[
        str | None, 'The column of statuses, such as "final" and "cancelled"; "" for none.'
    ] = None
    time: Annotated[
        TimeColumns | None,
        "The column that says when a result was taken, or a date column and a time column; "
        '"" to put repeats in the order of the rows.',
    ] = None
    window: Annotated[Window | None, "Use only the results that were taken in this span."] = None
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
class ReadingRules(Declarations):
    """How to read a column of results."""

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
    status_column: Annotated[
        str | None, 'The column of its statuses, such as "final"; "" for none.'
    ] = None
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

    def of(self, column: str) -> "Reading":
        return Reading(
            column=column, **{key.name: getattr(self, key.name) for key in fields(ReadingRules)}
        )


@dataclass(frozen=True, kw_only=True)
class Reading(ReadingRules):
    """How to read one marker."""

    column: Annotated[str, "The marker's column, or its test in a table of one row per result."]


ReadAs: TypeAlias = Annotated[
    ReadingRules | None, "For `min` and `max`: a marker's keys for reading numbers, such as `unit`."
]


# "in" is a keyword of Python, so the methods that a dataclass generates would not compile.
@dataclass(frozen=True, init=False, repr=False, eq=False)
class Condition:
    """What a row must meet. Bounds are inclusive. An empty cell meets only `not_in`."""

    column: Annotated[str, "A column of either table."]
    __annotations__["in"] = Annotated[LabelList | None, "The cell holds one of these labels."]
    vars()["in"] = None
    not_in: Annotated[LabelList | None, "The cell holds none of these labels."] = None
    min: Annotated[float | str | None, "The lowest number, or the earliest date or time."] = None
    max: Annotated[float | str | None, "The highest number, or the latest date or time."] = None
    read_as: ReadAs = None

    def __init__(self, **keys: Any) -> None:
        vars(self).update({key.name: keys.get(key.name) for key in fields(self)})
        kinds = {isinstance(bound, str) for bound in (self.min, self.max) if bound is not None}
        if not (kinds or self.labels or self.not_in):
            raise InputError("invalid_spec", Fault('Give "in", "not_in", "min" or "max".'))
        if len(kinds) > 1:
            raise InputError("invalid_spec", Fault("The bounds must be two numbers or two times."))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.column)

    @property
    def labels(self) -> tuple[Label, ...] | None:
        """The key `in`."""
        labels: tuple[Label, ...] | None = vars(self)["in"]
        return labels


@dataclass(frozen=True, kw_only=True)
class TableOptions(Declarations, Source):
    """Where a table is and how to read it."""

    long: Annotated[
        Long | None, "For a table with several rows for a subject, or with a table of outcomes."
    ] = None
    where: Annotated[
        tuple[Condition, ...], MaxLen(50), "Use only the rows that meet all of these."
    ] = ()
    date_order: Annotated[
        DateOrder | None, "The order of day, month and year in dates such as 01/02/25."
    ] = None
    time_zone: Annotated[
        str | None, MaxLen(100), 'The zone of times that state none, such as "Europe/Berlin".'
    ] = None
