"""Workbooks of Excel 97-2003."""

import io
from itertools import pairwise
from typing import Any

import xlrd  # type: ignore[import-untyped]

from app.documents.content import Content
from app.documents.files import ENCRYPTED
from app.documents.readers.runs import Look, Omissions, Run, is_plain, shown
from app.documents.readers.sheets.number_formats import EPOCH_1900, EPOCH_1904, built_in_code, number_format
from app.documents.readers.sheets.sheet import Sheet, workbook
from app.documents.readers.tables import Merge
from app.domain.errors import UnreadableFile


def read(data: bytes) -> Content:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise UnreadableFile(ENCRYPTED) from error
        raise
    reader = _Reader(book)
    return workbook(map(reader.sheet, book.sheets()), reader.omissions)


class _Reader:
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

    def sheet(self, source: Any) -> Sheet:
        sheet = Sheet(source.name, is_hidden=bool(source.visibility))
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
            (Run(text[start:end], self._looks[font]) for (start, font), (end, _) in spans), self.omissions
        ).strip()
