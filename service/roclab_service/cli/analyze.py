"""`roclab analyze`: a study in this process, with no service."""

from collections.abc import Sequence
from pathlib import Path

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
MOST_FAULTS = 10


@click.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path(True, path_type=Path))
@click.option("--spec", type=FILE, required=True, help="The spec, as JSON.")
@click.option("--outcomes", type=FILE, help="A table for the spec's long.outcomes.")
@click.option(
    "--out",
    "outputs",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    multiple=True,
    help="A file to save, such as result.json, report.pdf or roc.svg. May be repeated.",
)
@click.option("--threads", type=click.IntRange(1), help="By default one for each core.")
def analyze(
    paths: Sequence[Path],
    spec: Path,
    outcomes: Path | None,
    outputs: Sequence[Path],
    threads: int | None,
) -> None:
    """Analyse a study here, without a service, and print its main table.

    Several files, or a folder of them, are read as one table. FILE may be left out if the spec
    holds its own data.

    Exits with 1 if the study cannot be analysed or saved, and with 2 for bad arguments.
    """
    import roclab
    from roclab.library.request import described
    from roclab.library.saving import subject_of
    from roclab_service.cli.submit.display import say
    from roclab_service.cli.submit.studies import find_files

    helpers = [spec, *filter(None, [outcomes])]
    # What an earlier run saved in a folder is not part of its table.
    earlier = [path for path in outputs if not any(path.resolve() == p.resolve() for p in paths)]
    files, others = find_files(paths, [*helpers, *earlier]) if paths else ([], [])
    if others:
        say(f"Passed over {len(others):,} of other types, such as {others[0].name}", err=True)
    for path in outputs:  # before the work, which may be long
        try:
            subject_of(path)
            if not path.parent.is_dir():
                raise ValueError(f"There is no folder {path.parent}.")
            if path.exists() and any(map(path.samefile, [*files, *helpers])):
                raise ValueError(f"{path} is an input of this study.")
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--out") from None
    try:
        result = roclab.analyze(files or None, spec, outcomes=outcomes, threads=threads)
        click.echo(str(result))
        for path in outputs:
            result.save(path)
    except roclab.InputError as error:
        for fault in error.faults[:MOST_FAULTS]:
            say(f"Error: {described(fault)}", err=True)
        if more := len(error.faults[MOST_FAULTS:]):
            say(f"… and {more} more", err=True)
        raise SystemExit(1) from None
    except OSError as error:
        raise click.ClickException(str(error)) from None
