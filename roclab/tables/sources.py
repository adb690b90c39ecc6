"""From a spec's options to its table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from roclab.limits import Limits
from roclab.tables.formats.json_data import read_json
from roclab.tables.options import JsonData, TableOptions
from roclab.tables.table import Table, WideTable


@dataclass(frozen=True)
class Upload:
    """A file part of a multipart request."""

    filename: str
    content: bytes


@dataclass
class Sources:
    uploads: Mapping[str, Upload]
    find_dataset: Callable[[str], bytes | None]
    limits: Limits

    def table(self, options: TableOptions, columns: Sequence[str], pointer: str) -> Table:
        return json_table(options.data or {}, options, self.limits, pointer)


def json_table(
    data: JsonData,
    options: TableOptions = TableOptions(),  # noqa: B008
    limits: Limits = Limits(),  # noqa: B008
    pointer: str = "",
) -> Table:
    return WideTable(read_json(data, limits, f"{pointer}/data"), options, options.decimal)
