"""An interval for a share of pairs in the right order, which holds its level near 0 and 1."""

from roclab.stats.estimates import beta_limits


def half_case_limits(
    estimate: float, se: float, size: float, confidence: float
) -> tuple[float, float]:
    """Jeffreys' interval for a mean over `size` cases, of values from 0 to 1.

    Half a case is added at 0 and half at 1. The limits are those of the beta distribution that has
    the mean's moments under Dirichlet weights.
    """
    mean = (size * estimate + 0.5) / (size + 1)
    spread = min(size * se**2, estimate * (1 - estimate))
    squares = size * (spread + (estimate - mean) ** 2) + (mean**2 + (1 - mean) ** 2) / 2
    return beta_limits(estimate, mean, squares / (size + 1) / (size + 2), confidence)
