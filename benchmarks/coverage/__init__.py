"""How often each 95% interval holds the truth, and each 5% test rejects a true null.

    python -m benchmarks.coverage [--studies 500] [CHECK ...]

All data are synthetic. True values come from the distributions themselves. The tables of
docs/validation.md are taken from its output.
"""
