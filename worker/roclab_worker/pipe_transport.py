"""Celery's broker when there is no Redis: a kombu transport over a named pipe.

Messages are only wake-up calls, and the jobs are in SQLite. So nothing here needs to be durable,
and the worker can sleep on the pipe where it would have to poll a table.
"""

import os
from contextlib import suppress
from typing import Any

import orjson
from kombu.transport import virtual

FRAME_BYTES = 2048  # all of one size, so that of several readers each gets whole messages


class Channel(virtual.Channel):
    do_restore = False

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        # With no worker reading, or the pipe full of calls, one more would change nothing.
        with suppress(OSError):
            pipe = os.open(self.connection.path, os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(pipe, orjson.dumps(message).ljust(FRAME_BYTES))
            finally:
                os.close(pipe)

    def _purge(self, queue: str) -> int:
        return 0


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "pipe"
    implements = virtual.Transport.implements.extend(asynchronous=True)

    client: Any

    @property
    def path(self) -> str:
        return str(self.client.transport_options["path"])

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        with suppress(FileExistsError):
            os.mkfifo(self.path, 0o600)
        # Open for writing too, or the pipe would read as ended whenever no writer has it open.
        pipe = os.open(self.path, os.O_RDWR | os.O_NONBLOCK)

        def listen_while_free() -> None:
            """A busy worker leaves the calls to others."""
            if all(channel.qos.can_consume() for channel in self.channels):
                loop.add_reader(pipe, receive)
            else:
                loop.remove_reader(pipe)

        def receive() -> None:
            with suppress(BlockingIOError):  # another worker was quicker
                message = orjson.loads(os.read(pipe, FRAME_BYTES))
                queue = message["properties"]["delivery_info"]["routing_key"]
                self.on_message_ready(None, message, queue)  # type: ignore[no-untyped-call]

        loop.on_tick.add(listen_while_free)
