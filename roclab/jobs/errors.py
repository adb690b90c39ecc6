"""Why a call on jobs, batches or datasets was refused. Each message is fit for the caller."""


class NotFoundError(Exception):
    """The id is unknown, has expired, or belongs to another key."""

    def __init__(self, kind: str) -> None:
        super().__init__(f"There is no such {kind}. It may have expired or been deleted.")


class QueueFullError(Exception):
    """The submission would give its key more waiting jobs than the limit allows."""

    def __init__(self, limit: int) -> None:
        super().__init__(
            f"This would take your key past its limit of {limit:,} waiting jobs. "
            "Try again later, or have the operator raise ROCLAB_MAX_QUEUE_DEPTH."
        )


class StoreUnavailableError(Exception):
    """The store is down, frozen or badly set up. A write that ends so may have happened."""


class StoreFullError(StoreUnavailableError):
    """The store has no room for a write."""

    def __init__(self) -> None:
        super().__init__("The job store is full. Delete the jobs and datasets that you can spare.")


class MissingDataError(Exception):
    """A value that a record refers to is no longer in the store."""
