"""The `roclab` command. Each subcommand imports what it needs, so that the others start fast."""

import atexit
import gc
import os
import secrets
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from roclab import __version__
from roclab_service.cli.analyze import analyze
from roclab_service.cli.submit.command import submit
from roclab_service.process.lifetime import when_closed


def _setting(flag: str, meaning: str, **options: Any) -> Callable[[Any], Any]:
    """An option that sets its ROCLAB_ variable, for this process and its children."""
    variable = "ROCLAB_" + flag.removeprefix("--").replace("-", "_").upper()

    def export(_context: click.Context, _option: click.Parameter, value: object) -> None:
        if value is not None:
            os.environ[variable] = str(value)

    meaning = f"{meaning} Sets {variable}."
    return click.option(flag, help=meaning, callback=export, expose_value=False, **options)


host = _setting("--host", "Where to listen: 127.0.0.1 by default; elsewhere needs API keys.")
port = _setting("--port", "The port: 8000 by default.", type=click.IntRange(1, 65535))
data_dir = _setting("--data-dir", "The embedded store's folder.", type=click.Path(file_okay=False))


@contextmanager
def _explaining_setup() -> Iterator[None]:
    from roclab.settings import SetupError

    try:
        yield
    except SetupError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)


@click.group()
@click.version_option(__version__)
@click.option("--supervised", is_flag=True, hidden=True, help="Stop when standard input closes.")
def main(supervised: bool) -> None:
    """ROC analysis of diagnostic tests and classifiers, here or as a REST service."""
    # Parallelism comes from processes. BLAS's threads would only spin, and their number
    # would change the rounding of sums from one machine to the next.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # NumPy's BLAS on macOS
    # Searching the libraries' objects for garbage, as they load and on the way out, would take a
    # quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if supervised:
        when_closed(sys.stdin.fileno(), lambda: os.kill(os.getpid(), signal.SIGTERM))


main.add_command(analyze)
main.add_command(submit)


@main.command()
@host
@port
@data_dir
@_explaining_setup()
def serve() -> None:
    """Run the API and a worker, and restart either if it stops."""
    from roclab.settings import Settings
    from roclab_service.options import HttpOptions
    from roclab_service.process import supervisor

    HttpOptions.from_env().require_free_address()
    sys.exit(supervisor.serve(Settings.from_env()))


@main.command()
@host
@port
@data_dir
@_explaining_setup()
def api() -> None:
    """Run the API alone."""
    from roclab.settings import Settings
    from roclab_service.options import HttpOptions
    from roclab_service.process.server import run_api

    run_api(Settings.from_env(), HttpOptions.from_env())


@main.command()
@data_dir
@click.option("--check", is_flag=True, help="Only tell, by the exit code, if the worker is alive.")
@_explaining_setup()
def worker(check: bool) -> None:
    """Run a worker alone."""
    from roclab.settings import Settings
    from roclab_worker.main import run_worker, worker_is_healthy

    settings = Settings.from_env()
    sys.exit(int(not worker_is_healthy(settings)) if check else run_worker(settings))


@main.command()
@click.argument("name")
def key(name: str) -> None:
    """Make an API key for the caller NAME.

    Prints the key, for the caller, and the entry that lets it in, for the service.
    """
    from roclab_service.options import KEY_NAME, key_digest

    if not KEY_NAME.fullmatch(name):
        raise click.BadParameter("use up to 64 letters, digits, '.', '-' or '_'", param_hint="NAME")
    secret = f"roclab_{secrets.token_urlsafe(32)}"
    click.echo(f"# For {name}, to send as 'Authorization: Bearer KEY'. It is kept nowhere else.")
    click.echo(f"ROCLAB_API_KEY={secret}")
    click.echo("# For the service. Join the entries of several keys with commas.")
    click.echo(f"ROCLAB_API_KEYS={name}:{key_digest(secret)}")


@main.command()
def openapi() -> None:
    """Print the OpenAPI description, as YAML."""
    from roclab.settings import Settings
    from roclab_service.app import create_app
    from roclab_service.http.description import as_yaml
    from roclab_service.options import HttpOptions

    app = create_app(Settings(), HttpOptions())
    click.echo(as_yaml(app.extensions["openapi"]).encode(), nl=False)
