"""Synthetic studies, and the forms in which they are sent."""

import io
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pyreadstat
import xlsxwriter

Columns = dict[str, Any]
HORIZONS = [0.3, 0.7, 1.5]
BOUNDARY = "benchmark-boundary"


class Body(NamedTuple):
    content: bytes
    kind: str = "application/json"


def study(rows: int, markers: int = 1, *, prevalence: float = 0.5, seed: int = 1) -> Columns:
    """Correlated binormal markers m1, m2… with AUCs near 0.76, to the last digit of a double."""
    rng = np.random.default_rng(seed)
    y = (rng.permutation(rows) < max(rows * prevalence, 2)).astype(int)
    shared = rng.normal(size=rows)
    return {"y": y} | {
        f"m{k + 1}": y + 0.6 * shared + 0.8 * rng.normal(size=rows) for k in range(markers)
    }


def follow_up(rows: int) -> Columns:
    """A marker that raises the hazard of an event, which is seen in about half of the cases."""
    rng = np.random.default_rng(1)
    marker = rng.normal(size=rows)
    event, censoring = rng.exponential(np.exp(-marker)), rng.exponential(1.5, rows)
    return {"y": (event < censoring) * 1, "m1": marker, "time": np.minimum(event, censoring)}


def spec(markers: int = 1, **keys: Any) -> dict[str, Any]:
    chosen = [{"column": f"m{k + 1}", "direction": "higher"} for k in range(markers)]
    return {"outcome": {"column": "y", "positive": 1}, "markers": chosen, **keys}


def as_json(document: object) -> Body:
    return Body(orjson.dumps(document, default=np.ndarray.tolist))


def as_rows(data: Columns) -> list[dict[str, Any]]:
    columns = [np.asarray(column).tolist() for column in data.values()]
    return [dict(zip(data, row, strict=True)) for row in zip(*columns, strict=True)]


def upload(content: bytes, document: object) -> Body:
    part = f"--{BOUNDARY}\r\nContent-Disposition: form-data; name=".encode()
    head = part + b'"spec"\r\n\r\n' + as_json(document).content + b"\r\n"
    head += part + b'"file"; filename="study"\r\n\r\n'
    return Body(
        head + content + f"\r\n--{BOUNDARY}--\r\n".encode(),
        f"multipart/form-data; boundary={BOUNDARY}",
    )


def as_csv(data: Columns) -> bytes:
    file = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(data), file, pyarrow.csv.WriteOptions(quoting_style="none"))
    return file.getvalue()


def as_parquet(data: Columns) -> bytes:
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(data), file)
    return file.getvalue()


def as_xlsx(data: Columns) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for place, (name, column) in enumerate(data.items()):
            sheet.write_column(0, place, [name, *column.tolist()])
    return file.getvalue()


def as_spss(data: Columns) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        pyreadstat.write_sav(pd.DataFrame(data), path := Path(folder, "study.sav"))
        return path.read_bytes()


def as_bundle(data: Columns) -> bytes:
    entries = b",".join(b'{"resource":%b}' % line for line in as_fhir(data).splitlines())
    return b'{"resourceType":"Bundle","type":"collection","entry":[%b]}' % entries


def as_fhir(data: Columns) -> bytes:
    """NDJSON, with an Observation for each value."""
    return b"\n".join(
        orjson.dumps(
            {
                "resourceType": "Observation",
                "status": "final",
                "code": {"coding": [{"code": code}]},
                "subject": {"reference": f"Patient/{subject}"},
                "valueQuantity": {"value": value},
            }
        )
        for subject, row in enumerate(as_rows(data))
        for code, value in row.items()
    )


def as_hl7(data: Columns) -> bytes:
    return "".join(
        f"MSH|^~\\&|LIS|LAB|||20270101||ORU^R01|{subject}|P|2.5.1\rPID|1||{subject}\rOBR|1||{subject}\r"
        + "".join(f"OBX|1|NM|{code}||{value:.6f}||||||F\r" for code, value in row.items())
        for subject, row in enumerate(as_rows(data))
    ).encode()


def censored(values: np.ndarray, share: float = 0.02) -> list[float | str]:
    limit = round(float(np.quantile(values, share)), 2)
    return [f"<{limit}" if value < limit else value for value in values.tolist()]
