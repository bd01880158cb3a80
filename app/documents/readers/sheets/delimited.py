"""CSV and TSV, whatever the separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from app.documents.content import MAX_TEXT_CHARS, Content, joined
from app.documents.readers.decoding import as_text
from app.documents.readers.runs import Omissions
from app.documents.readers.sheets.sheet import Sheet, sheet_lines

_SEPARATORS = "\t;|,"  # a tie goes to the first: commas also occur inside numbers and names
_DECLARED = re.compile(r'"?sep=([^\w"\n])"?\n')  # Excel's hint
_AS_TEXT = re.compile(r'="([^"]*)"')  # how a program keeps Excel from dropping a code's leading zeros
_SAMPLE_LINES = 200

csv.field_size_limit(MAX_TEXT_CHARS)


def read(data: bytes) -> Content:
    source = as_text(data)
    return replace(source, text=joined(sheet_lines(_sheet(source.text, _SEPARATORS).rows)))


def sheets(data: bytes) -> tuple[Iterable[Sheet], Omissions]:
    source, omissions = as_text(data), Omissions()
    for warning in source.warnings:
        omissions.add(warning.message)
    return [_sheet(source.text, "\t" if _is_list(source.text) else _SEPARATORS)], omissions


def _is_list(text: str) -> bool:
    """One column, with commas only as prose has them, as in `Nike, Inc.`: not in its header, or in few of its rows."""
    lines = text.strip().split("\n")
    if re.search(r"[\t;|]|,(?! )", text) or len(lines) < 2:
        return False
    has_comma = ["," in line for line in lines if line]
    return not has_comma[0] and (bool(lines[1]) or 2 * sum(has_comma) < len(has_comma))


def _sheet(text: str, separators: str) -> Sheet:
    declared = _DECLARED.match(text)
    lines = text[declared.end() if declared else 0 :].split("\n")
    widths = {each: _usual_width(lines[:_SAMPLE_LINES], each) for each in (declared[1] if declared else separators)}
    separator = max(widths, key=lambda each: widths[each][1])
    sheet, cell = Sheet(), _cell if '="' in text else str.strip
    for number, row in enumerate(_rows(lines, separator, widths[separator][0])):
        sheet.add_row(number, list(map(cell, row)))
    return sheet


def _cell(written: str) -> str:
    return found[1] if (found := _AS_TEXT.fullmatch(written)) else written.strip()


def _usual_width(lines: list[str], separator: str) -> tuple[int, int]:
    """And how many rows have it. `csv.Sniffer` gives up on a title above the header."""
    widths = Counter(len(row) for row in _rows(lines, separator, 0) if len(row) > 1)
    return widths.most_common(1)[0] if widths else (0, 0)


def _rows(lines: list[str], separator: str, width: int) -> Iterator[list[str]]:
    """A quotation mark that does not close its own cell is text, and so never swallows the rows below it."""
    at = 0
    while at < len(lines):
        row, end = (lines[at].split(separator), at + 1) if '"' not in lines[at] else _quoted_row(lines, at, separator)
        if end > at + 1 and width and all(len(_lone_row(line, separator)) == width for line in lines[at:end] if line):
            row, end = _lone_row(lines[at], separator), at + 1  # it was closed only by another stray one
        yield row
        at = end


def _quoted_row(lines: list[str], at: int, separator: str) -> tuple[list[str], int]:
    source = (f"{lines[number]}\n" for number in range(at, len(lines)))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    try:
        return next(reader), at + reader.line_num
    except csv.Error:
        return _lone_row(lines[at], separator), at + 1


def _lone_row(line: str, separator: str) -> list[str]:
    sign = re.escape(separator)
    cells = re.findall(rf'(?: *+"((?:[^"]++|"")*+)" *+|([^{sign}]*+)){sign}', line + separator)
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]
