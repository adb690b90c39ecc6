"""Who the subjects are, and whose each row of the two tables is."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roclab.arrays import BoolArray, IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Column, Texts
from roclab.tables.formats.clinical import lookups
from roclab.tables.sheet import LONG_FORMATS, Sheet
from roclab.tables.spelling import listed, quoted
from roclab.tables.values.labels import number_ids, subject_ids


@dataclass(frozen=True)
class Ids:
    """Every id of either table, and each row's index among them; -1 for a row without an id."""

    texts: Texts
    of_tables: tuple[IntArray, ...]  # the results, and then the outcomes if there are any

    def among(self, table: int, rows: IntArray | slice) -> BoolArray:
        """Which ids occur in these rows of a table."""
        return np.bincount(self.of_tables[table][rows] + 1, minlength=len(self.texts) + 1)[1:] > 0


def match_ids(sheet: Sheet, results: Column, outcomes: Column | None) -> Ids:
    """Number the ids of the sheet's column `results`, and find the outcomes' ids among them."""
    ours = subject_ids(results)
    of_results, ids = number_ids(ours)
    if outcomes is None:
        return Ids(ids, (of_results,))
    theirs = subject_ids(outcomes)
    if sheet.format == "fhir":
        theirs = pc.replace_substring_regex(theirs, "^(Patient/|Encounter/|urn:uuid:)", "")
    if (authorities := lookups.authorities(sheet, results.name)) is not None:
        theirs = _as_in_results(theirs, ours, authorities.texts())
    others = pc.unique(theirs.filter(pc.invert(pc.is_in(theirs, ids)))).drop_null()
    if len(others) and sheet.format in LONG_FORMATS:
        _require_authorities(outcomes, theirs, others, ids)
    everyone = pa.concat_arrays([ids, others])
    of_outcomes = pc.index_in(theirs, everyone).fill_null(-1).to_numpy().astype(np.int64)
    if not ((of_outcomes >= 0) & (of_outcomes < len(ids))).any():
        message = (
            f"No subject is in both tables. The results have ids such as "
            f"{listed(ids[:3].to_pylist())}, the outcomes {listed(others[:3].to_pylist())}. "
            "Ids are compared as text: 007 is not 7."
        )
        pointer = outcomes.pointer.removesuffix("/subject")
        raise InputError("no_subject_matched", Fault(message, pointer))
    return Ids(everyone, (of_results, of_outcomes))


def _as_in_results(theirs: Texts, ours: Texts, authorities: Texts) -> Texts:
    """Ids that are written with their system, as 1001^NORTH or NORTH|1001, in the results' form."""
    in_full = pc.binary_join_element_wise(ours, authorities, "^")
    theirs_in_full = pc.replace_substring_regex(theirs, r"^(.*)\|([^|]*)$", r"\2^\1")
    as_it_is, completed = (
        pc.index_in(theirs_in_full, ids, skip_nulls=True) for ids in (ours, in_full)
    )
    return pc.coalesce(ours.take(pc.coalesce(as_it_is, completed)), theirs)


def _require_authorities(outcomes: Column, theirs: Texts, unmatched: Texts, ids: Texts) -> None:
    """Two hospitals may each have a patient 1001, whom the results call 1001^NORTH and so on."""
    shared = ids.filter(pc.match_substring(ids, "^"))
    bare = pc.list_element(pc.split_pattern(shared, "^"), 0)
    is_unclear = pc.and_(pc.is_in(theirs, bare), pc.is_in(theirs, unmatched))

    def describe(row: int) -> str:
        choices = listed(shared.filter(pc.equal(bare, theirs[row])).to_pylist())
        return f"Several systems issued the id {quoted(theirs[row])}. Write one of {choices}."

    if is_unclear.true_count:
        raise outcomes.error(
            "ambiguous_subject", pc.indices_nonzero(is_unclear).to_numpy(), describe
        )


@dataclass(frozen=True)
class Subjects:
    """The subjects who become cases, in the order of their ids, and those who do not."""

    ids: Ids
    cases: IntArray  # indices of ids
    left_out: dict[str, IntArray]  # the same, by reason
    of_tables: tuple[IntArray, ...]  # each row's case, or -1


def select_subjects(ids: Ids, kept: list[IntArray]) -> Subjects:
    """A case needs a row in each table among those that `where` has kept."""
    listed_in = [ids.among(table, slice(None)) for table in range(len(kept))]
    kept_in = [ids.among(table, rows) for table, rows in enumerate(kept)]
    is_case = np.all(kept_in, axis=0)
    is_filtered = np.any(np.not_equal(listed_in, kept_in), axis=0)
    left_out = {
        "subject_filtered_out": np.flatnonzero(is_filtered),
        "subject_without_outcome": np.flatnonzero(~is_filtered & ~listed_in[-1]),
        "subject_without_results": np.flatnonzero(~is_filtered & ~listed_in[0]),
    }
    case_of_id = np.append(np.where(is_case, np.cumsum(is_case) - 1, -1), -1)
    of_tables = tuple(case_of_id[of_rows] for of_rows in ids.of_tables)
    return Subjects(ids, np.flatnonzero(is_case), left_out, of_tables)
