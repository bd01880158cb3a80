"""A table's lines as rows and columns."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, Self

from app.documents.readers.layout.page import PrintedLine, PrintedPiece, PrintedRule, rules_between
from app.documents.readers.layout.prose import UNFINISHED, is_full
from app.documents.readers.layout.words import has_amount, is_figure, is_year

_MOST_COLUMNS = 100


@dataclass
class _Band:
    """The room that a column's cells take, and the lines that have one."""

    left: float
    right: float
    lines: set[int] = field(default_factory=set)


class Columns:
    def __init__(self, header: Sequence[PrintedLine], body: Sequence[PrintedLine]) -> None:
        self.bands: list[_Band] = []
        # The fullest rows go first, so that a cell which spans columns is seen to, and does not make them one.
        for number, line in sorted(enumerate(body), key=lambda each: -len(each[1].cells)):
            if len(line.cells) > 1 or not self.under(line.left, line.right):
                self._add(line, number, widen=True)
        if header:
            self._add(max(reversed(header), key=lambda line: len(line.cells)), -1, widen=False)
        self._close_up(body[0].size)

    def under(self, left: float, right: float) -> range:
        first = bisect_right(self.bands, left, key=lambda band: band.right)
        return range(first, bisect_left(self.bands, right, key=lambda band: band.left))

    def place(self, cell: PrintedPiece) -> int:
        under = self.under(cell.left, cell.right)
        if len(under) == 1 or (under and not is_figure(cell.text)):
            return under[0]
        return self.nearest(cell)

    def nearest(self, cell: PrintedPiece) -> int:
        def distance(number: int) -> float:
            band = self.bands[number]
            return max(band.left, cell.left) - min(band.right, cell.right)

        return min(range(len(self.bands)), key=distance)

    def _add(self, line: PrintedLine, number: int, widen: bool) -> None:
        for cell in line.cells:
            under = self.under(cell.left, cell.right)
            if not under and len(self.bands) < _MOST_COLUMNS:
                self.bands.insert(under.start, _Band(cell.left, cell.right, {number}))
            elif len(under) == 1 or (under and not widen):
                band = self.bands[under[0] if widen else self.nearest(cell)]
                band.lines.add(number)
                if widen:
                    band.left, band.right = min(band.left, cell.left), max(band.right, cell.right)

    def _close_up(self, size: float) -> None:
        """One column, though its cells do not overlap: a centred dash among figures, or a header to one side."""
        while True:
            gaps = [
                (after.left - before.right, number)
                for number, (before, after) in enumerate(pairwise(self.bands))
                if not before.lines & after.lines
                and (after.left - before.right < 2.5 * size or (number and {-1} in (before.lines, after.lines)))
            ]
            if not gaps:
                return
            number = min(gaps)[1]
            before, after = self.bands[number], self.bands.pop(number + 1)
            before.right, before.lines = after.right, before.lines | after.lines


class _GridRow:
    """For each column, the lines of its cell."""

    def __init__(self, width: int) -> None:
        self.cells: list[list[PrintedPiece]] = [[] for _ in range(width)]
        self.figures: set[int] = set()
        self.last_drawn = -1

    def add(self, placed: list[tuple[int, PrintedPiece]]) -> None:
        for number, cell in placed:
            self.cells[number].append(cell)
            self.last_drawn = max(self.last_drawn, cell.order)
            if is_figure(cell.text) and not (number == 0 and is_year(cell.text)):
                self.figures.add(number)


class _Seam(NamedTuple):
    """What lies between a line and the one above. The step is in ems."""

    step: float
    is_ruled: bool

    @classmethod
    def between(cls, above: PrintedLine, line: PrintedLine, rules: Sequence[PrintedRule], width: float) -> Self:
        """A mere underline does not count: it is no longer than its words."""
        first = line.cells[0]
        is_ruled = any(
            rule.right - rule.left > max(0.6 * width, above.cells[0].right - above.left + line.size)
            or (
                rule.y > above.baseline + 0.15 * above.size
                and rule.left < first.left + 1
                and rule.right > first.right + line.size
            )
            for rule in rules_between(rules, above.baseline - 0.3 * above.size, line.baseline - 0.3 * line.size)
        )
        return cls((line.baseline - above.baseline) / line.size, is_ruled)


