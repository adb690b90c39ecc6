"""How the store's last room is shared.

The key that holds the most data is refused first, then large outputs of accepted jobs, and the
other keys last. So one key cannot fill the store against the rest.
"""

from roclab.errors import Fault, InputError
from roclab.jobs.errors import StoreFullError
from roclab.jobs.records import STORED_BYTES, owner_totals
from roclab.jobs.stores.base import Space, Store, logged

# The share of the store's reserve that must stay free after a write.
LARGEST_OWNER, ACCEPTED_WORK, OTHER_OWNERS = 1.0, 0.5, 0.25
SMALL_JOB_BYTES = 2**20


def require_for_new_work(store: Store, owner: str, size: int) -> None:
    space = store.space()
    if size > space.capacity - space.reserve > SMALL_JOB_BYTES:  # so a retry would never help
        message = (
            f"This needs {size:,} bytes, more than the job store holds when it is empty. "
            "Send less, or have the operator give the store more room."
        )
        raise InputError("limit_exceeded", Fault(message))
    if space.free - size < space.reserve:
        held = owner_totals(store, STORED_BYTES)
        is_largest = held.get(owner, 0) + size >= max(held.values(), default=0)
        _require(space, size, LARGEST_OWNER if is_largest else OTHER_OWNERS)


def has_room_for_a_job(store: Store, owner: str) -> bool:
    try:
        require_for_new_work(store, owner, SMALL_JOB_BYTES)
    except StoreFullError:
        return False
    return True


def require_for_output(store: Store, size: int) -> None:
    _require(store.space(), size, ACCEPTED_WORK)


def _require(space: Space, size: int, reserve_share: float) -> None:
    if space.free - size < reserve_share * space.reserve:
        raise logged(StoreFullError(), "the store's disk, or Redis's maxmemory, is nearly full")
