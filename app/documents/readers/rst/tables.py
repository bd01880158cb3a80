"""The two kinds of table that reStructuredText draws with characters. Each gives its grid and its rows of header."""

import re
import unicodedata
from itertools import pairwise

from app.documents.readers.tables import Grid, Merge, check_dimensions

GRID_BORDER = re.compile(r"\+(?:-++\+)++")
SIMPLE_BORDER = re.compile(r"=++(?: ++=++)++")

_RULE = re.compile(r"\+[-=]|[-=]\+")
_SPANS = re.compile(r"-++(?: ++-++)*+")
_SECOND_HALF = "\x00"  # of a character that is two columns wide


def drawn_grid(lines: list[str]) -> tuple[Grid, int] | None:
    """None if its lines do not meet."""
    lines = list(map(_by_column, lines))
    if len(lines) < 3 or any(len(line) != len(lines[0]) for line in lines):
        return None
    lefts = sorted({corner.start() for line in lines if _is_rule(line) for corner in re.finditer(r"\+", line)})
    tops = [number for number, line in enumerate(lines) if any(_RULE.search(line, max(x - 1, 0), x + 2) for x in lefts)]
    check_dimensions(len(tops), len(lefts))
    grid = Grid([[""] * (len(lefts) - 1) for _ in tops[1:]], [])
    covered: set[tuple[int, int]] = set()
    for row, cells in enumerate(grid.rows):
        for column in (column for column in range(len(cells)) if (row, column) not in covered):
            right = column + 1
            while right < len(cells) and lines[tops[row] + 1][lefts[right]] not in "|+":
                right += 1
            bottom = row + 1
            while bottom < len(grid.rows) and not _RULE.match(lines[tops[bottom]], lefts[column]):
                bottom += 1
            cells[column] = _text(lines[tops[row] + 1 : tops[bottom]], lefts[column] + 1, lefts[right])
            if (bottom, right) != (row + 1, column + 1):
                grid.merges.append(Merge(range(row, bottom), range(column, right)))
                covered |= {(y, x) for y in range(row, bottom) for x in range(column, right)}
    return grid, next((row for row, top in enumerate(tops) if lines[top].startswith("+=")), 0)


def simple_table_end(lines: list[str], at: int) -> int:
    """The line after the border that closes it: the third, or a second with nothing directly below."""
    borders = 0
    for below in range(at + 1, len(lines)):
        borders += bool(is_border := SIMPLE_BORDER.fullmatch(lines[below]))
        if is_border and (borders == 2 or not any(lines[below + 1 : below + 2])):
            return below + 1
    return at + 1


def simple_grid(lines: list[str]) -> tuple[Grid, int] | None:
    starts = [column.start() for column in re.finditer("=+", lines[0])]
    check_dimensions(len(lines), len(starts))
    rows: list[list[str]] = []
    spans: dict[int, list[int]] = {}  # by row, the columns in which a cell starts
    header_rows, is_closed = 0, True
    for line in map(_by_column, lines[1:-1]):
        if SIMPLE_BORDER.fullmatch(line):
            header_rows, is_closed = len(rows), True
        elif _SPANS.fullmatch(line) and len(line) > starts[-1]:
            spans[len(rows) - 1] = [column for column, x in enumerate(starts) if f" {line}"[x : x + 2] == " -"]
            is_closed = True
        elif line[: starts[1]].strip() or (is_closed and line):
            rows.append([line])
            is_closed = False
        elif rows:
            rows[-1].append(line)
    grid = Grid([[""] * len(starts) for _ in rows], [])
    for number, row in enumerate(rows):
        for first, stop in pairwise([*spans.get(number, range(len(starts))), len(starts)]):
            grid.rows[number][first] = _text(row, starts[first], starts[stop] if stop < len(starts) else None)
            grid.merges += [Merge(range(number, number + 1), range(first, stop))] if stop > first + 1 else []
    return (grid, header_rows) if rows else None


def _is_rule(line: str) -> bool:
    return not line.strip("+-=")


def _by_column(line: str) -> str:
    if line.isascii():
        return line
    return "".join(each + _SECOND_HALF * (unicodedata.east_asian_width(each) in "WF") for each in line)


def _text(lines: list[str], left: int, right: int | None) -> str:
    return "\n".join(line[left:right].replace(_SECOND_HALF, "").rstrip() for line in lines).strip("\n")
