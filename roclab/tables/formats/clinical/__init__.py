"""Readers of laboratory results in FHIR R4 and HL7 v2.

Each reader turns its format into `records`. The `collector` decides whose they are (`identifiers`)
and which of them still stand (`revisions`), and makes a sheet with one row for each result.
"""

ALIAS_SEPARATOR = "\x1f"  # between the codes of one test, or of one coded result

# The sheet's columns that describe a result, and that mean nothing apart from its test.
HIDDEN_COLUMNS = (
    *("test", "sign", "value", "unit", "test_name", "value_codes", "problem"),
    *("subject_authority", "identifier_authority", "encounter_authority"),
)
