"""Units as the OMOP Common Data Model stores them: as concept ids."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from roclab.tables.column import Column

UNIT_CONCEPTS, SOURCE_UNITS = "unitconceptid", "unitsourcevalue"  # as `name_key` spells them

_UNITS = {
    "8554": "%",
    "8645": "U/L",
    "8713": "g/dL",
    "8725": "ng/L",
    "8729": "pmol/L",
    "8736": "nmol/L",
    "8749": "umol/L",
    "8751": "mg/L",
    "8753": "mmol/L",
    "8840": "mg/dL",
    "8842": "ng/mL",
}


def units_for_concepts(concepts: Column, source_values: Column | None) -> Column:
    """`unit_concept_id` as units. The id 0 means "not mapped", and gives way to the source's text.

    An id that is not listed above still differs from every other, as "concept 8923".
    """
    ids = pc.dictionary_encode(concepts.texts(), null_encoding="encode")
    names = [
        _UNITS.get(text, f"concept {text}") if text.isdecimal() and text != "0" else None
        for text in ((cell or "").strip().removesuffix(".0") for cell in ids.dictionary.to_pylist())
    ]
    units = pa.array(names, pa.string()).take(ids.indices)
    if source_values is not None:
        units = pc.coalesce(units, source_values.texts())
    return replace(concepts, cells=units, value_labels={})
