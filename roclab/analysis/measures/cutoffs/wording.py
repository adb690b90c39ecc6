"""How cutoffs are named in tables, plots and sentences."""

import re

from roclab.analysis.measures.cutoffs.results import Cutoff
from roclab.analysis.results import Curve
from roclab.document.wording import stated_percent, typeset

STATUS = {
    "prespecified": "prespecified",
    "data": "exploratory",
    "derivation": "exploratory, chosen in the derivation part",
}
_LONG_DECIMAL = re.compile(r"(?<![\d.])(\d+\.0*\d{4})\d{4,}")


def condition(curve: Curve, rule: str) -> str:
    """When a result is positive, without the marker's name: "≥ 12.5 mg/L"."""
    return typeset(rule.removeprefix(curve.marker).lstrip(": "))


def brief_condition(curve: Curve, cutoff: Cutoff) -> str:
    """A long threshold is visibly cut, since a rounded one would be another rule."""
    return _LONG_DECIMAL.sub(r"\1…", condition(curve, cutoff.rule))


def criterion(cutoff: Cutoff) -> str:
    target = stated_percent(cutoff.target or 0)
    name = {
        "youden": "Youden’s index",
        "min_sensitivity": f"sensitivity ≥ {target}",
        "min_specificity": f"specificity ≥ {target}",
        "fixed": "fixed",
        "closest_to_corner": "closest to the corner",
        "cost": f"least cost at ratio {cutoff.cost_ratio or 0:g}",
    }[cutoff.method]
    return f"{cutoff.role.replace('_', '-')}, {name}" if cutoff.role else name
