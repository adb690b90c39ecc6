"""Comparisons: each turns several curves into a test."""
