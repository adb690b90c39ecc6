"""A study with follow-up time: a curve at each horizon, and Harrell's C over all of it."""

from roclab.analysis.designs.follow_up.part import PART

__all__ = ["PART"]
