"""Readers of laboratory results in FHIR and HL7."""
