"""The methods, told from what the result really holds."""

from collections.abc import Iterator

from roclab.analysis.results import Result
from roclab.analysis.spec import OneOrMore, Sample
from roclab.reports import wording
from roclab.reports.content import cells
from roclab.reports.content.document import Draft, Paragraph, Parts, Row
from roclab.reports.wording import label_text, series, stated_percent

MOST_LISTED = 12
PAIR_TESTS = {
    ("delong", "paired"): "Curves from the same cases were compared by DeLong’s test.",
    ("delong", "unpaired"): "Curves from different cases were compared by DeLong’s test, with "
    "Student’s t on Welch’s degrees of freedom.",
    "bootstrap": "Curves were compared by the bootstrap: the difference over its bootstrap "
    "standard error was taken as normal, with percentile limits.",
    "venkatraman": "Whole curves were compared by Venkatraman’s permutation test.",
    "likelihood_ratio": "Nested models were compared by the likelihood-ratio test.",
    "robust_wald": "Nested models were compared by a cluster-robust Wald test.",
}


def methods(result: Result) -> Parts:
    for lead, sentences in (
        ("Data", _data(result)),
        ("Curves", _curves(result)),
        ("Cutoffs", _cutoffs(result)),
        ("Models", _models(result)),
        ("Bootstrap", _bootstrap(result)),
        ("Comparisons", _comparisons(result)),
    ):
        if text := " ".join(dict.fromkeys(sentences)):
            yield Paragraph(text, lead)
    yield Draft("Scales", "Ordinal levels and detection limits.", _scales(result))
    yield Paragraph(
        "how participants were recruited and who they were, how the tests and the reference "
        "standard were carried out, who was blinded, whether a fixed cutoff was chosen before the "
        "data were seen, and any adverse events. Sensitivity and specificity assume that the "
        "outcome is a valid reference standard; against any other comparator they are positive "
        "and negative percent agreement.",
        "Not known from the data",
    )


def provenance(result: Result) -> Parts:
    source = result.provenance
    facts = {
        "Software": f"{source.software} {source.version}",
        "SHA-256 of the analysed input": source.input_sha256,
        "Seed": None if source.seed is None else str(source.seed),  # too long for a spreadsheet
    }
    rows = ({"Item": item, "Value": value} for item, value in facts.items() if value)
    yield Draft("Provenance", "What it takes to get this result again.", rows)


def _quoted(labels: OneOrMore) -> str:
    each = labels if isinstance(labels, tuple) else (labels,)
    more = f" or {len(each) - MOST_LISTED:,} more" if len(each) > MOST_LISTED else ""
    return " or ".join(f"“{label_text(label)}”" for label in each[:MOST_LISTED]) + more


def _design(sample: Sample) -> Iterator[str]:
    if outcome := sample.outcome:
        absent = "" if outcome.negative is None else f" and {_quoted(outcome.negative)} absent"
        yield (
            f"The reference standard was the column “{outcome.column}”, with "
            f"{_quoted(outcome.positive)} meaning that the condition is present{absent}."
        )
    if sample.group:
        yield f"Each group of “{sample.group}” was analysed apart."
    if sample.count:
        yield f"A row stood for as many cases as “{sample.count}” gave."
    if sample.cluster:
        yield f"Rows with the same “{sample.cluster}” were taken as one subject’s."
    if split := sample.split:
        yield (
            f"Rows were split by “{split.column}”: data-driven cutoffs and models came from the "
            f"derivation part ({_quoted(split.derivation)}), and figures are those of the "
            f"validation part ({_quoted(split.validation)}) unless marked otherwise."
        )
    if sample.long and sample.long.repeats:
        yield f"Of a subject’s repeated results, the {sample.long.repeats} was used."


def _data(result: Result) -> Iterator[str]:
    samples = [sample for _, sample in result.provenance.spec.sources()]
    designs = [" ".join(_design(sample)) for sample in samples]
    if len(samples) > 1:
        yield f"There were {len(samples):,} separate samples."
    if len(set(designs)) == 1:
        yield designs[0]
    else:
        for sample, design in zip(samples[:MOST_LISTED], designs, strict=False):
            yield f"In “{sample.name}”: {design}"
        if len(samples) > MOST_LISTED:
            yield "The result’s provenance describes the other samples."
    yield "Each curve used the cases with both an outcome and a result; nothing was imputed."
    if any(curve.cases.censored for curve in result.curves):
        yield "Results beyond a detection limit were kept, and ranked as one tied group."


def _curves(result: Result) -> Iterator[str]:
    spec, curves = result.provenance.spec, result.curves
    used = {curve.auc.method for curve in curves if curve.auc}
    yield f"All intervals are two-sided at {stated_percent(spec.confidence)} confidence."
    if used:
        yield "ROC curves are empirical, in the direction that was stated; ties count one half."
    if used & {"delong", "delong_logit"}:
        clustered = {curve.cases.clusters is not None for curve in curves if curve.auc}
        errors = {False: "DeLong’s", True: "Obuchowski’s for clustered data"}
        yield f"The AUC’s standard error is {' or '.join(errors[c] for c in sorted(clustered))}."
    if "delong_logit" in used:
        yield "Where a symmetric interval would reach 0 or 1, it and the test use the logit scale."
    if "score" in used:
        yield "With no variance, Newcombe’s score interval and the Mann-Whitney test apply."
    if any(curve.partial_auc for curve in curves):
        yield "Partial AUCs are trapezoidal, and standardized by McClish’s formula."
    if any(curve.sensitivity_at or curve.specificity_at for curve in curves):
        yield "Operating points were interpolated linearly between the curve’s points."
    if any(curve.smooth for curve in curves):
        yield "Binormal curves were fitted by least squares on probit axes."
    if any(curve.precision_recall for curve in curves):
        yield "Average precision is the sum of precision times each step in recall."


