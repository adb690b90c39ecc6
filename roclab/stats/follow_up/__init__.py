"""Outcomes that take time, and that are not seen in those whose follow-up ends first."""
