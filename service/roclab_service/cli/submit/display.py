"""What a run shows in the terminal while it works."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click

from roclab_service.cli.submit.studies import StudyFile

STEPS = 1000  # of each study's progress


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[Sequence[StudyFile], float], None]]:
    """Yields a function to tell how far some studies have come, from 0 to 1."""
    steps: dict[str, int] = {}
    label = f"Analysing {plural(total)}"
    with click.progressbar(
        length=total * STEPS, label=label, file=sys.stderr, hidden=not total
    ) as bar:

        def advance(studies: Sequence[StudyFile], share: float) -> None:
            reached = round(share * STEPS)
            bar.update(sum(reached - steps.get(study.name, 0) for study in studies))
            steps.update((study.name, reached) for study in studies)

        yield advance


def plural(studies: int) -> str:
    return "1 study" if studies == 1 else f"{studies:,} studies"


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def printable(text: str) -> str:
    """Control characters in users' text must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
