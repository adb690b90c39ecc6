"""Putting a result together."""

from collections.abc import Sequence

from roclab import __version__
from roclab.analysis.caveats import (
    comparison_caveats,
    curve_caveats,
    intake_caveats,
    omnibus_caveats,
)
from roclab.analysis.comparison_results import Comparison, Omnibus
from roclab.analysis.curve_results import Curve
from roclab.analysis.curves import describe_curve
from roclab.analysis.results import Provenance, Result
from roclab.analysis.study import Study


def analyse(study: Study) -> Result:
    """The quick figures: everything but the bootstrap and the comparisons."""
    return assemble(study, [describe_curve(curve, study.spec) for curve in study.curves])


def assemble(
    study: Study,
    curves: Sequence[Curve],
    comparisons: Sequence[Comparison] = (),
    omnibus: Sequence[Omnibus] = (),
) -> Result:
    warnings = list(study.warnings)
    for intake in study.inputs:
        warnings += intake_caveats(intake)
    for data, curve in zip(study.curves, curves, strict=True):
        warnings += [data.obstacle] if data.obstacle else curve_caveats(curve, data, study.spec)
    in_sample = {curve.name for curve in curves if curve.model and curve.model.in_sample}
    for comparison in comparisons:
        warnings += comparison_caveats(comparison, in_sample, study.spec)
    for test in omnibus:
        warnings += omnibus_caveats(test)
    provenance = Provenance("roclab", __version__, study.digest, study.seed, study.spec)
    return Result(
        tuple(curves), tuple(comparisons), tuple(omnibus), study.inputs, tuple(warnings), provenance
    )
