"""Why a call on jobs, batches or datasets was refused. Each message is fit for the caller."""


class NotFoundError(Exception):
    """The id is unknown, has expired, or belongs to another key."""

    def __init__(self, kind: str) -> None:
        super().__init__(f"There is no such {kind}. It may have expired or been deleted.")


class QueueFullError(Exception):
    """The submission would take the queue past its limit."""

    def __init__(self, limit: int) -> None:
        super().__init__(
            f"This would take the queue past its limit of {limit:,} jobs. "
            "Try again later, or have the operator raise ROCLAB_MAX_QUEUE_DEPTH."
        )


class StoreUnavailableError(Exception):
    """The store is down, frozen or full. A write that ended so may or may not have happened."""
