"""How cutoffs are named in tables, plots and sentences."""

from roclab.analysis.measures.cutoffs.results import Cutoff
from roclab.analysis.results import Curve
from roclab.analysis.spec import Spec
from roclab.document.wording import label_text, stated_percent, typeset

SMALL_COUNTS = (
    "Score limits that rest on very few cases were moved out, after Brown, Cai and DasGupta."
)
OVERALL_METHODS = (
    "The diagnostic odds ratio has Woolf’s interval, widened where a cell is sparse. The intervals "
    "of kappa and F1 follow from Clopper and Pearson’s."
)
STATUS = {
    "prespecified": "prespecified",
    "data": "exploratory",
    "derivation": "from the derivation part",
}
_WITHOUT_A_THRESHOLD = {"no result": "none (all negative)", "any result": "none (all positive)"}


def printed_condition(condition: str) -> str:
    return _WITHOUT_A_THRESHOLD.get(condition) or typeset(condition)


def printed_rule(curve: Curve, cutoff: Cutoff) -> str:
    """When a result is positive, without the marker's name: "≥ 12.5 mg/L"."""
    rule = cutoff.rounded_rule or cutoff.rule
    return printed_condition(rule.removeprefix(curve.marker).lstrip(": "))


def criterion(cutoff: Cutoff) -> str:
    target = stated_percent(cutoff.target or 0)
    name = {
        "youden": "Youden’s index",
        "min_sensitivity": f"sensitivity ≥ {target}",
        "min_specificity": f"specificity ≥ {target}",
        "fixed": "fixed",
        "closest_to_corner": "closest to the corner",
        "cost": f"least cost at ratio {label_text(cutoff.cost_ratio or 0)}",
    }[cutoff.method]
    return f"{cutoff.role.replace('_', '-')}, {name}" if cutoff.role else name


def measure_names(spec: Spec) -> dict[str, str]:
    """The measures that two tests are compared on. Mere agreement predicts nothing."""
    if spec.is_agreement:
        sides = {"sensitivity": "positive", "specificity": "negative"}
        return {key: f"{side} percent agreement" for key, side in sides.items()}
    short = {"ppv": "PPV", "npv": "NPV", "lr_positive": "LR+", "lr_negative": "LR−"}
    return {"sensitivity": "sensitivity", "specificity": "specificity", **short}
