"""The Celery app. Its one message says that there may be work, and the store says what it is."""

import logging
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES

from roclab.jobs.stores.base import STORE_TIMEOUT
from roclab.jobs.stores.redis_url import connection_options
from roclab.settings import Settings

log = logging.getLogger(__name__)

WORK, QUEUE = "roclab.work", "wake-ups"

TRANSPORT_ALIASES["pipe"] = "roclab_worker.pipe_transport:Transport"


def create_app(settings: Settings) -> Celery:
    url, options = _on_redis(settings.redis_url) if settings.redis_url else _on_pipe(settings)
    app = Celery("roclab", set_as_current=False, fixups=[])
    app.conf.update(
        broker_read_url=url,  # unlike broker_url, not overridden by another app's CELERY_BROKER_URL
        broker_write_url=url,
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        **options,
    )
    return app


def wake(app: Celery, count: int) -> None:
    """Send wake-up calls. One that is lost only delays the work, since the sweeper calls again."""
    try:
        with app.producer_pool.acquire(block=True) as producer:
            for _ in range(count):
                # Celery's protocol 2, which `send_task` would take as long again to fill in.
                headers = {"lang": "py", "task": WORK, "id": str(uuid4())}
                producer.publish([[], {}, {}], routing_key=QUEUE, headers=headers)
    except Exception:  # the job is stored by now, so its submission must not fail
        log.warning("the broker is unavailable", exc_info=True)


def _on_redis(redis_url: str) -> tuple[str, dict[str, Any]]:
    """Spell the URL afresh: kombu reads options differently, and by default verifies no TLS."""
    given = connection_options(redis_url)
    login = ":".join(quote(given.get(name, ""), safe="") for name in ("username", "password"))
    database = given.get("db", 0)
    if "path" in given:
        url = f"redis+socket://{login}@{quote(given['path'])}?virtual_host={database}"
    else:
        host = f"[{given['host']}]" if ":" in given["host"] else given["host"]
        url = f"redis://{login}@{host}:{given.get('port', 6379)}/{database}"
    tls = {name: value for name, value in given.items() if name.startswith("ssl_")}
    return url, {
        "broker_use_ssl": tls or False,
        "broker_transport_options": {
            "global_keyprefix": "roclab:celery:",
            "socket_timeout": max(given.get("socket_timeout", 0), STORE_TIMEOUT),
            "socket_connect_timeout": given.get("socket_connect_timeout", STORE_TIMEOUT),
            "socket_keepalive": given.get("socket_keepalive", True),
            "max_retries": 0,
            "ack_emulation": False,  # would store each message again while it is in hand
            "priority_steps": [0],
        },
        "worker_disable_prefetch": True,
    }


def _on_pipe(settings: Settings) -> tuple[str, dict[str, Any]]:
    return "pipe://localhost", {
        "broker_transport_options": {"path": settings.data_dir / "wake-ups"},
        "task_acks_late": True,  # so that the transport can tell when every process is busy
    }
