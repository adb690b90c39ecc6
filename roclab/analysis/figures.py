"""From a study's curves to its result: each part is asked for its work, and then its figures."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeAlias

from roclab import __version__
from roclab.analysis.comparisons.pairs import Pair, pairs
from roclab.analysis.comparisons.results import PairResult
from roclab.analysis.parts import Arrays, Measure, Part, Statistic, Task
from roclab.analysis.registry import COMPARISONS, DESIGNS, MEASURES, PARTS, complete, with_hook
from roclab.analysis.replicates import bootstrap_task, replicated
from roclab.analysis.results import Concern, Curve, Provenance, StudyResult
from roclab.analysis.spec import Spec
from roclab.analysis.study import CurveData, Study
from roclab.analysis.warnings import about_cases, about_input, merged
from roclab.frozen import amended

# Whose a task is: a part, or none for the bootstrap; and a curve, a pair, or none for the study.
Owner: TypeAlias = tuple[Part | None, CurveData | Pair | None]
Outputs: TypeAlias = dict[Owner, list[Arrays]]


def analyse(study: Study) -> StudyResult:
    """The figures that need no job: all but the bootstrap and the comparisons."""
    return result(study, {})


def tasks(study: Study) -> Iterator[tuple[Owner, Task]]:
    spec, seed = study.spec, study.seed or 0
    for data in study.estimable_curves:
        if wanted := [statistic for own in _statistics(data, spec).values() for statistic in own]:
            yield (None, data), bootstrap_task(data, spec, seed, wanted)
        for measure in with_hook(MEASURES, "tasks"):
            for task in measure.tasks(data, spec, seed):
                yield (measure, data), task
    comparisons = [c for c in with_hook(COMPARISONS, "tasks") if spec.compare and c.is_asked(spec)]
    for pair in pairs(study):
        for comparison in comparisons:
            for task in comparison.tasks(pair, spec, seed):
                yield (comparison, pair), task
    for part in with_hook(PARTS, "study_tasks"):
        for task in part.study_tasks(study):
            yield (part, None), task


def result(study: Study, outputs: Outputs) -> StudyResult:
    """The result, with whatever the tasks have found."""
    spec = study.spec
    curves = tuple(_curve(data, spec, outputs) for data in study.curves)
    resampling = spec.resampling.method if spec.resampling else None
    provenance = Provenance("roclab", __version__, study.digest, study.seed, spec, resampling)
    found = complete(StudyResult)(
        curves=curves,
        comparisons=tuple(_pair(pair, spec, outputs) for pair in pairs(study)) if outputs else (),
        inputs=study.inputs,
        warnings=(),
        provenance=provenance,
    )
    for part in with_hook(PARTS, "conclude"):
        found = part.conclude(found, study, outputs.get((part, None), ()))
    return amended(found, warnings=merged(_warnings(study, found)))


def _statistics(data: CurveData, spec: Spec) -> dict[Measure[Any, Any], list[Statistic]]:
    """Those of each measure. With one observation in a class, replicates would hide its spread."""
    if not spec.bootstrap or not data.has_variance:
        return {}
    return {each: list(each.statistics(data, spec)) for each in with_hook(MEASURES, "statistics")}


def _curve(data: CurveData, spec: Spec, outputs: Outputs) -> Curve:
    keys = data.outline()
    if data.not_estimable:
        return complete(Curve)(**keys)
    for measure in with_hook(MEASURES, "estimate"):
        keys |= measure.estimate(data, spec)
    curve = complete(Curve)(**keys)
    for arrays in outputs.get((None, data), ()):
        found = iter(replicated(spec, arrays))
        for measure, own in _statistics(data, spec).items():
            if own:
                curve = measure.with_bootstrap(curve, data, spec, list(islice(found, len(own))))
    for measure in with_hook(MEASURES, "finish") if outputs else ():
        if own_outputs := outputs.get((measure, data)):
            curve = measure.finish(curve, data, spec, own_outputs)
    return curve


def _pair(pair: Pair, spec: Spec, outputs: Outputs) -> PairResult:
    found = complete(PairResult)(**pair.outline(spec))
    for comparison in COMPARISONS:
        if own := outputs.get((comparison, pair)):
            found = comparison.finish(found, pair, spec, own)
    return found


def _warnings(study: Study, found: StudyResult) -> Iterator[Concern]:
    silent: set[tuple[Part, str]] = set()  # parts, and the curves that they must not warn of
    yield from study.warnings
    for intake in study.inputs:
        yield from about_input(intake)
    for data, curve in zip(study.curves, found.curves, strict=True):
        if data.not_estimable:
            yield data.not_estimable
            continue
        own = [*about_cases(data)]
        for design in with_hook(DESIGNS, "replaces"):
            replaced = design.replaces(curve, study.spec).items()
            silent |= {(part, curve.name) for part, hooks in replaced if "warnings" in hooks}
        for measure in with_hook(MEASURES, "warnings"):
            if (measure, curve.name) not in silent:
                own += measure.warnings(curve, data, study.spec)
        yield from (warning._replace(curves=(curve.name,)) for warning in own)
    for part in with_hook(PARTS, "study_warnings"):
        for warning in part.study_warnings(found):
            if not warning.curves or any((part, name) not in silent for name in warning.curves):
                yield warning
