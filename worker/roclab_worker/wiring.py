"""The one place where settings become a store, a broker and a process that is ready to serve."""

import fcntl
import logging
from functools import partial

import roclab
from roclab import logs
from roclab.jobs import Jobs, StoreUnavailableError, callbacks
from roclab.jobs.stores.base import Store
from roclab.jobs.stores.redis import RedisStore
from roclab.jobs.stores.sqlite import SqliteStore
from roclab.settings import Settings
from roclab.stats.warm_up import warm_up
from roclab_worker.broker import create_app, wake
from roclab_worker.sweeper import start_housekeeping

log = logging.getLogger(__name__)


def open_store(settings: Settings) -> Store:
    if settings.redis_url:
        return RedisStore(settings.redis_url, trusted=settings.trust_redis)
    return SqliteStore(settings.data_dir)


def open_jobs(settings: Settings) -> Jobs:
    """Nothing connects before its first use, so this may be called before forking."""
    return Jobs(open_store(settings), settings, partial(wake, create_app(settings)))


def start_expiry(settings: Settings) -> None:
    """Erase what expires, in the background. Each API process calls this after it is forked."""
    start_housekeeping(open_store(settings))


def prepare(settings: Settings) -> None:
    """Call this once before forking. It raises SetupError for what the operator must mend."""
    logs.configure(settings.log_level)
    callbacks.check_settings(settings)
    try:
        open_store(settings).check()
    except StoreUnavailableError:
        log.warning("starting without the store, which is checked before each job")
    # No request pays for compilation, and of several processes only the first compiles.
    with open(roclab.__file__) as installation:
        fcntl.flock(installation, fcntl.LOCK_EX)
        warm_up()