def _cutoffs(result: Result) -> Iterator[str]:
    spec = result.provenance.spec
    cutoffs = [cutoff for curve in result.curves for cutoff in curve.cutoffs]
    if any(cutoff.origin == "prespecified" for cutoff in cutoffs):
        yield "Fixed cutoffs were applied as given, and are called prespecified."
    if criteria := list(dict.fromkeys(wording.criterion(c) for c in cutoffs if c.data_driven)):
        more = ["others"] * (len(criteria) > MOST_LISTED)
        yield (
            f"Exploratory cutoffs were chosen among the observed values by these criteria: "
            f"{'; '.join(criteria[:MOST_LISTED] + more)}. Of equally good ones, the most sensitive "
            "was taken."
        )
    if not cutoffs and not any(curve.intervals for curve in result.curves):
        return
    name = "Wilson" if spec.proportion_interval == "wilson" else "Clopper-Pearson"
    yield f"Proportions have {name} intervals, and likelihood ratios Koopman’s score intervals."
    if any(curve.cases.clusters is not None for curve in result.curves):
        yield "Both allow for clustering by the design effect."
    if any(cutoff.origin == "data" for cutoff in cutoffs):
        yield "These intervals do not allow for the choice of a cutoff on the same cases."
    if spec.prevalence:
        prevalence = stated_percent(spec.prevalence)
        yield f"Predictive values follow by Bayes’ rule from a stated prevalence of {prevalence}."
    else:
        yield "Predictive values are at the sample’s prevalence."


def _models(result: Result) -> Iterator[str]:
    for curve in result.curves:
        if model := curve.model:
            predictors = dict.fromkeys(f"“{c.predictor}”" for c in model.coefficients[1:])
            yield f"“{curve.marker}” is a logistic regression on {series(list(predictors))}."
    if any(curve.model for curve in result.curves):
        yield "Models were fitted by maximum likelihood without a penalty, with Wald intervals."
    if any(curve.calibration for curve in result.curves):
        yield "Calibration was assessed by the Brier score, and in up to ten groups of cases."
    if any(curve.calibration and curve.calibration.slope for curve in result.curves):
        yield "Its slope and intercept come from logistic regressions on the predicted log odds."


def _bootstrap(result: Result) -> Iterator[str]:
    plan, curves = result.provenance.spec.bootstrap, result.curves
    resampled = [curve for curve in curves if curve.auc and curve.auc.bootstrap]
    if not plan or not resampled:
        return
    yield f"Percentile intervals come from {plan.replicates:,} replicates."
    for curve in resampled:
        by_subject = curve.cases.clusters is not None
        yield "Whole subjects were resampled." if by_subject else "Each class was resampled apart."
    if any(curve.band for curve in curves):
        yield "The confidence band is pointwise, for the sensitivity at each specificity."
    if any(curve.band and curve.band.simultaneous_lower is not None for curve in curves):
        yield "The simultaneous band is Campbell’s, of fixed width."
    if any(cutoff.optimism_corrected for curve in curves for cutoff in curve.cutoffs):
        yield "Cutoffs were corrected for optimism on the cases that each replicate left out."
    if any(curve.model and curve.model.optimism_corrected_auc for curve in curves):
        yield "Models’ AUCs were corrected by Harrell’s method, refitting in each replicate."


def _comparisons(result: Result) -> Iterator[str]:
    spec, pairs = result.provenance.spec, result.comparisons
    if not spec.compare or not pairs:
        return
    for pair in pairs:
        yield PAIR_TESTS.get((pair.method, pair.design)) or PAIR_TESTS[pair.method]
    if spec.resampling and {"bootstrap", "venkatraman"} & {pair.method for pair in pairs}:
        yield f"Each such test used {spec.resampling.replicates:,} resamples."
    if spec.compare.reference is not None:
        yield f"The reference was {_quoted(spec.compare.reference)}."
    sides = list(dict.fromkeys(wording.SIDES[pair.alternative] for pair in pairs))
    yield f"Tests were {' or '.join(sides)}."
    if len(pairs) > 1:
        yield f"P-values were adjusted by Holm’s method over the {len(pairs):,} pairs."
    if any(test.p_value is not None for test in result.omnibus):
        yield "Three or more AUCs were tested together by DeLong’s chi-square test."
    if any(pair.non_inferiority for pair in pairs):
        yield f"Non-inferiority was tested with a margin of {spec.compare.margin:g}."
    if any(pair.mcnemar for pair in pairs):
        yield "Cutoffs were compared by McNemar’s exact test, with Bonett and Price’s interval."


def _scales(result: Result) -> Iterator[Row]:
    for curve in result.curves:
        scale = curve.scale
        for limit in filter(None, (scale.below, scale.above)) if not scale.levels else [None]:
            yield {
                "Curve": curve.name,
                "Levels, lowest first": ", ".join(map(label_text, scale.levels or ())) or None,
                "Tied group": limit.label if limit else None,
                "Reported so": cells.count(limit.censored if limit else None),
                "Exact results tied in": cells.count(limit.collapsed if limit else None),
            }
