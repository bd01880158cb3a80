"""Workbooks of Excel 97-2003."""

import io
from collections.abc import Iterable, Iterator
from itertools import pairwise
from struct import unpack_from
from typing import Any

import xlrd  # type: ignore[import-untyped]

from app.documents.content import Content
from app.documents.files import ENCRYPTED
from app.documents.readers.runs import Look, Omissions, TextRun, is_plain, shown
from app.documents.readers.sheets.number_formats import EPOCH_1900, EPOCH_1904, built_in_code, number_format
from app.documents.readers.sheets.sheet import Sheet, column_name, workbook
from app.documents.readers.tables import Merge
from app.domain.errors import UnreadableFile

_FORMULA, _START, _END = 0x0006, 0x0809, 0x000A  # kinds of record
_EMPTY_TEXT, _ZERO = b"\3\0\0\0\0\0\xff\xff", bytes(8)
_CALCULATE_ON_OPENING = 0b11


def read(data: bytes) -> Content:
    return workbook(*sheets(data))


def sheets(data: bytes) -> tuple[Iterable[Sheet], Omissions]:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise UnreadableFile(ENCRYPTED) from error
        raise
    reader = _XlsReader(book)
    return map(reader.sheet, book.sheets()), reader.omissions


class _XlsReader:
    def __init__(self, book: Any) -> None:
        self.omissions = Omissions()
        epoch = EPOCH_1904 if book.datemode else EPOCH_1900
        codes = (book.format_map[each.format_key].format_str or built_in_code(each.format_key) for each in book.xf_list)
        self._numbers = [number_format(code, epoch) for code in codes]
        self._fonts = [style.font_index for style in book.xf_list]
        self._bold = [bool(font.bold) for font in book.font_list]
        self._looks = [
            Look({1: 1, 2: -1}.get(font.escapement, 0), bool(font.struck_out), font=font.name)
            for font in book.font_list
        ]
        self._plain = list(map(is_plain, self._looks))
        self._unsaved = _unsaved_formulas(book)

    def sheet(self, source: Any) -> Sheet:
        sheet = Sheet(source.name, is_hidden=bool(source.visibility))
        for row, column in self._unsaved.get(source.number, ()):
            sheet.unsaved.append(f"{column_name(column)}{row + 1}")
            source.put_cell(row, column, xlrd.XL_CELL_TEXT, "=…", source.cell_xf_index(row, column))
        for number, cells in enumerate(() if sheet.is_hidden else source.get_rows()):
            changes = source.rich_text_runlist_map
            sheet.add_row(number, [self._text(cell, changes.get((number, x), [])) for x, cell in enumerate(cells)])
            first = next((cell for cell in cells if cell.value != ""), None)
            sheet.bold_rows.update([number] if first and self._bold[self._fonts[first.xf_index]] else [])
        sheet.merges = [
            Merge(range(top, bottom), range(left, right)) for top, bottom, left, right in source.merged_cells
        ]
        sheet.hidden_rows = {row for row, each in source.rowinfo_map.items() if each.hidden and not each.outline_level}
        sheet.hidden_columns = {x for x, each in source.colinfo_map.items() if each.hidden and not each.outline_level}
        for (row, column), note in source.cell_note_map.items():
            sheet.add_note(row, column, note.text)
        return sheet

    def _text(self, cell: Any, changes: list[tuple[int, int]]) -> str:
        """`changes` says where in the text each other font starts."""
        text: str
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            text = self._numbers[cell.xf_index].show(cell.value)
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            text = "TRUE" if cell.value else "FALSE"
        else:
            text = xlrd.error_text_from_code[cell.value] if cell.ctype == xlrd.XL_CELL_ERROR else cell.value
        if not text or (not changes and self._plain[self._fonts[cell.xf_index]]):
            return text.strip()
        spans = pairwise([(0, self._fonts[cell.xf_index]), *changes, (len(text), 0)])
        return shown(
            (TextRun(text[start:end], self._looks[font]) for (start, font), (end, _) in spans), self.omissions
        ).strip()


def _unsaved_formulas(book: Any) -> dict[int, list[tuple[int, int]]]:
    """By sheet. A program that calculates nothing saves every formula as empty, or as 0 and yet to be calculated."""
    unsaved: dict[int, list[tuple[int, int]]] = {}
    for sheet, start in enumerate(book._sh_abs_posn if book.biff_version >= 50 else ()):
        for row, column, value, flags in _formulas(book.mem, start):
            if value != _EMPTY_TEXT and not (value == _ZERO and flags & _CALCULATE_ON_OPENING):
                return {}
            unsaved.setdefault(sheet, []).append((row, column))
    return unsaved


def _formulas(stream: bytes, at: int) -> Iterator[tuple[int, int, bytes, int]]:
    """Of the sheet that starts there. xlrd does not tell a formula's cell from any other."""
    depth = 0  # a chart in the sheet has a start and an end of its own
    while at + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, at)
        if kind == _FORMULA:
            yield unpack_from("<HH2x8sH", stream, at + 4)
        if not (depth := depth + (kind == _START) - (kind == _END)):
            return
        at += 4 + size
