"""Not built yet."""

from roclab.analysis.parts import Design

PART = Design()
