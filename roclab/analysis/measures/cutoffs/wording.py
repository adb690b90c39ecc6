"""How cutoffs are named in tables, plots and sentences."""

from roclab.analysis.measures.cutoffs.results import Cutoff
from roclab.analysis.results import Curve
from roclab.document.wording import label_text, stated_percent, typeset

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
