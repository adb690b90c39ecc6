"""The Celery app. Its one message says "there may be work"; the store says what and whose."""

import logging
from typing import Any

from celery import Celery
from kombu.exceptions import KombuError
from redis import RedisError

from roclab.jobs.stores.base import PATIENCE
from roclab.settings import Settings
from roclab_worker.pipe_transport import Transport

log = logging.getLogger(__name__)

WORK = "roclab.work"


def create_app(settings: Settings) -> Celery:
    app = Celery("roclab", set_as_current=False, fixups=[])
    app.conf.update(
        task_default_queue="wake-ups",
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        **(_on_redis(settings) if settings.redis_url else _on_pipe(settings)),
    )
    return app


def wake(app: Celery, count: int) -> None:
    """A call that is lost only delays the work: the sweeper calls again."""
    try:
        for _ in range(count):
            app.send_task(WORK, ignore_result=True)
    except (KombuError, RedisError, OSError):
        log.warning("the broker is unavailable")


def _on_redis(settings: Settings) -> dict[str, Any]:
    return {
        "broker_url": settings.redis_url,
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
        "broker_transport": f"{Transport.__module__}:{Transport.__name__}",
        "broker_transport_options": {"path": settings.data_dir / "wake-ups"},
        "task_acks_late": True,  # so that the transport can tell when every process is busy
        "worker_enable_remote_control": False,
    }
