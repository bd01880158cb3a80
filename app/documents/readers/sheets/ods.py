"""OpenDocument spreadsheets."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from app.documents.content import Content
from app.documents.readers.runs import Omissions
from app.documents.readers.sheets.number_formats import PLAIN
from app.documents.readers.sheets.sheet import Sheet, column_name, noted, workbook
from app.documents.readers.tables import Merge, check_dimensions
from app.documents.readers.word.manuscript import in_one_line
from app.documents.readers.word.odt import OpenDocument, repeats, rows_of, spans

_WIDEST = 16_384


def read(data: bytes) -> Content:
    return workbook(*sheets(data))


def sheets(data: bytes) -> tuple[Iterable[Sheet], Omissions]:
    document = OpenDocument(data)
    found = (_sheet(table, document) for table in document.body.iterfind("spreadsheet/table"))
    return found, document.manuscript.omissions


def _sheet(table: Element, document: OpenDocument) -> Sheet:
    sheet = Sheet(table.get("name", ""), is_hidden=document.setting(table, "display") == "false")
    ungrouped = set(table)  # what is only folded into a group is still part of the table
    column = number = 0
    for each in table.iter("table-column"):
        if each.get("visibility") == "collapse" and each in ungrouped:
            sheet.hidden_columns.update(range(column, min(column + repeats(each), _WIDEST)))
        column += repeats(each)
    for row in () if sheet.is_hidden else rows_of(table):
        cells = _cells(row, number, sheet, document)
        check_dimensions(repeats(row), len(cells))
        for copy in range(number, number + repeats(row)) if cells else ():
            sheet.add_row(copy, list(cells))
            sheet.hidden_rows.update([copy] if row.get("visibility") == "collapse" and row in ungrouped else [])
        number += repeats(row)
    return sheet


def _cells(row: Element, number: int, sheet: Sheet, document: OpenDocument) -> list[str]:
    cells: list[str] = []
    column = 0
    for cell in row:
        text = _text(cell, document) if cell.tag == "table-cell" else ""
        if not text and "formula" in cell.attrib and "value-type" not in cell.attrib:
            sheet.unsaved.append(f"{column_name(column)}{number + 1}")
        if (span := spans(cell)) != (1, 1):
            sheet.merges.append(Merge(range(number, number + span[0]), range(column, column + span[1])))
        if text and column < _WIDEST:
            cells += [*[""] * (column - len(cells)), *[text] * min(repeats(cell), _WIDEST)]
        column += repeats(cell)
    return cells


def _text(cell: Element, document: OpenDocument) -> str:
    """As it is shown, but for a date and a bare number, which are spelt as in any workbook."""
    text = in_one_line(document.blocks(cell))
    if day := cell.get("date-value"):
        text = day.removesuffix("T00:00:00").replace("T", " ")
    elif "value" in cell.attrib and not text.isdecimal() and not text.strip("-0123456789., "):
        text = PLAIN.show(float(cell.attrib["value"]))
    if text and document.setting(cell, "text-line-through-style") not in ("", "none"):
        document.manuscript.omissions.add("struck-out text was left out")
        text = ""
    for note in cell.iterfind("annotation"):
        text = noted(text, in_one_line(document.blocks(note)))
    return text
