"""The ways in which a run goes wrong, and the exit code of each."""

from typing import Any

import click

Json = dict[str, Any]

SOME_FAILED = 1
INTERRUPTED = 130


class BadArgumentsError(click.ClickException):
    """Nothing was sent."""

    exit_code = 2


class UnfinishedError(click.ClickException):
    """The run stopped short. The same command resumes it."""

    exit_code = 3
