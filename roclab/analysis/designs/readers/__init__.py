"""A reader study: several readers rate the same cases, in one modality or several."""

from roclab.analysis.designs.readers.part import PART

__all__ = ["PART"]
