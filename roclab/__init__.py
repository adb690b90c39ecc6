"""ROC analysis of diagnostic tests and classifiers."""

__version__ = "0.2.0"
