"""How much one request may ask for."""

from dataclasses import dataclass

from roclab.errors import Fault, InputError


@dataclass(frozen=True)
class Limits:
    """The limits on one request. Each field is set by the variable ROCLAB_MAX_<FIELD>."""

    body_bytes: int = 128 * 2**20
    inflated_bytes: int = 1024 * 2**20  # the memory that parsed JSON or an unpacked file may take
    workbook_bytes: int = 256 * 2**20  # unpacked; a workbook may span a sixteenth as many cells
    nesting: int = 32
    rows: int = 10_000_000
    columns: int = 51_000  # a screen of 50,000 markers, and its other columns
    cells: int = 50_000_000  # rows × columns of a table; rows × curves of an analysis
    curves: int = 500
    comparisons: int = 5_000
    points: int = 2_000_000  # over all curves of a result
    replicates: int = 100_000
    work: int = 200_000_000_000  # of one job, in cases drawn: see analysis/budget.py
    studies: int = 1_000
    # These three apply to estimates, which analysis/cost.py makes before any work is done.
    result_bytes: int = 128 * 2**20
    request_seconds: float = 5.0  # of work before an answer, beyond reading each table once
    step_seconds: float = 30.0  # of a rendering, or of the figures with which a job ends

    def require(
        self, name: str, amount: float, *, pointer: str | None = None, advice: str = "Ask for less"
    ) -> None:
        """Refuse an amount that is past the named limit."""
        allowed = getattr(self, name)
        if amount > allowed:
            shown = (
                f"An estimated {amount:,.1f}" if isinstance(allowed, float) else f"{amount:,.0f}"
            )
            message = (
                f"{shown} is past the limit on {name.replace('_', ' ')}, {allowed:,}. "
                f"{advice}, or have the operator raise ROCLAB_MAX_{name.upper()}."
            )
            raise InputError("limit_exceeded", Fault(message, pointer))
