"""What a run shows when it has ended: the first studies' main tables, and the first failures."""

from collections import defaultdict
from collections.abc import Sequence

import click
import orjson

from roclab.document.blocks import Cell, FormattedTable
from roclab.document.cells import count
from roclab.errors import Fault
from roclab.library.display import as_text
from roclab.library.request import described
from roclab.reports.main_table import main_tables
from roclab.reports.reading import read_result
from roclab_service.cli.submit.display import plural, printable, say
from roclab_service.cli.submit.errors import Json

MOST_ROWS, MOST_FAULTS = 20, 3


class Overview:
    """The first rows and failures of a run. The summary file has them all."""

    def __init__(self) -> None:
        self.failures: list[Json] = []
        self._rows: dict[Sequence[str], list[list[Cell | None]]] = defaultdict(list)  # by headings
        self._not_shown = 0

    def add(self, outcome: Json) -> Json:
        if not (result := outcome["result"]):
            self.failures.append(outcome)
        elif sum(map(len, self._rows.values())) >= MOST_ROWS:
            self._not_shown += 1
        else:
            table = main_tables(read_result(orjson.dumps(result)), MOST_ROWS)[0]
            study, warnings = Cell(printable(outcome["id"])), count(len(result["warnings"]))
            rows = ([study, *row, warnings] for row in table.rows)
            self._rows["Study", *table.headings, "Warnings"] += rows
        return outcome

    def show(self) -> None:
        for headings, rows in self._rows.items():
            click.echo(as_text([FormattedTable("", "", headings, rows, "")], names=2) + "\n")
        if self._not_shown:
            say(f"… and {plural(self._not_shown)} more")
        for failure in self.failures[:MOST_ROWS]:
            problem = failure["error"]
            faults = [described(Fault(**fault)) for fault in problem["errors"][:MOST_FAULTS]]
            for text in faults or [problem["detail"]]:
                say(f"Failed: {failure['id']}: {text}", err=True)
        if (more := len(self.failures) - MOST_ROWS) > 0:
            say(f"… and {more:,} more failures", err=True)
