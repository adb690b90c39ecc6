"""The stored form of a study, from which a worker runs a job.

It is a list of arrays: the first holds JSON, in which `{"$array": n}` stands for one of the others.
A change to the fields of `Study`, or to how its work is cut into pieces, needs a new VERSION and
a way to read the old one.
"""

from dataclasses import fields
from typing import Any

import numpy as np
import orjson

from roclab.analysis.study import Study
from roclab.packing import pack_arrays, unpack_arrays
from roclab.schemas.derive import load

VERSION = 1


def pack_study(study: Study) -> bytes:
    arrays: dict[int, tuple[int, np.ndarray]] = {}  # curves share many of theirs

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return {"$array": arrays.setdefault(id(value), (len(arrays), value))[0]}
        if isinstance(value, np.generic):
            return value.item()
        return {
            field.name: member
            for field in fields(value)
            if not (member := getattr(value, field.name)) is None is field.default
        }

    document = {"version": VERSION, "study": study}
    text = orjson.dumps(document, default=plain, option=orjson.OPT_PASSTHROUGH_DATACLASS)
    return pack_arrays([np.frombuffer(text, np.uint8), *(array for _, array in arrays.values())])


def unpack_study(packed: bytes) -> Study:
    text, *arrays = unpack_arrays(packed)
    document = orjson.loads(text.data)
    if document["version"] != VERSION:
        raise ValueError(f"a study in format {document['version']} needs a later release")
    for curve in document["study"]["curves"]:
        _restore(curve, arrays)
    return load(Study, document["study"])


def _restore(node: dict[str, Any] | list[Any], arrays: list[np.ndarray]) -> None:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict) and "$array" in value:
            node[key] = arrays[value["$array"]]  # type: ignore[index]
        elif isinstance(value, dict | list):
            _restore(value, arrays)
