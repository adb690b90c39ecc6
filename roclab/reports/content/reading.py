"""The findings in plain words. They state what was seen, and pass no verdict on a test."""

from collections import defaultdict
from collections.abc import Iterator

from roclab.analysis.comparison_results import Comparison
from roclab.analysis.curve_results import Curve
from roclab.analysis.cutoff_results import Cutoff
from roclab.analysis.results import Result
from roclab.analysis.spec import Spec
from roclab.reports import wording
from roclab.reports.content.cases import short_names
from roclab.reports.content.document import Draft, Paragraph, Parts
from roclab.reports.wording import decimals, p_clause, percent, with_interval

MOST_CURVES, MOST_CUTOFFS, MOST_PAIRS = 12, 2, 6


def reading(result: Result) -> Parts:
    spec, curves, pairs = result.provenance.spec, result.curves, result.comparisons
    names = {curve.name: curve.name for curve in curves} | short_names(result)
    for curve in curves[:MOST_CURVES]:
        yield Paragraph(" ".join(_about_curve(curve, spec)), names[curve.name])
    if len(curves) > MOST_CURVES:
        yield Paragraph(f"The tables give the rest of the {len(curves):,} curves.")
    if len(pairs) > MOST_PAIRS:
        clear = sum(_is_significant(pair, spec) for pair in pairs)
        level = wording.stated_percent(1 - spec.confidence)
        text = f"Of {len(pairs):,} pairs, {clear:,} differed at the {level} level after adjustment."
        yield Paragraph(text, "Comparisons")
    else:
        for pair in pairs:
            yield Paragraph(
                " ".join(_about_pair(pair, spec, len(pairs))),
                f"{names[pair.a]} against {names[pair.b]}",
            )
    yield Paragraph(
        "The AUC is the chance that a case with the condition has a more suspicious result than a "
        "case without it: 0.5 is no better than a coin, and 1 is perfect. Confidence intervals "
        "(CI) show the play of chance alone, and not any bias in how cases were chosen or judged."
    )


def warnings(result: Result) -> Parts:
    curves: dict[str, list[str]] = defaultdict(list)
    for caveat in result.warnings:
        curves[caveat.message] += filter(None, [caveat.curve])

    def concerned(names: list[str]) -> str:
        return "every curve" if len(names) == len(result.curves) > 1 else "; ".join(names)

    rows = (
        {"Concerns": concerned(names) or None, "Warning": message}
        for message, names in curves.items()
    )
    yield Draft("Warnings", "What to bear in mind.", rows)


def _about_curve(curve: Curve, spec: Spec) -> Iterator[str]:
    cases, auc = curve.cases, curve.auc
    ill = wording.counted(cases.positive, "case")
    who = f"{ill} with the condition and {cases.negative:,} without"
    if not auc:
        yield f"No curve could be estimated from {who}: the warnings say why."
        return
    where = "In the validation part’s" if curve.derivation else "In"
    area = with_interval(auc.estimate, auc.ci, spec.confidence)
    yield f"{where} {who}, the AUC was {area}."
    if auc.estimate < 0.5:
        yield f"That is below 0.5: here {curve.direction} results went with cases without it."
    elif auc.ci and (auc.ci[0] or 0) <= 0.5:
        yield "The interval includes 0.5, so the test may be no better than chance."
    if curve.model and curve.model.in_sample:
        corrected = curve.model.optimism_corrected_auc
        expected = f"; expect about {decimals(corrected.estimate)} in new ones" if corrected else ""
        yield f"The model was fitted on these same cases, which flatters it{expected}."
    plain = [cutoff for cutoff in curve.cutoffs if not cutoff.role]
    for cutoff in plain[:MOST_CUTOFFS]:
        yield from _about_cutoff(curve, cutoff)
    if len(plain) > MOST_CUTOFFS:
        yield "The tables give its other cutoffs."
    if curve.grey_zone and (grey := curve.grey_zone.grey):
        share = percent(grey.share.estimate or 0)
        yield f"The grey zone, which neither rules in nor rules out, held {share} of the cases."


def _about_cutoff(curve: Curve, cutoff: Cutoff) -> Iterator[str]:
    status = "prespecified" if cutoff.origin == "prespecified" else "exploratory"
    positives, negatives = cutoff.tp + cutoff.fn, cutoff.tn + cutoff.fp
    rule = wording.brief_condition(curve, cutoff)
    yield (
        f"The {status} cutoff “{rule}” found {cutoff.tp:,} of the "
        f"{positives:,} with the condition (sensitivity {percent(cutoff.tp / positives)}) and "
        f"cleared {cutoff.tn:,} of the {negatives:,} without "
        f"(specificity {percent(cutoff.tn / negatives)})."
    )
    if corrected := cutoff.optimism_corrected:
        expected = f"{percent(corrected.sensitivity)} and {percent(corrected.specificity)}"
        yield f"It was chosen on these cases; in new ones, expect about {expected}."
    elif cutoff.origin == "data":
        yield "It was chosen on these cases, so it is likely to do worse in new ones."


def _is_significant(pair: Comparison, spec: Spec) -> bool:
    return pair.p_adjusted is not None and pair.p_adjusted < 1 - spec.confidence


def _about_pair(pair: Comparison, spec: Spec, count: int) -> Iterator[str]:
    lead, clear = pair.difference.estimate, _is_significant(pair, spec)
    if lead is None or pair.p_adjusted is None or not spec.compare:
        yield "These could not be tested: the warnings say why."
        return
    difference = with_interval(lead, pair.difference.ci, spec.confidence)
    measure = wording.measure_text(spec.compare)
    yield f"In {measure}, the first minus the second was {difference}."
    if pair.method in ("likelihood_ratio", "robust_wald"):
        claim = "the added predictors improve the model"
    elif pair.method == "venkatraman":
        claim = "the curves differ"
    else:
        claim = {
            "two_sided": "they differ",
            "greater": "the first is higher",
            "less": "the first is lower",
        }[pair.alternative]
    p = "adjusted " * (count > 1) + p_clause(pair.p_adjusted)
    if clear:
        yield f"There is evidence that {claim} ({p})."
    else:
        yield f"The data do not show that {claim} ({p}), which is no proof of the opposite."
    if test := pair.non_inferiority:
        verdict = "is shown" if test.non_inferior else "is not shown"
        adjustment = ", before adjustment for the number of pairs" * (count > 1)
        yield f"Non-inferiority of the first within {test.margin:g} {verdict}{adjustment}."
