"""Runs the parsers of binary formats in a child process, with a cap on its memory.

They allocate whatever a file declares, and abort if that fails. A few damaged bytes could otherwise
end the process that serves everyone.
"""

import json
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from roclab.errors import Fault, InputError
from roclab.limits import Limits
from roclab.tables.formats import child_parser
from roclab.tables.formats.size import most_object_cells

_INTERPRETER_BYTES = 2**28
_TOO_LARGE = re.compile(b"memory allocation of|limit exceeded")  # as Rust and calamine say it
_MOST_SECONDS = 120  # of processor time; a file within the limits takes a fraction of this


def parse_isolated(
    parser: Callable[..., object], content: bytes, *arguments: object, limits: Limits, pointer: str
) -> Any:
    """The result of one of the functions in `child_parser`."""
    cells = most_object_cells(limits)
    memory = limits.inflated_bytes + _INTERPRETER_BYTES
    request = json.dumps([parser.__name__, memory, _MOST_SECONDS, [cells, *arguments]])
    child = subprocess.run(
        [sys.executable, "-P", child_parser.__file__, request],
        input=content,
        capture_output=True,  # its errors may quote cells, so they must not reach the log
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # each thread would take from the cap
    )
    if child.returncode == child_parser.PAST_LIMIT or _TOO_LARGE.search(child.stderr):
        message = (
            f"This file spans more than {cells:,} cells, or needs more than "
            f"{limits.inflated_bytes:,} bytes of memory. Delete what lies far outside the table, "
            "save it as CSV, or have the operator raise ROCLAB_MAX_WORKBOOK_BYTES and "
            "ROCLAB_MAX_INFLATED_BYTES."
        )
        raise InputError("limit_exceeded", Fault(message, pointer))
    if child.returncode:
        message = (
            'This file is damaged, cut short, protected by a password, or in another "encoding". '
            "Save it again, or as CSV."
        )
        raise InputError("unreadable_file", Fault(message, pointer))
    return pickle.loads(child.stdout)
