"""A grid with merged cells as a table in which every row can be read alone, under one row of headers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.documents.content import paragraph, table
from app.domain.errors import TooLarge

MAX_CELLS = 30_000_000

_DEEPEST_HEADER = 4
_LONGEST_COPY = 200  # of a merged cell's text, in the other places that it covers
_FIGURE = re.compile(r"[^\w]{0,4}(?:[A-Z]{1,3}\$? ?)?\d[\d\s.,'’:/-]*(?:[eE][+-]?\d+)?[^\w]{0,4}")
_PERIOD = re.compile(r"(?:FY ?)?(?:19|20)\d\d(?:[-/–]\d\d(?:\d\d)?)?|[QH]\d(?: \d{4})?")


class Cell(NamedTuple):
    text: str
    rows: int = 1
    columns: int = 1


class Merge(NamedTuple):
    """The rows and columns that one cell covers. Its text is in the first of each."""

    rows: range
    columns: range


@dataclass
class Grid:
    rows: list[list[str]]
    merges: list[Merge]

    def text_of(self, merge: Merge) -> str:
        return self.rows[merge.rows.start][merge.columns.start]


def check_dimensions(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise TooLarge(f"a table spans {rows:,} rows by {columns:,} columns, over the limit of {MAX_CELLS:,} cells")


def is_figure(cell: str) -> bool:
    """A year or a quarter is none, since it heads a column as often as a word does."""
    return len(cell) < 40 and bool(_FIGURE.fullmatch(cell)) and not _PERIOD.fullmatch(cell)


def heads_figures(row: list[str], below: Iterable[list[str]]) -> bool:
    """Whether the row has only words, and some of them stand over figures."""
    pairs = (pair for under in below for pair in zip(row, under, strict=False))
    return not any(map(is_figure, row)) and any(label and is_figure(cell) for label, cell in pairs)


def placed(rows: Sequence[Iterable[Cell]]) -> Grid:
    """Each cell goes to the next place that no cell from above covers, as in HTML."""
    grid = Grid([], [])
    covered_until: dict[int, int] = {}
    for number, cells in enumerate(rows):
        row: list[str] = []
        for cell in cells:
            while covered_until.get(len(row), 0) > number:
                row.append("")
            if cell.rows > 1 or cell.columns > 1:
                down = range(number, min(number + cell.rows, len(rows)))
                grid.merges.append(Merge(down, range(len(row), len(row) + cell.columns)))
                covered_until |= dict.fromkeys(grid.merges[-1].columns, down.stop)
            row += [cell.text, *[""] * (cell.columns - 1)]
            check_dimensions(len(rows), len(row))
        grid.rows.append(row)
    return grid


def table_lines(grid: Grid, header_rows: int = 0) -> list[str]:
    """`header_rows` is how many the document declares. Titles that are merged across the top go above the table."""
    width = max(map(len, grid.rows), default=0)
    check_dimensions(len(grid.rows), width)
    for row in grid.rows:
        row += [""] * (width - len(row))
    grid.merges = [merge for merge in grid.merges if grid.text_of(merge).strip()]
    top = _title_rows(grid, width)
    if top == len(grid.rows):
        return _lines_of(grid.rows)
    body = _body_start(grid, top, header_rows)
    own = [any(map(str.strip, (row[column] for row in grid.rows[top:]))) for column in range(width)]
    header = _header(grid, range(top, body))
    _fill_body(grid, body, header)
    rows = [header, *grid.rows[body:]]
    if not all(own):
        rows = [[cell for cell, is_used in zip(row, own, strict=True) if is_used] for row in rows]
    return [*_lines_of(grid.rows[:top]), *table(rows)]


def _lines_of(rows: list[list[str]]) -> list[str]:
    return [line for row in rows if (line := paragraph(" ".join(row)))]


def _title_rows(grid: Grid, width: int) -> int:
    across = {merge.rows.start for merge in grid.merges if len(merge.columns) == width > 1}
    is_title = (number in across or not "".join(row).strip() for number, row in enumerate(grid.rows))
    return next((number for number, title in enumerate(is_title) if not title), len(grid.rows))


def _body_start(grid: Grid, top: int, declared: int) -> int:
    """The header goes on for as long as a cell of it stands over several headings."""
    is_declared = top < declared <= top + _DEEPEST_HEADER and declared < len(grid.rows)
    body = declared if is_declared else top + 1
    while body < min(top + _DEEPEST_HEADER, len(grid.rows) - 1):
        row, merges = grid.rows[body], [merge for merge in grid.merges if top <= merge.rows.start < body]
        groups = (row[merge.columns.start : merge.columns.stop] for merge in merges if merge.rows.stop == body)
        has_no_label = not row[0] or any(merge.rows.stop > body for merge in merges)
        is_header = has_no_label or (
            not is_declared and heads_figures(row, grid.rows[body + 1 : body + _DEEPEST_HEADER])
        )
        if not (is_header and any(sum(map(bool, group)) > 1 for group in groups)):
            break
        body += 1
    return body


def _header(grid: Grid, rows: range) -> list[str]:
    """Each column's headings from the top down, such as "2026 Profit"."""
    levels = {number: list(grid.rows[number]) for number in rows}
    for merge in grid.merges:
        if merge.rows.start in rows:
            for column in merge.columns[1:]:
                levels[merge.rows.start][column] = grid.text_of(merge)[:_LONGEST_COPY]
    return [" ".join(filter(None, column)) for column in zip(*levels.values(), strict=True)]


def _fill_body(grid: Grid, body: int, header: list[str]) -> None:
    """A merged cell holds in each of its rows, and under each of its headers unless it is the row's label."""
    for merge in grid.merges:
        first = merge.columns.start
        others = [column for column in merge.columns[1:] if first and header[column] != header[column - 1]]
        text = grid.text_of(merge)[:_LONGEST_COPY]
        for row in grid.rows[max(merge.rows.start, body) : merge.rows.stop]:
            for column in (first, *others):
                row[column] = row[column] or text
