"""A table's rows, from a CSV file or a workbook: a header that names each entry of `input`, and the rows below it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from math import isclose
from statistics import median_low

from pydantic import ValidationError

from app.documents.apart import is_slight, read_apart
from app.documents.content import listed, one_line
from app.documents.files import MAX_FILE_BYTES, check_size, reader_of
from app.documents.readers.runs import Omissions
from app.documents.readers.sheets.sheet import Sheet, column_name, leave_out_hidden, without_note
from app.domain.errors import InvalidInput, UnreadableFile
from app.domain.notice import Notice
from app.domain.table import MAX_ROWS, GivenRow

_DOCUMENTS = ("documents", "document")
_BETWEEN_DOCUMENTS = re.compile(r"[;|\n]")
_NUMBER = re.compile(r"[-+$€£(]*\d[\d.,:/ -]*[%)]?")
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?", re.IGNORECASE)
_MOST_LINES_ABOVE = 30
_COVER_LINES = 4

Lines = dict[int, list[str]]  # by number, from 0


@dataclass(frozen=True)
class RowFile:
    rows: list[GivenRow]
    warnings: list[Notice]  # of whatever was left out


async def read_row_file(name: str, data: bytes, sheet: str | None = None) -> RowFile:
    """Raises UnreadableFile, TooLarge or InvalidInput. With no `sheet`, it is the first that has rows."""
    check_size(name, len(data), MAX_FILE_BYTES)
    return await read_apart(name, len(data), partial(_read, name, data, sheet), in_thread=is_slight(name, len(data)))


def _read(name: str, data: bytes, wanted: str | None) -> RowFile:
    with reader_of(name, data) as reader:
        if not hasattr(reader, "sheets"):
            raise UnreadableFile("it is not a spreadsheet; save the rows as .csv or .xlsx")
        found, omissions = reader.sheets(data)
        sheet = _chosen([each for each in found if not each.is_hidden], wanted, omissions)
    try:
        rows = _rows(_lines(sheet, omissions), omissions)
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error.message}") from None
    return RowFile(rows, [Notice(code=each.code, message=f"{name}: {each.message}") for each in omissions.warnings()])


def _chosen(sheets: list[Sheet], wanted: str | None, omissions: Omissions) -> Sheet:
    filled = [each for each in sheets if len(each.rows) > 1]
    if not filled:
        raise UnreadableFile("it needs a header, and at least one row below it")
    if wanted:
        if named := [each for each in filled if each.name.casefold() == wanted.strip().casefold()]:
            return named[0]
        raise UnreadableFile(f"it has no sheet “{wanted[:80]}” with rows; its sheets are {_names(filled)}")
    chosen = next((each for each in filled if not _is_cover(each)), filled[0])
    if others := [each for each in filled if each is not chosen]:
        omissions.add(f"the rows are those of sheet “{chosen.name}”; `sheet` chooses {_names(others)} instead")
    return chosen


def _is_cover(sheet: Sheet) -> bool:
    return len(sheet.rows) <= _COVER_LINES and all(_width(cells) == 1 for cells in sheet.rows.values())


def _names(sheets: list[Sheet]) -> str:
    return listed([f"“{each.name}”" for each in sheets])


def _lines(sheet: Sheet, omissions: Omissions) -> Lines:
    """A cell that is merged downwards holds for each of its rows."""
    leave_out_hidden(sheet, omissions)
    if sheet.unsaved:
        cure = "open the file in a spreadsheet program and save it"
        raise InvalidInput(f"formulas have no saved value ({listed(sheet.unsaved)}); {cure}")
    lines = {number: list(map(without_note, cells)) for number, cells in sorted(sheet.rows.items())}
    for rows, columns in sheet.merges:
        if text := _cell(lines.get(rows.start, []), columns.start):
            for cells in filter(None, map(lines.get, rows[1 : MAX_ROWS + 1])):
                cells += [""] * (columns.start + 1 - len(cells))
                cells[columns.start] = text
    return {number: cells for number, cells in lines.items() if any(cells) and not cells[0].startswith("```")}


def _rows(lines: Lines, omissions: Omissions) -> list[GivenRow]:
    if len(lines) < 2:
        raise InvalidInput("it needs a header, and at least one row below it")
    top = _header_line(lines)
    header = lines[top]
    body = _without_footer({number: cells for number, cells in lines.items() if number > top}, header)
    if remarks := [str(number + 1) for number in lines if number != top and number not in body]:
        omissions.add(f"lines that look like a title, a total or a note were left out: {listed(remarks)}")
    body = {number: cells for number, cells in body.items() if cells != header}
    if not 1 <= len(body) <= MAX_ROWS:
        raise InvalidInput(f"it has {len(body):,} rows below its header, and a table takes 1 to {MAX_ROWS:,}")
    names = _column_names(top, header, list(body.values()))
    return [_row(number, names, cells) for number, cells in body.items()]


def _header_line(lines: Lines) -> int:
    """The first that is as wide as the rows, and does not stand apart as a title or a caption does."""
    numbers = list(lines)
    usual = median_low(map(_width, lines.values()))
    widest = max(map(_width, lines.values()))
    is_list = usual == 1 and not any(_width(lines[number]) == widest > 1 for number in numbers[:-1][:5])
    least = 1 if is_list else max(usual - 1, 2)
    candidates = numbers[:-1][:_MOST_LINES_ABOVE]
    fitting = [number for number in candidates if _width(lines[number]) >= least and not _is_remark(lines[number])]
    if not fitting:
        return numbers[0]
    first, following = fitting[0], fitting[1:2]
    is_apart = first + 1 not in lines and following and following[0] + 1 in lines
    is_caption = is_list or _width(lines[first]) < usual or _has_number(lines[first])
    return following[0] if is_apart and is_caption and not _has_number(lines[following[0]]) else first


def _without_footer(body: Lines, header: list[str]) -> Lines:
    """Less a last row of totals, and any lone cells that an empty line parts from a wider table."""
    numbers = list(body)
    if _width(header) > 1:
        end = len(numbers)
        while end and _width(body[numbers[end - 1]]) == 1:
            end -= 1
        gaps = (at for at in range(end or len(numbers), len(numbers)) if numbers[at] > numbers[at - 1] + 1)
        del numbers[next(gaps, len(numbers)) :]
    if len(numbers) > 1 and _is_total(body[numbers[-1]], [body[number] for number in numbers[:-1]]):
        numbers.pop()
    return {number: body[number] for number in numbers}


def _is_total(cells: list[str], above: list[list[str]]) -> bool:
    """A firm may be called Total, but its figures are then no sums."""
    label, *figures = (column for column, cell in enumerate(cells) if cell)
    sums = (sum(_amount(_cell(row, column)) for row in above) for column in figures)
    are_sums = all(
        _NUMBER.fullmatch(cells[column]) and isclose(_amount(cells[column]), total)
        for column, total in zip(figures, sums, strict=True)
    )
    return bool(_TOTAL.fullmatch(cells[label])) and are_sums and _width(above[-1]) + _width(above[0]) > 2


def _amount(cell: str) -> float:
    try:
        return float(re.sub(r"[^\d.-]", "", cell))
    except ValueError:
        return 0


def _column_names(top: int, header: list[str], body: list[list[str]]) -> dict[int, str]:
    """Empty columns are left out, and so is the unnamed index that pandas and R write."""
    names: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for column, (heading, *cells) in enumerate(zip_longest(header, *body, fillvalue="")):
        if not any(cells) or (column == 0 and not heading and all(map(str.isdecimal, cells))):
            continue
        if _NUMBER.fullmatch(heading) and all(map(_NUMBER.fullmatch, filter(None, cells))):
            raise InvalidInput(
                f"line {top + 1} should name the columns, but holds the value {heading}; add a header of words"
            )
        name = one_line(heading) or f"column {column_name(column)}"
        seen[name] += 1
        names[column] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _row(number: int, names: dict[int, str], cells: list[str]) -> GivenRow:
    given = {name: _cell(cells, column) for column, name in names.items()}
    named = ";".join(given.pop(name) for name in names.values() if name.casefold() in _DOCUMENTS)
    documents = list(filter(None, map(str.strip, _BETWEEN_DOCUMENTS.split(named))))
    try:
        return GivenRow(input=given if any(given.values()) else given | {"documents": named}, documents=documents)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"line {number + 1}: {fault['msg'].removeprefix('Value error, ')}") from None


def _is_remark(cells: list[str]) -> bool:
    """Such as `Exported: 2024-01-31`, in one cell or two."""
    first = next(filter(None, cells))
    return (
        first.startswith("# ") or (_width(cells) <= 2 and first.endswith(":")) or (_width(cells) == 1 and ": " in first)
    )


def _has_number(cells: list[str]) -> bool:
    return any(map(_NUMBER.fullmatch, cells))


def _width(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""
