"""Not built yet."""

from typing import Any

from roclab.analysis.parts import Measure

PART: Measure[Any, Any] = Measure()
PART.section = "Models and calibration"  # type: ignore[misc]
