"""A table's lines as rows and columns."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import NamedTuple, Self

from app.documents.readers.layout.figures import UNIT, has_amount, is_figure, is_year, tidied
from app.documents.readers.layout.hyphens import unwrapped
from app.documents.readers.layout.page import Block, Line, Piece, Rule, rules_between
from app.documents.readers.layout.prose import UNFINISHED, is_full

_MOST_HEADER_LINES = 9
_MOST_COLUMNS = 100


@dataclass
class _Band:
    """The room that a column's cells take, and the lines that have one."""

    left: float
    right: float
    lines: set[int] = field(default_factory=set)


class _Columns:
    def __init__(self, header: Sequence[Line], body: Sequence[Line]) -> None:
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

    def place(self, cell: Piece) -> int:
        under = self.under(cell.left, cell.right)
        if len(under) == 1 or (under and not is_figure(cell.text)):
            return under[0]
        return self.nearest(cell)

    def nearest(self, cell: Piece) -> int:
        def distance(number: int) -> float:
            band = self.bands[number]
            return max(band.left, cell.left) - min(band.right, cell.right)

        return min(range(len(self.bands)), key=distance)

    def _add(self, line: Line, number: int, widen: bool) -> None:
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


def table_blocks(lines: Sequence[Line], rules: Sequence[Rule]) -> Iterator[Block]:
    """The table, after any words that head all of its figures, such as "Year ended June 30"."""
    units = [line for line in takewhile(lambda line: not has_amount(line), lines[:-1]) if _is_unit(line)]
    lines = [line for line in lines if line not in units]
    depth = _header_depth(lines)
    columns = _Columns(lines[:depth], lines[depth:])
    captions, header = _header(lines[:depth], columns, rules)
    yield from (Block("aside", caption) for caption in [*captions, *(line.text for line in units)])
    rows = [
        [tidied(unwrapped([cell.text for cell in cells])) for cells in row]
        for row in _rows(lines[depth:], columns, rules)
    ]
    yield Block("table", size=lines[-1].size, header=header, rows=rows)


def _is_unit(line: Line) -> bool:
    return len(line.cells) == 1 and line.text[0] == "(" and line.text[-1] == ")" and bool(UNIT.search(line.text))


def _header_depth(lines: Sequence[Line]) -> int:
    """How many lines head the figures. A table of words has none set apart: its first row is its header."""
    first = next((number for number, line in enumerate(lines[: _MOST_HEADER_LINES + 4]) if has_amount(line)), 0)
    if not first:
        return 0
    margin = min([line.left for line in lines])
    values = lines[first].cells[min(1, len(lines[first].cells) - 1)].left
    depth, has_label = 0, False
    for number, line in enumerate(lines[:first]):
        is_labelled = line.left < min(margin + 4 * line.size, values - line.size)
        if is_labelled and len(line.cells) == 1:
            continue
        is_in_first_row = number and lines[first].cells[0].order < line.cells[0].order < lines[first].cells[-1].order
        if is_in_first_row or (is_labelled and has_label and not _goes_on_heading(line, lines[number - 1])):
            break
        depth, has_label = number + 1, has_label or is_labelled
    return depth


def _goes_on_heading(line: Line, above: Line) -> bool:
    is_dated = any(is_year(cell.text[-4:]) for cell in line.cells[1:]) and not is_year(above.text[-4:])
    return is_dated or (line.bold and above.bold) or line.text[0].islower() or line.text[0] == "("


def _header(lines: Sequence[Line], columns: _Columns, rules: Sequence[Rule]) -> tuple[list[str], list[str]]:
    """Each column's name in full, with the words of every cell that spans it."""
    captions: list[str] = []
    names: list[list[str]] = [[] for _ in columns.bands]
    for line in reversed(lines):
        spans = _spans(line, [" ".join(name) for name in names], columns, rules)
        for cell, span in zip(line.cells, spans, strict=True):
            if len(span) >= max(len(names) - 1, 2) and all(names[number] for number in span[1:]):
                captions.insert(0, cell.text)
                continue
            for number in span:
                names[number].insert(0, cell.text)
    return [unwrapped(captions)] if captions else [], [unwrapped(name) for name in names] if any(names) else []


