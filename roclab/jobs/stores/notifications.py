"""Announcements between the processes of one machine, for which SQLite has no means.

Each listener owns a named pipe in a shared folder.
"""

import errno
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path


def publish(folder: Path, announcements: Sequence[str]) -> None:
    """Tell every listener. One that has fallen far behind misses out, and must look for itself."""
    names = []
    with suppress(OSError):  # nobody has listened yet
        names = os.listdir(folder)
    for pipe in (f"{folder}/{name}" for name in names if name.endswith(".pipe")):
        try:
            descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno == errno.ENXIO:  # its listener has died
                Path(pipe).unlink(missing_ok=True)
            continue
        with suppress(OSError):
            for announcement in announcements:
                os.write(descriptor, f"{announcement}\n".encode())
        os.close(descriptor)


def subscribe(folder: Path) -> Iterator[str]:
    folder.mkdir(mode=0o700, exist_ok=True)
    pipe = folder / secrets.token_hex(8)
    os.mkfifo(pipe, 0o600)
    # Open for writing too, so that reading waits instead of ending when a publisher leaves.
    with open(os.open(pipe, os.O_RDWR)) as lines:
        pipe.rename(pipe.with_suffix(".pipe"))  # only now, or a publisher would take it for dead
        yield ""
        yield from map(str.strip, lines)
