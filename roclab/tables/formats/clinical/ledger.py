"""The names that the long table shares with the FHIR and HL7 readers."""

from roclab.tables.formats.clinical import ALIAS_SEPARATOR, HIDDEN_COLUMNS

__all__ = ["ALIAS_SEPARATOR", "HIDDEN_COLUMNS"]
