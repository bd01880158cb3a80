"""A workbook's sheets, less what is hidden, and the tables that their cells make."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import groupby, pairwise, zip_longest

from app.documents.content import MAX_TEXT_CHARS, Content, heading, joined, listed, one_line, paragraph
from app.documents.readers.runs import Omissions
from app.documents.readers.tables import MAX_CELLS, Grid, Merge, check_dimensions, heads_figures, is_figure, table_lines
from app.domain.errors import TooLarge

_NO_VALUE = re.compile(r"[-–—?x.]+|n\.?/?a\.?|tb[acd]|none|nil|null|pending|unknown|#\S+|=.*", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass
class Sheet:
    """Rows and columns count from 0."""

    name: str = ""
    is_hidden: bool = False
    rows: dict[int, list[str]] = field(default_factory=dict)
    merges: list[Merge] = field(default_factory=list)
    bold_rows: set[int] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    unsaved: list[str] = field(default_factory=list)  # the cells whose formulas have no value
    remarks: list[str] = field(default_factory=list)  # text that floats over the cells
    _cells: int = 0
    _characters: int = 0

    def add_row(self, number: int, cells: list[str]) -> None:
        # Cells share their strings, so a small file can spell out a huge text.
        self._cells += len(cells)
        self._characters += (characters := sum(map(len, cells)))
        if self._cells > MAX_CELLS or self._characters > MAX_TEXT_CHARS:
            raise TooLarge(f"a sheet holds more than the limit of {MAX_CELLS:,} cells or {MAX_TEXT_CHARS:,} characters")
        if characters:
            self.rows[number] = cells

    def add_note(self, row: int, column: int, note: str) -> None:
        cells = self.rows.pop(row, [])
        cells += [""] * (column + 1 - len(cells))
        cells[column] = noted(cells[column], note)
        self.add_row(row, cells)


def workbook(sheets: Iterable[Sheet], omissions: Omissions) -> Content:
    texts: list[str] = []
    for sheet in sheets:
        if sheet.is_hidden:
            omissions.add(f"the hidden sheet “{sheet.name}” was left out")
            continue
        leave_out_hidden(sheet, omissions)
        if sheet.unsaved:
            omissions.add(
                f"formulas in sheet “{sheet.name}” have no saved value ({listed(sheet.unsaved)}); "
                "open the file in a spreadsheet program and save it"
            )
        if lines := [*sheet_lines(sheet.rows, sheet.merges, sheet.bold_rows), *sheet.remarks]:
            texts.append(joined([heading(1, sheet.name), *lines]))
        if sum(map(len, texts)) > MAX_TEXT_CHARS:
            break  # and it is refused
    return Content("", "\n\n".join(texts), warnings=omissions.warnings())


def noted(cell: str, note: str) -> str:
    """The note goes in the cell itself, so that its figure is never quoted without it."""
    return f"{cell} [Note: {one_line(note)}]".strip()


def without_note(cell: str) -> str:
    return cell.partition("[Note: ")[0].strip() if cell.endswith("]") else cell


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def leave_out_hidden(sheet: Sheet, omissions: Omissions) -> None:
    rows = sorted(number for number in sheet.hidden_rows if sheet.rows.pop(number, None))
    columns: set[int] = set()
    for cells in sheet.rows.values() if sheet.hidden_columns else ():
        for column in (column for column, cell in enumerate(cells) if cell and column in sheet.hidden_columns):
            columns.add(column)
            cells[column] = ""
    if rows:
        runs = ([row + 1 for _, row in run] for _, run in groupby(enumerate(rows), lambda each: each[1] - each[0]))
        names = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
        omissions.add(f"hidden rows of sheet “{sheet.name}” were left out: {listed(names)}")
    if columns:
        names = list(map(column_name, sorted(columns)))
        omissions.add(f"hidden columns of sheet “{sheet.name}” were left out: {listed(names)}")


def sheet_lines(
    rows: dict[int, list[str]], merges: Sequence[Merge] = (), bold_rows: Set[int] = frozenset()
) -> list[str]:
    """`rows` are by number, and their cells are stripped. Empty rows and columns are dropped."""
    return list(_Layout(rows, merges, bold_rows).lines())


class _Layout:
    def __init__(self, rows: dict[int, list[str]], merges: Sequence[Merge], bold_rows: Set[int]) -> None:
        self._rows = rows
        self._bold_rows = bold_rows
        self._merges: defaultdict[int, list[Merge]] = defaultdict(list)
        for merge in merges:
            self._merges[merge.rows.start].append(merge)

    def lines(self) -> Iterator[str]:
        """A lone cell is a title or a note, unless the table above it goes on below it."""
        numbers = sorted(number for number, row in self._rows.items() if any(row))
        table: list[int] = []
        lone: list[int] = []
        for place, number in enumerate(numbers):
            below = numbers[place + 1 : place + 3]
            if self._is_lone(number, below, has_table=bool(table)):
                lone.append(number)
                continue
            if not table or ((lone or number > table[-1] + 1) and self._opens_table(number, below, table)):
                yield from self._close(table, lone, number)
                table, lone = [], []
            table += [*lone, number]
            lone = []
        yield from self._close(table, lone, None)

    def _is_lone(self, number: int, below: list[int], *, has_table: bool) -> bool:
        row = self._rows[number]
        filled = len(row) - row.count("")
        if filled == 2 and not has_table:
            return next(filter(None, row)).endswith((":", "："))
        if filled == 1 and number in self._merges and below[:1] == [number + 1]:
            first = _filled(self._rows[number + 1])[0]
            return not any(merge.columns.start > first for merge in self._merges[number])  # a heading of some columns
        return filled == 1

    def _opens_table(self, number: int, below: list[int], table: list[int]) -> bool:
        """An empty row may only space out one table, so the row below it must look like a header."""
        row, header = self._rows[number], self._rows[table[0]]
        columns = _filled(row)
        if not below or _has_values(row):
            return False
        above = [self._rows[each] for each in (*table[:3], table[-1])]
        if not all(any(_cell(each, column) for each in above) for column in columns):
            return True
        if row[columns[0]] == next(filter(None, header)) or (
            number in self._bold_rows and table[-1] not in self._bold_rows
        ):
            return True
        return heads_figures(row, (self._rows[each] for each in below))

    def _close(self, table: list[int], lone: list[int], next_header: int | None) -> Iterator[str]:
        joined_on = next(
            (count for count, number in enumerate(lone) if not table or number != table[-1] + count + 1), len(lone)
        )
        if joined_on and lone[joined_on - 1] + 1 == next_header:
            joined_on = 0
        if table:
            for columns in self._side_by_side([*table, *lone[:joined_on]]):
                yield from self._table([*table, *lone[:joined_on]], columns)
        yield from (paragraph(" ".join(self._rows[number])) for number in lone[joined_on:])

    def _side_by_side(self, numbers: list[int]) -> list[list[int]]:
        """The columns of each table. An empty column parts two only where the second has its own labels and length."""
        rows = [self._rows[number] for number in numbers]
        check_dimensions(len(rows), max(map(len, rows)))
        used = [column for column, cells in enumerate(zip_longest(*rows)) if any(cells)]
        tables = [used[:1]]
        for left, right, after in zip(used, used[1:], [*used[2:], 0], strict=False):
            if (
                right > left + 1
                and len(tables[-1]) > 1
                and after == right + 1
                and _stands_apart(rows, tables[-1][0], right)
            ):
                tables.append([])
            tables[-1].append(right)
        return tables

    def _table(self, numbers: list[int], columns: list[int]) -> list[str]:
        rows = [self._rows[number] for number in numbers]
        if columns[-1] >= len(columns) or any(len(row) != len(columns) for row in rows):
            rows = [[_cell(row, column) for column in columns] for row in rows]
        merges = [
            Merge(_places(numbers, merge.rows), _places(columns, merge.columns))
            for number in numbers
            for merge in self._merges.get(number, ())
            if merge.columns.start in columns
        ]
        if not any(merge.rows.start == 0 for merge in merges) and _has_second_header(rows):
            return table_lines(Grid(rows, merges + _implied_merges(rows[0])), header_rows=2)
        return table_lines(Grid(rows, merges))


def _places(kept: list[int], span: range) -> range:
    return range(bisect_left(kept, span.start), bisect_left(kept, span.stop))


def _has_second_header(rows: list[list[str]]) -> bool:
    """Saved without merges, as in CSV, it shows by its words: they stand over figures, or they repeat."""
    if len(rows) < 3 or _has_values(rows[0]) or _has_values(rows[1]):
        return False
    upper, lower, first = rows[:3]
    over_figures = [is_figure(first[column]) for column in _filled(lower)]
    if not lower[0] and all(over_figures):  # their units
        return True
    return "" in upper[1:] and "" not in lower[1:] and (any(over_figures) or len(set(lower)) < len(lower) - 1)


def _implied_merges(upper: list[str]) -> list[Merge]:
    spans = pairwise([*_filled(upper), len(upper)])
    return [Merge(range(1), range(start, stop)) for start, stop in spans if stop > start + 1]


def _stands_apart(rows: list[list[str]], left: int, right: int) -> bool:
    labels = [_cell(row, right) for row in rows[1:]]
    if not labels or not labels[0] or any(map(is_figure, labels)):
        return False
    heights = [[bool(_cell(row, column)) for row in rows] for column in (left, right)]
    is_solid = all(height == sorted(height, reverse=True) for height in heights)
    has_figures = is_figure(_cell(rows[1], right + 1))
    return _cell(rows[0], left) == _cell(rows[0], right) or (is_solid and has_figures and heights[0] != heights[1])


def _has_values(row: list[str]) -> bool:
    """Years head columns where they come in a series. One alone is as likely an amount."""
    years = [int(cell) for cell in row if _YEAR.fullmatch(cell)]
    if len(years) == 1 or any(abs(second - first) > 10 for first, second in pairwise(years)):
        return True
    return any(is_figure(cell) or _NO_VALUE.fullmatch(cell) for cell in row if cell)


def _filled(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if cell]


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""
