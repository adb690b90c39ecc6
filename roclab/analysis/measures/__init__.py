"""Measures: each turns one curve into figures."""
