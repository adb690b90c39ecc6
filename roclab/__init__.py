"""ROC analysis of diagnostic tests and classifiers."""

__version__ = "0.1.0"
