"""The keys that a reader study adds to the spec and the result."""

from dataclasses import dataclass
from typing import Annotated

from roclab.analysis.comparisons.pairs import OverCurves
from roclab.analysis.options import refusal
from roclab.analysis.results import Curve, StudyResult
from roclab.analysis.spec import Sample
from roclab.stats.estimates import Interval
from roclab.tables import Label


@dataclass(frozen=True, kw_only=True)
class Readers:
    """The table has one row for each rating, and every reader rates every case in each modality."""

    reader: Annotated[str, "The column that says who gave the rating."]
    case: Annotated[str, "The column of the cases' ids."]
    modality: Annotated[
        str | None, "The column that says how the case was read, if there were several ways."
    ] = None

    def __post_init__(self) -> None:
        if len(set(self.columns)) < len(self.columns):
            raise refusal("", 'Give "reader", "case" and "modality" a column each.')

    @property
    def columns(self) -> list[str]:
        return [self.reader, self.case, *([] if self.modality is None else [self.modality])]


@dataclass(frozen=True, kw_only=True)
class Options(Sample):
    readers: Readers | None = None

    def columns(self) -> list[str]:
        own = self.readers.columns if self.readers else []
        return list(dict.fromkeys([*super().columns(), *own]))


@dataclass(frozen=True, kw_only=True)
class ReaderCurve(Curve):
    modality: Annotated[Label | None, "Its modality, in a reader study that has them."] = None
    reader: Annotated[Label | None, "Its reader, in a reader study."] = None


@dataclass(frozen=True)
class Modality:
    """The mean of the readers' AUCs in one modality."""

    modality: Annotated[Label | None, "Its label; null if the study names no modalities."]
    estimate: Annotated[float, "The mean AUC."]
    se: Annotated[float, "Its standard error, from this modality's ratings alone."]
    df: Annotated[float | None, "Hillis's; null if infinite, as when all readers do equally well."]
    ci: Annotated[Interval, "Hillis's interval, which is widened near 0 or 1."]


@dataclass(frozen=True)
class ModalityDifference:
    """The mean AUC of a minus that of b."""

    a: Annotated[Label | None, "One modality."]
    b: Annotated[Label | None, "Another."]
    estimate: Annotated[float, "The difference."]
    se: Annotated[float, "Its standard error, from the ratings of all modalities."]
    ci: Annotated[Interval | None, "Not adjusted for the number of pairs. Null if `se` is 0."]
    p_value: Annotated[float | None, "Two-sided, and not adjusted. Null if `se` is 0."]
    p_adjusted: Annotated[float | None, "Holm's, over the pairs of modalities."] = None


@dataclass(frozen=True, kw_only=True)
class ReaderAnalysis(OverCurves):
    """Obuchowski and Rockette's analysis of one marker in one group. It holds for new readers."""

    curves: Annotated[tuple[str, ...], "The names of its curves, by modality and then by reader."]
    readers: Annotated[int, "How many there were."]
    statistic: Annotated[
        float | None, "F, for equal modalities. Null with one modality, or if nothing varies."
    ] = None
    df: Annotated[
        tuple[float | None, ...] | None, "F's two. The second is Hillis's, and null if infinite."
    ] = None
    p_value: Annotated[float | None, "Of F."] = None
    modalities: Annotated[tuple[Modality, ...], "Empty if a class has under two cases."] = ()
    differences: tuple[ModalityDifference, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Figures(StudyResult):
    readers: Annotated[
        tuple[ReaderAnalysis, ...], "In a reader study, one for each marker and group."
    ] = ()
