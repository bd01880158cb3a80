"""Excel workbooks, a row at a time. No library gives formats, merges, notes and unsaved formulas at this speed."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, iterparse

from app.documents.content import Content
from app.documents.readers.drawings import Drawings, is_large
from app.documents.readers.office import Package, is_on, related, value_of, without_namespaces
from app.documents.readers.runs import Look, Omissions, TextRun, is_plain, shown
from app.documents.readers.sheets.number_formats import (
    EPOCH_1900,
    EPOCH_1904,
    PLAIN,
    NumberFormat,
    built_in_code,
    number_format,
)
from app.documents.readers.sheets.sheet import Sheet, column_name, workbook
from app.documents.readers.tables import Merge
from app.documents.readers.word.manuscript import UNREAD_OBJECT, UNREAD_PICTURE, lines_of

MAX_XML_MB = 1_500

_NAMESPACES = (
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
    "http://purl.oclc.org/ooxml/spreadsheetml/main",
)
_TRUE = ("1", "true")
_LAST_COLUMN = 16_384
_PLACE = re.compile(r"([A-Za-z]{1,3})\$?(\d+)")
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_THREAD_NOTICE = re.compile(r"\[Threaded comment\].{0,500}?Comment:", re.DOTALL)
_CELLS_LOOK = Look()  # of a run that has no format of its own


class _Style(NamedTuple):
    number: NumberFormat = PLAIN
    look: Look = _CELLS_LOOK
    is_plain: bool = True
    is_bold: bool = False


_NO_STYLE = _Style()


def read(data: bytes) -> Content:
    return workbook(*sheets(data))


def sheets(data: bytes) -> tuple[Iterable[Sheet], Omissions]:
    reader = _XlsxReader(Package(data, MAX_XML_MB))
    return reader.sheets(), reader.omissions


class _XlsxReader:
    def __init__(self, package: Package) -> None:
        self.omissions = Omissions()
        self._package = package
        main = package.main_part("xl/workbook.xml")
        self._book, self._relations = package.xml(main), package.relations(main)
        self._styles = dict(self._read_styles(package.xml(related(self._relations, "styles"))))
        strings = self._stream(related(self._relations, "sharedStrings"), "si")
        self._strings = [self._string(each) for each in strings]
        # Programs that write a workbook without calculating it save each formula's value as 0, and ask for this.
        self._is_uncalculated = any(each.get("fullCalcOnLoad") in _TRUE for each in self._book.iter("calcPr"))

    def sheets(self) -> Iterator[Sheet]:
        if self._book.tag != "workbook":
            raise ValueError("it has no workbook")
        for each in self._book.iter("sheet"):
            sheet = Sheet(each.get("name", ""), is_hidden=each.get("state", "visible") != "visible")
            relation = self._relations.get(each.get("r:id", ""))
            if relation and relation.kind == "worksheet" and not sheet.is_hidden:
                self._fill(sheet, relation.path)
                self._annotate(sheet, relation.path)
            yield sheet

    def _read_styles(self, stylesheet: Element) -> Iterator[tuple[str | None, _Style]]:
        is_1904 = any(each.get("date1904") in _TRUE for each in self._book.iter("workbookPr"))
        codes = {each.get("numFmtId"): each.get("formatCode", "") for each in stylesheet.iterfind("numFmts/numFmt")}
        fonts = {str(number): font for number, font in enumerate(stylesheet.iterfind("fonts/font"))}
        for number, style in enumerate(stylesheet.iterfind("cellXfs/xf")):
            code = codes.get(style.get("numFmtId")) or built_in_code(int(style.get("numFmtId", 0)))
            font = fonts.get(style.get("fontId", "0"), Element("font"))
            shown_as = number_format(code, EPOCH_1904 if is_1904 else EPOCH_1900)
            yield str(number), _Style(shown_as, _look(font), is_plain(_look(font)), is_on(font.find("b")))

    def _stream(self, path: str, *tags: str) -> Iterator[Element]:
        if not path:
            return
        wanted = {f"{{{namespace}}}{tag}" for namespace in _NAMESPACES for tag in tags}
        for _, element in iterparse(self._package.open(path)):
            if element.tag in wanted:
                yield element
                element.clear()

    def _string(self, element: Element) -> str | list[TextRun]:
        """Runs, where its parts have their own formats."""
        if len(element) == 1 and element[0].tag.endswith("}t"):
            return _unescaped(element[0].text)
        runs = without_namespaces(element).findall("r") or [element]
        return [TextRun(_unescaped(run.findtext("t"), strip=False), _look(run.find("rPr"))) for run in runs]

    def _fill(self, sheet: Sheet, path: str) -> None:
        number = -1
        for element in self._stream(path, "row", "col", "mergeCell", "autoFilter"):
            tag = element.tag.rpartition("}")[2]
            # What is only folded into a group or filtered is still part of the table.
            is_hidden = element.get("hidden") in _TRUE and element.get("outlineLevel", "0") == "0"
            if tag == "row":
                number = int(element.get("r", number + 2)) - 1
                sheet.add_row(number, self._row(element, number, sheet))
                sheet.hidden_rows.update([number] if is_hidden else [])
            elif tag == "col" and is_hidden:
                sheet.hidden_columns.update(range(int(element.get("min", 1)) - 1, _LAST_COLUMN)[: _span(element)])
            elif tag == "mergeCell":
                sheet.merges.append(_area(element.get("ref", "")))
            elif tag == "autoFilter":
                _show_filtered(sheet, element)

    def _row(self, row: Element, number: int, sheet: Sheet) -> list[str]:
        cells: list[str] = []
        column = -1
        for cell in row:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            if not len(cell):
                continue
            style = self._styles.get(cell.get("s", "0"), _NO_STYLE)
            if style.is_bold and not cells:
                sheet.bold_rows.add(number)
            if cell[0].tag.endswith("}f") and self._is_unsaved(cell):
                sheet.unsaved.append(f"{column_name(column)}{number + 1}")
                text = f"={cell[0].text or '…'}"
            else:
                text = self._value(cell, style)
            if column != len(cells):
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
            else:
                cells.append(text)
        return cells

    def _is_unsaved(self, cell: Element) -> bool:
        value = cell[1].text if len(cell) > 1 else None
        if value is None:
            return cell.get("t") != "str" or len(cell) == 1
        return value == "0" and self._is_uncalculated

    def _value(self, cell: Element, style: _Style) -> str:
        kind = cell.get("t")
        written = (cell[1] if len(cell) > 1 and cell[0].tag.endswith("}f") else cell[0]).text or ""
        value: str | list[TextRun]
        if kind == "s" and written:
            value = self._strings[int(written)]
        elif kind in (None, "n") and written.strip():
            value = style.number.show(float(written))
        elif kind == "inlineStr":
            value = self._string(cell[-1])
        elif kind == "b":
            value = "TRUE" if written in _TRUE else "FALSE"
        else:
            value = written.removesuffix("T00:00:00") if kind == "d" else _unescaped(written)
        if isinstance(value, str):
            return value if style.is_plain else shown([TextRun(value, style.look)], self.omissions)
        runs = (TextRun(text, style.look) if look is _CELLS_LOOK else TextRun(text, look) for text, look in value)
        return shown(runs, self.omissions).strip()

    def _annotate(self, sheet: Sheet, path: str) -> None:
        for kind, part in self._package.relations(path).values():
            if kind == "comments":
                for note in self._package.xml(part).iter("comment"):
                    place, text = _area(note.get("ref", "")), "".join(each.text or "" for each in note.iter("t"))
                    sheet.add_note(place.rows.start, place.columns.start, _THREAD_NOTICE.sub("", _unescaped(text)))
            elif kind == "drawing":
                sheet.remarks += self._drawn(part)
            elif kind in ("oleObject", "package"):
                self.omissions.add(UNREAD_OBJECT)
            elif kind == "table":
                for autofilter in self._package.xml(part).iterfind("autoFilter"):
                    _show_filtered(sheet, autofilter)

    def _drawn(self, path: str) -> list[str]:
        """Text boxes and diagrams. A chart only shows the cells again."""
        drawings, drawn = (
            Drawings(self._package, self._package.relations(path), self.omissions),
            self._package.xml(path),
        )
        if any(is_large(picture.find("spPr/xfrm/ext")) for picture in drawn.iter("pic")):
            self.omissions.add(UNREAD_PICTURE)
        boxes = [drawings.paragraphs(box) for box in drawn.iter("txBody")]
        diagrams = [drawings.graphic(data) for data in drawn.iterfind(".//graphicData[relIds]")]
        return [line for blocks in (*boxes, *diagrams) for line in lines_of(blocks)]


def _look(font: Element | None) -> Look:
    if font is None:
        return _CELLS_LOOK
    name = value_of(font, "name") or value_of(font, "rFont")
    rise = {"superscript": 1, "subscript": -1}.get(value_of(font, "vertAlign"), 0)
    return Look(rise, is_on(font.find("strike")), font=name)


def _show_filtered(sheet: Sheet, autofilter: Element) -> None:
    if len(autofilter):
        first = _area(autofilter.get("ref", "")).rows.start
        sheet.hidden_rows = {number for number in sheet.hidden_rows if number < first}


def _unescaped(text: str | None, *, strip: bool = True) -> str:
    text = _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text) if text and "_x" in text else text or ""
    return text.strip() if strip else text


def _span(columns: Element) -> int:
    return int(columns.get("max", 1)) - int(columns.get("min", 1)) + 1


def _area(reference: str) -> Merge:
    places = _PLACE.findall(reference)
    (left, top), (right, bottom) = places[0], places[-1]
    return Merge(range(int(top) - 1, int(bottom)), range(_column(left), _column(right) + 1))


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    if not (letters.isascii() and letters.isalpha() and len(letters) < 4):
        raise ValueError(f"{letters} is no column")
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper()))) - 1
