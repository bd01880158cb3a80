"""A research table as CSV, or as a workbook. In neither can text become a formula."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any

from app.domain.output_schema import Schema
from app.domain.table import CellEvidence, FoundCell, ResearchTable, as_text
from app.export.formats import Format
from app.text.cards import name_of
from app.text.length import shorten
from app.text.urls import is_document

TABLE_FORMATS = {
    "json": Format("application/json", ".json"),
    "csv": Format("text/csv; charset=utf-8", ".csv"),
    "xlsx": Format("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", ".xlsx"),
}

NOTE_CHARS = 700
_CELL_CHARS = 32_000
_FIRST_EXCEL_DATE = date(1900, 3, 1)
_MOST_LINKS = 65_000
_LINK = re.compile(r"https?://\S{1,2000}")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{0,9}[1-9])?", re.ASCII)  # nothing is lost by typing it
_SOURCES = {"Row": 6, "Subject": 28, "Column": 20, "Value": 18, "Quote": 80, "Source": 32, "Page": 6, "Address": 40}


def export_table(table: ResearchTable, format: str) -> bytes:
    """Blocks, so call it in a thread."""
    if format == "json":
        return table.model_dump_json().encode()
    return _to_csv(table) if format == "csv" else _Workbook(table).written()


def _input_names(table: ResearchTable) -> list[str]:
    return list(dict.fromkeys(name for row in table.rows for name in row.input))


def _headings(table: ResearchTable, inputs: list[str]) -> list[str]:
    return [*(f"{name} (given)" if name in table.columns else name for name in inputs), *table.columns]


def _remark(cell: FoundCell) -> str:
    ocr = "Read by OCR, so a figure may be misread." * any(each.ocr for each in cell.evidence)
    return " ".join(filter(None, [cell.formula and f"Worked out as {cell.formula}.", ocr, cell.reason]))


def _to_csv(table: ResearchTable) -> bytes:
    """The values stand together, and their grounds follow."""
    text, inputs = io.StringIO(), _input_names(table)
    writer = csv.writer(text)
    grounds = [f"{column} {part}" for column in table.columns for part in ("quote", "source", "page", "note")]
    writer.writerow(map(_inert, [*_headings(table, inputs), *grounds, "row status", "thread_id"]))
    for row in table.rows:
        cells = [row.cells[column] for column in table.columns]
        values = [*map(row.input.get, inputs), *(cell.value for cell in cells)]
        writer.writerow(map(_inert, [*values, *_grounds(cells), row.status, row.thread_id]))
    # Excel takes a file for UTF-8 only by its mark, which some other readers trip on.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def _grounds(cells: list[FoundCell]) -> Iterator[str]:
    for cell in cells:
        for part in ("quote", "url", "page"):
            yield "\n".join(dict.fromkeys(as_text(getattr(each, part)) for each in cell.evidence))
        yield _remark(cell)


def _inert(value: Any) -> str:
    text = as_text(value)
    is_risky = isinstance(value, str) and _FORMULA.match(text) and not re.fullmatch(r"-[\d.,]+", text)
    return f"'{text}" if is_risky else text


class _Workbook:
    def __init__(self, table: ResearchTable) -> None:
        import xlsxwriter  # type: ignore[import-untyped]

        self._table = table
        self._file = io.BytesIO()
        self._book = xlsxwriter.Workbook(self._file, {"in_memory": True})
        self._heading = self._book.add_format({"bold": True, "bottom": 1})
        self._date = self._book.add_format({"num_format": "yyyy-mm-dd"})
        self._wrapped = self._book.add_format({"text_wrap": True, "valign": "top"})

    def written(self) -> bytes:
        self._add_values()
        self._add_sources()
        self._book.close()
        return self._file.getvalue()

    def _add_values(self) -> None:
        """Each cell's quote, or the reason that it is empty, is its note."""
        table, inputs = self._table, _input_names(self._table)
        headings = [*_headings(table, inputs), "row status"]
        sheet = self._sheet("Table", headings, [min(max(len(each) + 4, 18), 40) for each in headings])
        for line, row in enumerate(table.rows, 1):
            for place, value in enumerate(map(row.input.get, inputs)):
                is_number = isinstance(value, str) and len(value) < 16 and _PLAIN_NUMBER.fullmatch(value)
                self._put(sheet, line, place, float(value) if is_number and value else value)
            for place, (column, schema) in enumerate(table.columns.items(), len(inputs)):
                self._put(sheet, line, place, _typed(row.cells[column].value, schema))
                sheet.write_comment(line, place, _note(row.cells[column]), {"width": 420, "height": 160})
            self._put(sheet, line, len(headings) - 1, row.status)
        sheet.autofilter(0, 0, len(table.rows), len(headings) - 1)

    def _add_sources(self) -> None:
        """A line for each quote, and one for each empty cell."""
        sheet, line = self._sheet("Sources", [*_SOURCES, "Note"], [*_SOURCES.values(), 50]), 0
        for line, values in enumerate(self._source_lines(), 1):
            for place, value in enumerate(values):
                self._put(sheet, line, place, value, self._wrapped)
            if line <= _MOST_LINKS and _LINK.fullmatch(url := values[-2] or ""):
                sheet.write_url(line, len(values) - 2, url)
        sheet.autofilter(0, 0, line, len(_SOURCES))

    def _source_lines(self) -> Iterator[list[Any]]:
        for number, row in enumerate(self._table.rows, 1):
            subject = shorten(", ".join(filter(None, map(as_text, row.input.values()))), 200)
            for column, schema in self._table.columns.items():
                cell = row.cells[column]
                quoted: list[list[Any]] = [[each.quote, _source(each), each.page, each.url] for each in cell.evidence]
                for grounds in quoted or [[None] * 4]:
                    yield [number, subject, column, _typed(cell.value, schema), *grounds, _remark(cell)]

    def _sheet(self, name: str, headings: list[str], widths: list[int]) -> Any:
        sheet = self._book.add_worksheet(name)
        sheet.freeze_panes(1, 0)
        for place, (heading, width) in enumerate(zip(headings, widths, strict=True)):
            sheet.set_column(place, place, width)
            self._put(sheet, 0, place, heading, self._heading)
        return sheet

    def _put(self, sheet: Any, line: int, place: int, value: Any, look: Any = None) -> None:
        """Never through `write`, which guesses formulas and links from text."""
        if isinstance(value, bool):
            sheet.write_boolean(line, place, value, look)
        elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):  # Excel keeps 15 digits
            sheet.write_number(line, place, value, look)
        elif isinstance(value, date):
            sheet.write_datetime(line, place, value, self._date)
        elif text := _shown(value)[:_CELL_CHARS]:
            # XlsxWriter would copy a text that ends so into the file as XML.
            sheet.write_string(line, place, f"{text} " if text.endswith("</r>") else text, look)


def _typed(value: Any, schema: Schema) -> Any:
    if isinstance(value, str) and schema.get("format") == "date":
        with suppress(ValueError):
            if (day := date.fromisoformat(value)) >= _FIRST_EXCEL_DATE:
                return day
    return value


def _shown(value: Any) -> str:
    return "; ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def _source(evidence: CellEvidence) -> str:
    name = name_of(evidence.url) if is_document(evidence.url) else evidence.title
    return f"{name}, {evidence.file}" if evidence.file else name


def _note(cell: FoundCell) -> str:
    quotes = (
        f"“{shorten(each.quote, NOTE_CHARS)}”\n{_source(each)}" + (f", p. {each.page}" if each.page else "")
        for each in cell.evidence
    )
    return "\n\n".join(filter(None, [*quotes, _remark(cell)]))[:_CELL_CHARS]
