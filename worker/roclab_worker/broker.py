"""The Celery app. Its one message says "there may be work"; the store says what and whose."""

import logging
from typing import Any

from celery import Celery
from kombu.exceptions import KombuError
from kombu.transport import TRANSPORT_ALIASES
from redis import RedisError

from roclab.jobs.stores.base import PATIENCE
from roclab.settings import Settings

log = logging.getLogger(__name__)

WORK = "roclab.work"

TRANSPORT_ALIASES["pipe"] = "roclab_worker.pipe_transport:Transport"


def create_app(settings: Settings) -> Celery:
    url = settings.redis_url or "pipe://localhost"
    app = Celery("roclab", set_as_current=False, fixups=[])
    app.conf.update(
        broker_read_url=url,  # unlike broker_url, not overridden by another app's CELERY_BROKER_URL
        broker_write_url=url,
        task_default_queue="wake-ups",
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        **(_on_redis() if settings.redis_url else _on_pipe(settings)),
    )
    return app


def wake(app: Celery, count: int) -> None:
    """A call that is lost only delays the work: the sweeper calls again."""
    try:
        for _ in range(count):
            app.send_task(WORK, ignore_result=True)
    except (KombuError, RedisError, OSError):
        log.warning("the broker is unavailable")


def _on_redis() -> dict[str, Any]:
    return {
        "broker_transport_options": {
            "global_keyprefix": "roclab:celery:",
            "socket_timeout": PATIENCE,
            "socket_connect_timeout": PATIENCE,
            "socket_keepalive": True,
            "max_retries": 0,
            "ack_emulation": False,  # would store each message again while it is in hand
            "priority_steps": [0],
        },
        "worker_disable_prefetch": True,
    }


def _on_pipe(settings: Settings) -> dict[str, Any]:
    return {
        "broker_transport_options": {"path": settings.data_dir / "wake-ups"},
        "task_acks_late": True,  # so that the transport can tell when every process is busy
        "worker_enable_remote_control": False,
    }