def _spans(line: Line, below: list[str], columns: _Columns, rules: Sequence[Rule]) -> list[Sequence[int]]:
    """The columns that each cell of a header's line stands over."""
    spans: list[Sequence[int]] = []
    for cell in line.cells:
        under = columns.under(cell.left + cell.size / 2, cell.right - cell.size / 2)
        is_label = cell.left < columns.bands[0].right and cell.left < columns.bands[0].left + 4 * cell.size
        is_span = len(under) > 1 and not is_label and (any(below) or len(line.cells) == 1)
        spans.append(
            _underlined(cell, line, columns, rules)
            or (under if is_span else [0 if is_label else columns.nearest(cell)])
        )
    # Names that repeat, and bare years, need the words above them to tell them apart.
    vague = [n for n, name in enumerate(below) if n and name and (is_year(name[-4:]) or below.count(name) > 1)]
    heads = [number for number, span in enumerate(spans) if span[0] in vague]
    if heads and not set(vague) <= {number for span in spans for number in span} and len(vague) % len(heads) == 0:
        width = len(vague) // len(heads)
        groups = [vague[start : start + width] for start in range(0, len(vague), width)]
        fits = all(set(spans[head]) <= set(group) for head, group in zip(heads, groups, strict=True))
        is_distinct = all(len({below[number] for number in group}) == width for group in groups)
        is_distinct &= len({line.cells[head].text for head in heads}) == len(heads)
        if fits and is_distinct and not any(_underlined(line.cells[head], line, columns, rules) for head in heads):
            for head, group in zip(heads, groups, strict=True):
                spans[head] = group
    return spans


def _underlined(cell: Piece, line: Line, columns: _Columns, rules: Sequence[Rule]) -> list[int]:
    """The columns along the rule that this cell has to itself."""
    for rule in rules_between(rules, cell.baseline, cell.baseline + cell.size):
        if [other for other in line.cells if rule.left < other.middle < rule.right] == [cell]:
            along = [n for n, band in enumerate(columns.bands) if rule.left < (band.left + band.right) / 2 < rule.right]
            return along if 0 not in along else []
    return []


class _Row:
    """For each column, the lines of its cell."""

    def __init__(self, width: int) -> None:
        self.cells: list[list[Piece]] = [[] for _ in range(width)]
        self.figures: set[int] = set()
        self.last_drawn = -1

    def add(self, placed: list[tuple[int, Piece]]) -> None:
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
    def between(cls, above: Line, line: Line, rules: Sequence[Rule]) -> Self:
        found, first = (
            rules_between(rules, above.baseline + 0.15 * above.size, line.baseline - 0.6 * line.size),
            line.cells[0],
        )
        is_ruled = any(rule.left < first.left + 1 and rule.right > first.right + line.size for rule in found)
        return cls((line.baseline - above.baseline) / line.size, is_ruled)


def _rows(lines: Sequence[Line], columns: _Columns, rules: Sequence[Rule]) -> list[list[list[Piece]]]:
    by_rows = any(a.cells[-1].order < b.cells[0].order for a, b in pairwise(lines) if len(a.cells) > 1)
    seams = [_Seam.between(above, line, rules) for above, line in pairwise([lines[0], *lines])]
    # Between two lines of figures there is surely the edge of a row. What looks tighter than all of those is none.
    edges = [seam for seam, pair in zip(seams[1:], pairwise(lines), strict=True) if all(map(has_amount, pair))]
    tight = 0.88 * min([seam.step for seam in edges]) if len(edges) > 1 else 0
    if len(edges) > 2 and all(seam.is_ruled for seam in edges):
        tight = 1.5
    rows: list[_Row] = []
    for line, seam in zip(lines, seams, strict=True):
        placed = [(columns.place(cell), cell) for cell in line.cells]
        is_within = bool(rows) and (
            seam.step < max(tight, 0.8) or (by_rows and line.cells[0].order < rows[-1].last_drawn and seam.step < 2.5)
        )
        if not rows or seam.is_ruled or not _continues(rows[-1], placed, seam.step, columns, is_within):
            rows.append(_Row(len(columns.bands)))
        rows[-1].add(placed)
    _repeat_merged([row.cells for row in rows], columns.bands[0], rules)
    return [row.cells for row in rows]


def _repeat_merged(rows: list[list[list[Piece]]], first: _Band, rules: Sequence[Rule]) -> None:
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
        labels = [row[0] for row in span if row[0]]
        for row in span if len(labels) == 1 else []:
            row[0] = labels[0]


def _continues(row: _Row, placed: list[tuple[int, Piece]], step: float, columns: _Columns, is_within: bool) -> bool:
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


def _goes_on(label: list[Piece], rest: Piece, columns: _Columns, is_label_only: bool) -> bool:
    last = label[-1]
    if last.text[-1] == ":" or rest.left < label[0].left - rest.size:
        return False
    if UNFINISHED.search(last.text[-8:]) or last.text.count("(") > last.text.count(")"):
        return True
    if rest.text[0].islower():
        return len(last.text) > 15 or _is_cut(label, rest, columns, 0)
    is_alike = abs(last.bold - rest.bold) < 0.5 and last.text.isupper() == rest.text.isupper()
    return is_label_only and is_alike and len(last.text) > 30 and _is_cut(label, rest, columns, 0)


def _is_cut(cell: list[Piece], rest: Piece, columns: _Columns, number: int) -> bool:
    bands = columns.bands
    edge = bands[number + 1].left - 2 * rest.size if number + 1 < len(bands) else bands[number].right
    return bool(cell) and " " in cell[-1].text and is_full(cell[-1].right, edge, rest.text, rest.size)
