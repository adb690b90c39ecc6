"""The command's arguments. Its work is imported only when it runs, so that `roclab` starts fast."""

from pathlib import Path
from typing import Any

import click

from roclab.reports.requests import FORMATS

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument(
    "paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(True, path_type=Path)
)
@click.option(
    "--spec",
    type=FILE,
    help="The spec for every table, as JSON. Without it, each FILE is a spec with its own data.",
)
@click.option(
    "--combine",
    is_flag=True,
    help="Read all the files as one table, such as a bulk export or a folder of messages.",
)
@click.option("--outcomes", type=FILE, help="A table for the spec's long.outcomes.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="roclab-results",
    show_default=True,
    help="The folder for the results.",
)
@click.option(
    "--report",
    "formats",
    type=click.Choice([*FORMATS["report"], "none"], case_sensitive=False),
    multiple=True,
    default=["html"],
    show_default=True,
    help="A format for each study's report. May be repeated.",
)
@click.option(
    "--url",
    envvar="ROCLAB_URL",
    show_envvar=True,
    default="http://127.0.0.1:8000",
    show_default=True,
    help="The service.",
)
@click.option(
    "--patience",
    type=click.FloatRange(0),
    metavar="SECONDS",
    default=120,
    show_default=True,
    help="How long to keep trying a service that is down.",
)
@click.option("--keep", is_flag=True, help="Leave the jobs on the service until they expire.")
def submit(**arguments: Any) -> None:
    """Analyse files, or folders of them, and save the results.

    Each file is a study, unless --combine makes one study of them all. Run the same command again
    to resume it, or to redo the studies that failed or changed. An API key is read from
    ROCLAB_API_KEY.

    Exits with 0 if every study succeeded, 1 if any failed, 2 for bad arguments, and 3 if the
    run could not finish.
    """
    from roclab_service.cli.submit.submission import submit_files

    raise SystemExit(submit_files(**arguments))
