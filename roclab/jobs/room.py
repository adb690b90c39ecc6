"""How the store's last room is shared.

The key that holds the most data is refused first: its new work, and then the outputs of its
accepted jobs. Other keys' new work is refused last. So one key cannot fill the store against them.
"""

from roclab.errors import Fault, InputError
from roclab.jobs.errors import StoreFullError
from roclab.jobs.records import STORED_BYTES, owner_totals
from roclab.jobs.stores.base import Space, Store, logged

# The share of the store's reserve that must stay free after each kind of write.
LARGEST_OWNERS_WORK, LARGEST_OWNERS_OUTPUT, OTHERS_WORK = 1.0, 0.5, 0.25
SMALL_JOB_BYTES = 2**20


def require_for_new_work(store: Store, owner: str, size: int) -> None:
    space = store.space()
    if size > space.capacity - space.reserve > SMALL_JOB_BYTES:  # so a retry would never help
        message = (
            f"This needs {size:,} bytes, more than the job store holds when it is empty. "
            "Send less, or have the operator give the store more room."
        )
        raise InputError("limit_exceeded", Fault(message))
    if not _fits(store, space, owner, size, LARGEST_OWNERS_WORK, OTHERS_WORK):
        raise logged(StoreFullError(), "the store's disk, or Redis's maxmemory, is nearly full")


def has_room_for_a_job(store: Store, owner: str) -> bool:
    try:
        require_for_new_work(store, owner, SMALL_JOB_BYTES)
    except StoreFullError:
        return False
    return True


def may_write_output(store: Store, owner: str, size: int) -> bool:
    space = store.space()
    if space.free < OTHERS_WORK * space.reserve:  # something else has filled it, which may pass
        return True
    return _fits(store, space, owner, size, LARGEST_OWNERS_OUTPUT, 0)


def _fits(store: Store, space: Space, owner: str, size: int, largest: float, others: float) -> bool:
    if space.free - size >= largest * space.reserve:
        return True
    held = owner_totals(store, STORED_BYTES)
    is_largest = held.get(owner, 0) + size >= max(held.values(), default=0)
    return not is_largest and space.free - size >= others * space.reserve
