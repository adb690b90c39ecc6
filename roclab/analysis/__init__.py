"""The pipeline from tables to a result: table, cohort, curves, figures.

`prepare` selects the cohort and has a design make its curves. `figures` has the measures and
comparisons describe them, and `work` cuts what needs a job into pieces. `registry` lists the parts.
"""
