"""Whether added terms improve a logistic model fitted on the same rows.

DeLong's test is invalid there (Demler, Pencina and D'Agostino, Stat Med 2012;31:2577).
"""

import numpy as np

from roclab.arrays import FloatArray
from roclab.stats.logistic import fit_logistic
from roclab.stats.tally import Cases


def chi_square_of_added(kept: FloatArray, added: FloatArray, cases: Cases) -> float:
    """The likelihood-ratio statistic; with clusters, which break that, the robust Wald one."""
    full = fit_logistic(
        np.vstack([kept, added]), cases.positive, cases.weights, clusters=cases.clusters
    )
    if cases.clusters is None:
        reduced = fit_logistic(kept, cases.positive, cases.weights)
        return max(2 * (full.log_likelihood - reduced.log_likelihood), 0.0)
    extra = slice(-len(added), None)
    spread = np.sqrt(np.diag(full.covariance)[extra])
    correlation = full.covariance[extra, extra] / np.outer(spread, spread)
    if not np.isfinite(correlation).all() or np.linalg.matrix_rank(correlation, 1e-10) < len(added):
        return np.nan
    z = full.coefficients[extra] / spread
    return float(z @ np.linalg.solve(correlation, z))
