"""What a run shows in the terminal: a progress bar, and then a table."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click

from roclab_service.cli.submit.errors import Json
from roclab_service.cli.submit.studies import Study

STEPS = 1000  # of each study's progress
MOST_ROWS, MOST_FAULTS = 20, 3
HEADINGS = ("Study", "Curve", "Cases", "AUC (CI)", "Cutoff", "Sens.", "Spec.", "Warnings")


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[Sequence[Study], float], None]]:
    """Yields a function to tell how far some studies have come, from 0 to 1."""
    steps: dict[str, int] = {}
    label = f"Analysing {plural(total)}"
    with click.progressbar(
        length=total * STEPS, label=label, file=sys.stderr, hidden=not total
    ) as bar:

        def advance(studies: Sequence[Study], share: float) -> None:
            reached = round(share * STEPS)
            bar.update(sum(reached - steps.get(study.name, 0) for study in studies))
            steps.update((study.name, reached) for study in studies)

        yield advance


def plural(studies: int) -> str:
    return "1 study" if studies == 1 else f"{studies:,} studies"


class Overview:
    """The first curves and failures of a run. The summary file has them all."""

    def __init__(self) -> None:
        self.rows: list[Sequence[str]] = []
        self.failures: list[Json] = []

    def add(self, outcome: Json) -> Json:
        if result := outcome["result"]:
            self.rows += (_row(outcome["id"], curve, result) for curve in result["curves"])
        else:
            self.failures.append(outcome)
        return outcome

    def show(self) -> None:
        if self.rows:
            rows = [HEADINGS, *self.rows[:MOST_ROWS]]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            for row in rows:
                say("  ".join(map(str.ljust, row, widths)).rstrip())
            if (more := len(self.rows) - MOST_ROWS) > 0:
                say(f"… and {more:,} more curves")
        for failure in self.failures[:MOST_ROWS]:
            for text in _faults(failure["error"]):
                say(f"Failed: {failure['id']}: {text}", err=True)
        if (more := len(self.failures) - MOST_ROWS) > 0:
            say(f"… and {more:,} more failures", err=True)


def say(text: str, *, err: bool = False) -> None:
    """Print a line. Control characters in users' text must not steer the terminal."""
    click.echo("".join(letter if letter.isprintable() else "?" for letter in text), err=err)


def _row(study: str, curve: Json, result: Json) -> list[str]:
    auc, cutoff = curve["auc"], next(iter(curve["cutoffs"]), None)
    area = f"{auc['estimate']:.3f}" if auc else "-"
    if auc and auc["ci"]:
        area += " ({:.3f} to {:.3f})".format(*auc["ci"])
    accuracy = ["-"] * 3
    if cutoff:
        threshold = cutoff["threshold"]
        accuracy = [
            "none" if threshold is None else f"{cutoff['operator']} {threshold}",
            *(f"{cutoff[key]['estimate']:.3f}" for key in ("sensitivity", "specificity")),
        ]
    warnings = sum(warning["curve"] in (None, curve["name"]) for warning in result["warnings"])
    return [study, curve["name"], f"{curve['cases']['analyzed']:,}", area, *accuracy, str(warnings)]


def _faults(problem: Json) -> list[str]:
    texts = []
    for fault in problem["errors"][:MOST_FAULTS]:
        cell = f"row {fault['row']}" + (f', column "{fault["column"]}"' if fault["column"] else "")
        place = cell if fault["row"] else fault["pointer"]
        texts.append(f"{place}: {fault['message']}" if place else fault["message"])
    return texts or [problem["detail"]]
