"""A yes/no test: a marker that gives labels in place of numbers, and so has one 2×2 table."""

from dataclasses import dataclass
from typing import Annotated

from roclab.analysis.designs.yes_no.options import MarkerOptions, Options
from roclab.analysis.designs.yes_no.reading import Answers
from roclab.analysis.measures.cutoffs.results import Figures as CutoffFigures
from roclab.analysis.parts import Design
from roclab.analysis.spec import Sample, Spec


@dataclass(frozen=True, kw_only=True)
class Figures(CutoffFigures):
    yes_no: Annotated[Answers | None, "Set for a yes/no test."] = None


class YesNoDesign(Design):
    keys = (MarkerOptions, Options, Figures)
    is_main = False
    key = "/markers"

    def applies(self, sample: Sample, spec: Spec) -> bool:
        return any(marker.is_yes_no for marker in sample.markers)


PART = YesNoDesign()
