"""The keys that the parts add to a result, as far as plots read them. This is for type checks."""

from roclab.analysis.measures import (
    auc,
    band,
    binormal,
    calibration,
    cross_validation,
    decision_curve,
    distribution,
    points,
    precision_recall,
)
from roclab.analysis.measures.cutoffs import results as cutoffs


class PlottedCurve(
    auc.Figures,
    band.Figures,
    binormal.Figures,
    calibration.Figures,
    cross_validation.Figures,
    cutoffs.Figures,
    decision_curve.Figures,
    distribution.Figures,
    points.Figures,
    precision_recall.Figures,
):
    """Every curve of a result has these keys."""
