"""Logistic models: from their predictors to their scores."""
