"""Weights for partial verification (Begg and Greenes, Biometrics 1983;39:207)."""

from dataclasses import dataclass

import numpy as np

from roclab.arrays import BoolArray, FloatArray, IntArray
from roclab.stats.curve.tally import Cases, Nuisance


@dataclass(frozen=True, eq=False, kw_only=True)
class VerifiedShares(Nuisance, kind="verification"):
    """The share of each stratum that had the reference standard."""

    ignores_class = True

    strata: IntArray  # of each row, numbered from 0 without gaps
    verified: BoolArray

    def sizes(self) -> tuple[FloatArray, FloatArray]:
        """Each stratum's cases, and its verified cases."""
        everyone, verified = (
            np.bincount(self.strata, own).astype(float)
            for own in (self.frequencies, self.frequencies * self.verified)
        )
        return everyone, verified

    def correction(self, cases: Cases, pulls: FloatArray) -> FloatArray:
        # A stratum's weight is its size over its verified cases. One more case adds to the first,
        # and to the second only if it is verified.
        everyone, verified = self.sizes()
        totals = np.bincount(self.strata[cases.places], pulls, len(everyone))
        return (totals / everyone)[self.strata] - (totals / verified)[self.strata] * self.verified
