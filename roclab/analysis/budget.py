"""The limits on a prepared study: the points of its result, and the work of its job."""

from roclab.analysis import work
from roclab.analysis.study import Study
from roclab.limits import Limits


def require_affordable(study: Study, limits: Limits) -> None:
    if resampling := study.spec.resampling:
        limits.require("replicates", resampling.replicates, pointer="/bootstrap/replicates")
        # Resampling expands a table of counts into its cases.
        largest = max((curve.summary.analyzed for curve in study.curves), default=0)
        limits.require("rows", largest, pointer="/count")
    if study.spec.needs_job:
        total, kept = work.size(study)
        limits.require("cells", kept, pointer="/bootstrap/replicates")
        limits.require("work", total, pointer="/bootstrap")