def rows_of(
    lines: Sequence[PrintedLine], columns: Columns, rules: Sequence[PrintedRule]
) -> list[list[list[PrintedPiece]]]:
    by_rows = any(a.cells[-1].order < b.cells[0].order for a, b in pairwise(lines) if len(a.cells) > 1)
    left, right = columns.bands[0].left, columns.bands[-1].right
    rules = [
        rule
        for rule in rules_between(rules, lines[0].baseline, lines[-1].baseline)
        if left < rule.right and rule.left < right
    ]
    seams = [_Seam.between(above, line, rules, right - left) for above, line in pairwise([lines[0], *lines])]
    # Between two lines of figures there is surely the edge of a row. What looks tighter than all of those is none.
    edges = [seam for seam, pair in zip(seams[1:], pairwise(lines), strict=True) if all(map(has_amount, pair))]
    tight = 0.88 * min([seam.step for seam in edges]) if len(edges) > 1 else 0
    if len(edges) > 2 and all(seam.is_ruled for seam in edges):
        tight = 1.5
    rows: list[_GridRow] = []
    for line, seam in zip(lines, seams, strict=True):
        placed = [(columns.place(cell), cell) for cell in line.cells]
        is_within = bool(rows) and (
            seam.step < max(tight, 0.8) or (by_rows and line.cells[0].order < rows[-1].last_drawn and seam.step < 2.5)
        )
        if not rows or seam.is_ruled or not _continues(rows[-1], placed, seam.step, columns, is_within):
            rows.append(_GridRow(len(columns.bands)))
        rows[-1].add(placed)
    _repeat_merged([row.cells for row in rows], columns.bands[0], rules)
    return [row.cells for row in rows]


def _repeat_merged(rows: list[list[list[PrintedPiece]]], first: _Band, rules: Sequence[PrintedRule]) -> None:
    """A label belongs to each row that it spans: the rule between them passes over words, but stops short of it."""
    spans = [rows[:1]]
    for above, row in pairwise(rows):
        words = row[1][0] if len(row) > 2 and above[1] and row[1] and not is_figure(row[1][0].text) else None
        ruled = rules_between(rules, above[1][-1].baseline + 1, words.baseline - words.size / 2) if words else []
        if words and any(first.right < rule.left < words.middle < rule.right for rule in ruled):
            spans[-1].append(row)
        else:
            spans.append([row])
    for span in spans:
        label = [piece for row in span for piece in row[0]]
        if all(below.order == above.order + 1 for above, below in pairwise(label)):
            for row in span:
                row[0] = label


def _continues(
    row: _GridRow, placed: list[tuple[int, PrintedPiece]], step: float, columns: Columns, is_within: bool
) -> bool:
    """Whether a line holds the rest of a row's wrapped cells. `step` is its distance from the line above, in ems."""
    figures = {number for number, cell in placed if number and is_figure(cell.text) and not is_year(cell.text)}
    if figures & row.figures:
        return False
    number, first = placed[0]
    if is_within and not (step >= 0.8 and row.cells[0] and row.cells[0][-1].text[-1] == ":"):
        return True
    if step > 1.6 or (figures and row.figures - {0}):
        return False
    if number > 0:
        return not row.figures & {number for number, _ in placed} and (not figures or not any(row.cells[1:]))
    if not row.cells[0] or 0 in row.figures:
        return False
    is_label_only = not any(row.cells[1:])
    if not is_label_only and len(placed) > 1:
        return all(cell.text[0].islower() and _is_cut(row.cells[n], cell, columns, n) for n, cell in placed)
    return _goes_on(row.cells[0], first, columns, is_label_only)


def _goes_on(label: list[PrintedPiece], rest: PrintedPiece, columns: Columns, is_label_only: bool) -> bool:
    last = label[-1]
    if last.text[-1] == ":" or rest.left < label[0].left - rest.size:
        return False
    if UNFINISHED.search(last.text[-8:]) or last.text.count("(") > last.text.count(")"):
        return True
    if rest.text[0].islower():
        return len(last.text) > 15 or _is_cut(label, rest, columns, 0)
    is_alike = abs(last.bold - rest.bold) < 0.5 and last.text.isupper() == rest.text.isupper()
    return is_label_only and is_alike and len(last.text) > 30 and _is_cut(label, rest, columns, 0)


def _is_cut(cell: list[PrintedPiece], rest: PrintedPiece, columns: Columns, number: int) -> bool:
    bands = columns.bands
    edge = bands[number + 1].left - 2 * rest.size if number + 1 < len(bands) else bands[number].right
    return bool(cell) and " " in cell[-1].text and is_full(cell[-1].right, edge, rest.text, rest.size)
