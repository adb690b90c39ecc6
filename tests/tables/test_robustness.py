"""Whatever arrives, a reader gives a table or an InputError, and the answer can be sent."""

import io
import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roclab.errors import InputError
from roclab.limits import Limits
from roclab.schemas.derive import to_json
from roclab.tables import Source, Sources, Upload
from roclab.tables.stored import pack_sheet, unpack_sheet
from roclab.tables.summary import describe
from tests.tables import test_fhir as fhir
from tests.tables import test_hl7 as hl7
from tests.tables.reading import labels, parquet, shown, table_of, workbook
from tests.tables.test_delimited import SAVED_AGAIN
from tests.tables.test_long import LAYOUT

seeded = settings(derandomize=True, deadline=None, max_examples=150)
LIMITS = Limits(rows=10_000, inflated_bytes=10**7, workbook_bytes=10**7)

PIECES = [
    *'0123456789.,;\t|"<>=≤-+e \n\r^~\\&#:/%ay',
    "NA",
    "mg/L",
    "9999999",
    "1e999",
    "²",
    "٣",
    "İ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=5)
scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | texts
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2)
)


def exercise(source, **options):
    """Read a table in every way; each must answer or raise InputError."""
    readers = [
        lambda table: shown(table),
        lambda table: shown(table, censored="collapse", unit="g", conversions={"mg/L": 1e300}),
        lambda table: shown(table, levels=[1, "a"]),
        lambda table: labels(table),
        lambda table: labels(table, "a"),
        lambda table: table.identifiers("y", pointer="").names,
        lambda table: table.counts("a", pointer=""),
        lambda table: table.is_numeric("a", pointer=""),
        lambda table: table.set_aside,
    ]
    with suppress(InputError):
        table = table_of(source, limits=LIMITS, **options)
        for reader in readers:
            try:
                answer = reader(table)
            except InputError as error:
                answer = error.faults
            assert to_json(answer)
    if isinstance(source, bytes):
        with suppress(InputError):
            sheet = Sources({"file": Upload("", source)}, {}.get, LIMITS).sheet(Source(), (), "")
            description = describe(sheet)
            reopened = unpack_sheet(pack_sheet(sheet, description), "")
            assert to_json(describe(reopened)) == to_json(description)


@st.composite
def damaged(draw, content):
    """A file with a few pieces replaced."""
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        piece = draw(texts.map(str.encode) | st.binary(max_size=2))
        content = (
            content[:start] + piece + content[start + draw(st.sampled_from([0, len(piece), 5])) :]
        )
    return content


@pytest.mark.slow
@seeded
@given(st.lists(st.tuples(values, scalars | values, texts, texts), max_size=5))
def test_any_json_cells(rows):
    exercise([dict(zip(("y", "a", "a_sign", "a_unit"), row, strict=True)) for row in rows])


@pytest.mark.slow
@seeded
@given(
    st.lists(st.tuples(st.sampled_from([1, "1", 2, None]), scalars, scalars, scalars), max_size=5),
    st.sampled_from([None, "first", "highest"]),
)
def test_any_long_table(rows, repeats):
    data = [
        {"test": "a", **dict(zip(("id", "result", "y", "t"), row, strict=True))} for row in rows
    ]
    exercise(data, long={**LAYOUT, "time": "t", "repeats": repeats})


@pytest.mark.slow
@settings(seeded, max_examples=400)
@given(st.sampled_from(list(SAVED_AGAIN.values())), st.data())
def test_any_damage_to_a_text_file(content, data):
    exercise(data.draw(damaged(content.encode() if isinstance(content, str) else content)))


ROWS = [["y", "a"], [1, 2.5], [0, "<1"]]
FILES = {
    "xlsx": workbook(Data=ROWS),
    "parquet": parquet({"y": [1, 0], "a": ["2.5", "<1"]}, compression="none"),
    "hl7": hl7.message(hl7.obx("5"), hl7.obx("<^1", "C", "SN", time="20240301")).encode(),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", FILES)
@seeded
@given(st.data())
def test_any_damage_to_another_file(kind, data):
    exercise(data.draw(damaged(FILES[kind])))


@pytest.mark.slow
@seeded
@given(st.sampled_from(["xl/workbook.xml", "xl/worksheets/sheet1.xml"]), st.data())
def test_any_damage_within_a_workbook(member, data):
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(FILES["xlsx"])) as old, zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, data.draw(damaged(old.read(name))) if name == member else old.read(name)
            )
    exercise(content.getvalue())


def places(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


@pytest.mark.slow
@settings(seeded, max_examples=400)
@given(st.data())
def test_any_wrong_element_in_fhir(data):
    ratio = {"numerator": {"value": 1}, "denominator": {"value": 2}}
    patient = {"resourceType": "Patient", "id": "p1", "identifier": [{"value": "7"}]}
    resources = fhir.bundle(
        {**fhir.version(1, 5), "code": fhir.code("a"), "effectiveDateTime": "2024-03-01"},
        fhir.observation(
            subject={"reference": "#p1"},
            contained=[dict(patient)],
            component=[{"code": fhir.code("a"), "valueRatio": ratio}],
            dataAbsentReason=fhir.code("error"),
        ),
        {"fullUrl": "urn:uuid:1", "resource": patient, "request": {"method": "PUT", "url": "x"}},
    )
    node, key = data.draw(st.sampled_from(list(places(resources))))
    node[key] = data.draw(values)
    exercise(json.dumps(resources).encode(), long={"repeats": "last"})
