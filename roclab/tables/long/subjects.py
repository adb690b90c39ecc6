"""Who the subjects of a long table are."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from roclab.arrays import IntArray
from roclab.errors import Fault, InputError
from roclab.tables.column import Texts
from roclab.tables.sheet import SetAside
from roclab.tables.spelling import listed
from roclab.tables.values.labels import number_ids


@dataclass(frozen=True)
class Subjects:
    """The subjects, in the order of their ids, and whose each row of the two tables is (or -1)."""

    count: int
    of_results: IntArray
    of_outcomes: IntArray | None
    set_aside: tuple[SetAside, ...]


def join(result_ids: Texts, outcome_ids: Texts | None, pointer: str) -> Subjects:
    """Number the subjects. With a second table, those are the ones that are in both."""
    of_results, ids = number_ids(result_ids)
    counts = {"no_subject": result_ids.null_count}
    count, of_outcomes = len(ids), None
    if outcome_ids is not None:
        of_outcomes = pc.index_in(outcome_ids, ids).fill_null(-1).to_numpy().astype(np.int64)
        is_matched = np.bincount(of_outcomes + 1, minlength=len(ids) + 1)[1:] > 0
        count = int(is_matched.sum())
        if not count:
            ours, theirs = (listed(some.drop_null()[:3].to_pylist()) for some in (ids, outcome_ids))
            message = (
                f"No subject is in both tables. The results have ids such as {ours}, the "
                f"outcomes {theirs}. Ids are compared as text: 007 is not 7."
            )
            raise InputError("no_subject_matched", Fault(message, f"{pointer}/long/outcomes"))
        counts["no_subject"] += outcome_ids.null_count
        counts["subject_without_outcome"] = len(ids) - count
        counts["subject_without_results"] = pc.count_distinct(outcome_ids).as_py() - count
        renumbered = np.append(np.where(is_matched, np.cumsum(is_matched) - 1, -1), -1)
        of_results, of_outcomes = renumbered[of_results], renumbered[of_outcomes]
    set_aside = tuple(SetAside(reason, number) for reason, number in counts.items() if number)
    return Subjects(count, of_results, of_outcomes, set_aside)
