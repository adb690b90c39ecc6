"""How much one request may ask for."""

from dataclasses import dataclass

from roclab.errors import Fault, InputError


@dataclass(frozen=True)
class Limits:
    """Each field is set by the variable ROCLAB_MAX_<FIELD>."""

    body_bytes: int = 128 * 2**20
    inflated_bytes: int = 1024 * 2**20  # the memory that parsed JSON or an unpacked file may take
    workbook_bytes: int = 256 * 2**20  # unpacked; a workbook may span a sixteenth as many cells
    nesting: int = 32
    rows: int = 10_000_000
    columns: int = 10_000
    cells: int = 50_000_000  # rows × columns of a table; rows × curves of an analysis
    curves: int = 500
    comparisons: int = 5_000
    points: int = 2_000_000  # over all curves of a result
    replicates: int = 100_000
    work: int = 200_000_000_000  # of one job, in cases drawn: see analysis/budget.py
    studies: int = 1_000

    def require(self, name: str, amount: float, *, pointer: str | None = None) -> None:
        """Refuse an amount past the named limit."""
        allowed = getattr(self, name)
        if amount > allowed:
            message = (
                f"{amount:,.0f} is past the limit on {name.replace('_', ' ')}, {allowed:,}. "
                f"Ask for less, or have the operator raise ROCLAB_MAX_{name.upper()}."
            )
            raise InputError("limit_exceeded", Fault(message, pointer))
