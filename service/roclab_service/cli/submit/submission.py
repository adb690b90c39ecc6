"""One run of `roclab submit`, from its arguments to its exit code."""

import asyncio
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from roclab.library.client import Client, ServiceError
from roclab_service.cli.submit.display import plural, progress_bar, say
from roclab_service.cli.submit.errors import (
    INTERRUPTED,
    SOME_FAILED,
    BadArgumentsError,
    UnfinishedError,
)
from roclab_service.cli.submit.folder import SUMMARY, Folder, write
from roclab_service.cli.submit.run import Run
from roclab_service.cli.submit.studies import Recipe, StudyFile, common_root, find_files, read_spec

RESUME = "Run the same command to resume."


def submit_files(
    *,
    paths: Sequence[Path],
    spec: Path | None,
    combine: bool,
    outcomes: Path | None,
    out: Path,
    formats: Sequence[str],
    url: str,
    patience: float,
    keep: bool,
) -> int:
    try:
        key, on_wait = os.environ.get("ROCLAB_API_KEY"), partial(say, err=True)
        client = Client(url, key, patience=patience, on_wait=on_wait)
    except ValueError as error:
        raise BadArgumentsError(str(error)) from None
    try:
        recipe = Recipe(
            spec=read_spec(spec) if spec else None,
            outcomes=outcomes.read_bytes() if outcomes else None,
            reports=tuple(f"report.{one}" for one in sorted(set(formats) - {"none"})),
        )
        files, others = find_files(paths, [path for path in (spec, outcomes) if path])
        if others:
            examples = ", ".join(path.name for path in others[:5])
            say(f"Passed over {len(others):,} of other types, such as {examples}", err=True)
        root = common_root(paths)
        studies = [recipe.combined(files, root)] if combine else recipe.studies(files, root)
        folder = Folder(out)
        left = [study for study in studies if not folder.is_done(study, recipe.reports)]
        if done := len(studies) - len(left):
            say(f"Already done: {plural(done)}", err=True)
        (out / SUMMARY).unlink(missing_ok=True)  # if there is one, the run has finished
        with client, progress_bar(len(left)) as advance:
            run = Run(recipe=recipe, folder=folder, client=client, keep=keep, on_progress=advance)
            asyncio.run(run.complete(left))
        return _summarise(studies, folder)
    except KeyboardInterrupt:
        say(f"Interrupted. {RESUME}", err=True)
        return INTERRUPTED
    except (ServiceError, OSError) as error:
        lacks_key = isinstance(error, ServiceError) and (error.problem or {}).get("status") == 401
        cause = "The service needs a valid key in ROCLAB_API_KEY." if lacks_key else error
        raise UnfinishedError(f"{cause}\n{RESUME}") from None


def _summarise(studies: Sequence[StudyFile], folder: Folder) -> int:
    # These load the statistics, which would delay the start of every run.
    from roclab.reports.summary import summary_csv
    from roclab_service.cli.submit.overview import Overview

    overview, summary = Overview(), folder.path / SUMMARY
    outcomes = (overview.add(folder.outcome(study)) for study in studies)
    write(summary, "".join(summary_csv(outcomes)).encode())
    overview.show()
    failed = len(overview.failures)
    say(f"{len(studies) - failed:,} of {plural(len(studies))} succeeded. See {summary}")
    return SOME_FAILED if failed else 0
