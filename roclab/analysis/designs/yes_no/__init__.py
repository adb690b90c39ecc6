"""A yes/no test: a marker that gives labels in place of numbers, and so has one 2×2 table."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields
from functools import cached_property

from roclab.analysis.comparisons import mcnemar
from roclab.analysis.designs.yes_no import tables
from roclab.analysis.designs.yes_no.options import MarkerOptions
from roclab.analysis.designs.yes_no.reading import OTHER_RESULT
from roclab.analysis.designs.yes_no.results import Figures
from roclab.analysis.measures.cutoffs import rules
from roclab.analysis.measures.cutoffs.options import Options
from roclab.analysis.measures.cutoffs.wording import OVERALL_METHODS, SMALL_COUNTS, measure_names
from roclab.analysis.options import Compare, refusal
from roclab.analysis.parts import HOOKS, Design, Hook, Part
from roclab.analysis.results import Concern, StudyResult
from roclab.analysis.spec import Sample, Spec
from roclab.document.blocks import Content, Row
from roclab.document.wording import percent, prevalences_text, with_limits
from roclab.stats.accuracy.proportions import PROPORTION_NAMES
from roclab.tables.spelling import listed

# Keys of a spec that ask about the thresholds of a scale.
KEYS_OF_SCALES = "cutoffs", "grey_zone", "partial_auc", "sensitivity_at", "specificity_at", "smooth"


class YesNoDesign(Design):
    keys = (MarkerOptions, Figures)
    section = "Yes/no tests"
    is_main = False
    key = "/positive"

    def applies(self, sample: Sample, spec: Spec) -> bool:
        return any(marker.is_yes_no for marker in sample.markers)

    def pointer_in(self, sample: Sample) -> str:
        return f"/markers/{[marker.is_yes_no for marker in sample.markers].index(True)}{self.key}"

    def check_spec(self, spec: Options) -> None:
        tests = [test for sample in spec.samples or [spec] for test in sample.tests]
        yes_no = list(filter(rules.is_yes_no, tests))
        is_all = bool(tests) and len(yes_no) == len(tests)
        if spec.is_agreement:
            _check_agreement(spec, is_all=is_all)
        for index, rule in enumerate(spec.cutoffs):
            if rule.marker is not None and any(rules.applies(rule, test) for test in yes_no):
                message = "A yes/no test has no threshold to place. Leave out this cutoff."
                raise refusal(f"/cutoffs/{index}/marker", message)
        if is_all:
            _refuse_what_needs_a_scale(spec)

    def replaces(self, curve: Figures, spec: Spec) -> Mapping[Part, Collection[Hook]]:
        return self._silenced if curve.yes_no else {}

    @cached_property
    def _silenced(self) -> dict[Part, Collection[Hook]]:
        """All that speak of curves and thresholds."""
        from roclab.analysis.registry import COMPARISONS, MEASURES  # which imports this module

        return {part: HOOKS for part in (*MEASURES, *COMPARISONS) if part is not mcnemar.PART}

    def study_warnings(self, result: StudyResult[Figures]) -> Iterator[Concern]:
        for curve in result.curves:
            if curve.yes_no:
                yield from (one._replace(curves=(curve.name,)) for one in _concerns(curve))

    def findings(self, curve: Figures, spec: Spec) -> Iterator[str]:
        for found in curve.cutoffs if curve.yes_no else ():
            names = measure_names(spec)
            first, second = (
                with_limits(share.estimate or 0, share.ci, spec.confidence, percent)
                for share in (found.sensitivity, found.specificity)
            )
            cases = curve.cases.in_words(spec)
            if spec.is_agreement:
                counts = f"{curve.cases.positive:,} positive and {curve.cases.negative:,} negative"
                cases = f"{counts} cases by the comparator"
            yield (
                f"In {'the validation part’s ' if found.derivation else ''}{cases}, "
                f"{names['sensitivity']} was {first} and {names['specificity']} {second}."
            )

    def overview(self, result: StudyResult[Figures], names: Mapping[str, str]) -> Iterator[str]:
        for key in ("sensitivity", "specificity") if _tests(result) else ():
            shares = [(getattr(c.cutoffs[0], key).estimate, names[c.name]) for c in _tests(result)]
            ends = (f"{percent(share)} ({name})" for share, name in (min(shares), max(shares)))
            yield f"The {measure_names(result.spec)[key]} ranged from {' to '.join(ends)}."

    def main_rows(self, curve: Figures, spec: Spec) -> list[Row]:
        return [tables.main_row(curve, spec)] if curve.yes_no else []

    def main_notes(self, result: StudyResult[Figures]) -> Iterator[str]:
        if result.spec.is_agreement:
            yield "PPA, NPA: positive and negative percent agreement with the comparator."
        elif tests := _tests(result):
            at = prevalences_text(result.spec.prevalence, (c.cutoffs[0].prevalence for c in tests))
            yield "LR+, LR−: likelihood ratios of a positive and a negative result."
            yield f"PPV, NPV: positive and negative predictive values, at {at}."

    def tables(self, result: StudyResult[Figures]) -> Content:
        return tables.tables(_tests(result), result.spec)

    def methods(self, result: StudyResult[Figures]) -> Iterator[str]:
        spec, tests = result.spec, _tests(result)
        if not tests:
            return
        name = PROPORTION_NAMES[spec.proportion_interval]
        yield "Results were taken as positive or negative by their labels, as they were reported."
        yield f"Proportions have {name} intervals."
        if spec.is_agreement:
            yield (
                "The comparator is not a reference standard, so the figures show agreement and not "
                "which method is right. Kappa has a Clopper-Pearson interval at the size that "
                "gives its variance."
            )
        else:
            yield f"Likelihood ratios have Koopman’s score intervals. {OVERALL_METHODS}"
        if any(curve.cases.clusters is not None for curve in tests):
            yield "All allow for clustering by the design effect."
        if spec.proportion_interval == "modified_wilson":
            yield SMALL_COUNTS
        if any(curve.cutoffs[0].bootstrap for curve in tests) and spec.bootstrap:
            kind = "Bayesian" if spec.bootstrap.method == "bayesian" else "percentile"
            yield f"The {kind} bootstrap had {spec.bootstrap.replicates:,} replicates."


def _tests(result: StudyResult[Figures]) -> list[Figures]:
    return [curve for curve in result.curves if curve.yes_no and curve.cutoffs]


def _check_agreement(spec: Spec, *, is_all: bool) -> None:
    if not is_all:
        message = 'Percent agreement is for yes/no tests. Give every marker its "positive" label.'
        raise refusal("/comparator", message)
    for key in ("prevalence", "pre_test"):
        if getattr(spec, key):
            message = f'Agreement tells nothing of who has the condition. Leave out "{key}".'
            raise refusal(f"/{key}", message)


def _refuse_what_needs_a_scale(spec: Spec) -> None:
    for key in fields(spec):
        if (
            key.name in KEYS_OF_SCALES
            and (value := getattr(spec, key.name))
            and value != key.default
        ):
            message = f'Yes/no tests have no thresholds. Leave out "{key.name}".'
            raise refusal(f"/{key.name}", message)
    if spec.compare and spec.compare.method != Compare.method:
        message = "Yes/no tests are compared by their 2×2 tables. Leave out the method."
        raise refusal("/compare/method", message)


def _concerns(curve: Figures) -> Iterator[Concern]:
    assert curve.yes_no
    if any(part.reason == OTHER_RESULT for part in curve.cases.exclusions):
        yield Concern(
            "other_results",
            "Results that are neither positive nor negative were excluded, which can flatter a "
            "test. To see by how much, count them on each side in turn.",
            f'"{curve.marker}" has {listed(curve.yes_no["other"])}.',
        )
    if lacking := curve.yes_no["not_found"]:
        message = "No row holds a label that the spec names. Check its spelling."
        yield Concern("label_not_found", message, f'"{curve.marker}" lacks {listed(lacking)}.')
    for found in curve.cutoffs:
        if not (found.tp + found.fp and found.tn + found.fn):
            message = "A test gave every case the same result, so some measures are undefined."
            yield Concern("undefined_measure", message)
        elif found.youden < 0:
            yield Concern(
                "worse_than_chance",
                "A positive result was more common among the negative cases than among the "
                "positive ones. Check both positive labels. Nothing was flipped.",
            )


PART = YesNoDesign()
