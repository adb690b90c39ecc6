"""Logistic regression, and how well probabilities come true."""
