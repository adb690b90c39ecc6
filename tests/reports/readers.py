"""Renderings read back by other people's parsers."""

import csv
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import docx
import openpyxl
import pypdf

SVG = "{http://www.w3.org/2000/svg}"


def svg_texts(content):
    return [node.text or "" for node in ElementTree.fromstring(content).iter(f"{SVG}text")]


def svg_lines(content, colour):
    """The points of each data line of that colour."""
    lines = ElementTree.fromstring(content).iter(f"{SVG}polyline")
    found = [line.get("points").split(",") for line in lines if line.get("stroke") == colour]
    return [list(zip(map(float, each[::2]), map(float, each[1::2]), strict=True)) for each in found]


def pdf_text(content):
    pages = pypdf.PdfReader(io.BytesIO(content), strict=True).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def docx_tables(content):
    tables = docx.Document(io.BytesIO(content)).tables
    return [[[cell.text for cell in row.cells] for row in table.rows] for table in tables]


def docx_text(content):
    blocks = docx.Document(io.BytesIO(content)).iter_inner_content()
    texts = (
        " ".join(cell.text for row in block.rows for cell in row.cells)
        if isinstance(block, docx.table.Table)
        else block.text
        for block in blocks
    )
    return " ".join(" ".join(texts).split())


def workbook(content):
    return openpyxl.load_workbook(io.BytesIO(content))


def sheet_rows(content, name):
    headings, *rows = workbook(content)[name].iter_rows(min_row=4, values_only=True)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


class Html(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.pieces = set(), []
        self.feed(content.decode())
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.pieces.append(data)
