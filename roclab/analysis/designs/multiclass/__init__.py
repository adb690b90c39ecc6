"""Outcomes with more than two values: several classes, and stages."""
