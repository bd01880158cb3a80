"""Columns of text, told from a table's columns and put in reading order."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from app.documents.readers.layout.page import PrintedLine, PrintedPiece
from app.documents.readers.layout.prose import UNFINISHED
from app.documents.readers.layout.words import is_figure

_DEEPEST = 8
_MOST_GUTTERS = 6
_STOP = re.compile(r"[.,;!?。，،।](?!\w)|[。，]")


def regions(lines: list[PrintedLine], depth: int = 0, known: float | None = None) -> Iterator[list[PrintedLine]]:
    """Runs of lines that are each read from top to bottom. A gutter `known` from above or below needs less proof."""
    gutters = _gutters(lines) + ([] if known is None else [known])
    found = [(end - start, start, end, x) for x in gutters for start, end in _stretches(lines, x, x == known)]
    if not found or depth == _DEEPEST:
        yield from filter(None, [lines])
        return
    _, start, end, gutter = max(found)
    yield from regions(lines[:start], depth + 1, gutter)
    for side in _sides(lines[start:end], gutter):
        yield from regions(side, depth + 1)
    yield from regions(lines[end:], depth + 1, gutter)


def _gutters(lines: list[PrintedLine]) -> list[float]:
    """Just left of where several lines of words start, away from the margin."""
    if len(lines) < 2:
        return []
    margin = min([line.left for line in lines])
    starts = Counter(
        round(cell.left)
        for line in lines
        for cell in line.cells
        if cell.left > margin + 8 * cell.size and _is_wordy(cell)
    )
    return [x - 1.5 for x, count in starts.most_common(_MOST_GUTTERS) if count + starts[x - 1] + starts[x + 1] >= 2]


def _stretches(lines: list[PrintedLine], gutter: float, is_known: bool) -> Iterator[tuple[int, int]]:
    """The runs of lines that the gutter parts into two columns."""
    start = 0
    for crossed, group in groupby(lines, lambda line: any(cell.left < gutter < cell.right for cell in line.cells)):
        run = list(group)
        if not crossed and (found := _drawn_by_columns(run, gutter, is_known) or _read_as_columns(run, gutter)):
            yield start + found[0], start + found[1]
        start += len(run)


def _drawn_by_columns(lines: list[PrintedLine], gutter: float, is_known: bool) -> tuple[int, int] | None:
    """A table across the page, above or below, may have a gap just there. Its rows are drawn straight across."""
    end = len(lines)
    last_drawn = max([line.cells[-1].order for line in lines if line.right > gutter], default=-1)
    while end and lines[end - 1].right < gutter and lines[end - 1].cells[0].order > last_drawn:
        end -= 1  # short lines under the columns
    across = [number for number in range(end) if _is_drawn_across(lines[number], gutter)]
    above, below = max(pairwise([-1, *across, end]), key=lambda bounds: bounds[1] - bounds[0])
    left, right = _sides(lines[above + 1 : below], gutter)
    is_proved = _are_drawn_in_turn(left, right) and (
        (is_known and not across) or _look_apart(left, right, bool(across))
    )
    return (above + 1, below) if is_proved else None


def _read_as_columns(lines: list[PrintedLine], gutter: float) -> tuple[int, int] | None:
    """Where the order of drawing does not show them, sentences must: both sides are running text."""
    kept = [number for number, line in enumerate(lines) if not _is_row_across(line, gutter)]
    start, end = (kept[0], kept[-1] + 1) if kept else (0, 0)
    sides = _sides(lines[start:end], gutter)
    if min(map(len, sides)) < 2 or not all(any(_STOP.search(line.text) for line in side) for side in sides):
        return None
    # A table's wrapped cell is drawn whole before its neighbour, so running text that alternates by lines is no table.
    by_lines = all(_is_drawn_across(line, gutter) for line in lines[start:end] if line.left < gutter < line.right)
    is_prose = all(_is_prose(side, 0.5, least=1 if by_lines else 2) for side in sides)
    return (start, end) if is_prose and (by_lines or _are_even(*sides)) else None


def _is_row_across(line: PrintedLine, gutter: float) -> bool:
    short = [cell for cell in line.cells if not _is_wordy(cell) and cell.text[-1] != "."]
    return line.left < gutter < line.right and (len(short) > 1 or is_figure(line.cells[-1].text))


def _is_drawn_across(line: PrintedLine, gutter: float) -> bool:
    return any(a.left < gutter < b.left and 0 < b.order - a.order <= 3 for a, b in pairwise(line.cells))


def _are_drawn_in_turn(left: list[PrintedLine], right: list[PrintedLine]) -> bool:
    """A table's cells alternate between the sides. Columns are drawn one after the other."""
    if len(left) < 2 or not right or left[-1].baseline < right[0].baseline:
        return False
    drawn = sorted((line.cells[0].order, side) for side, lines in enumerate((left, right)) for line in lines)
    return sum(before[1] != after[1] for before, after in pairwise(drawn)) <= 1 + min(len(left), len(right)) / 8


def _look_apart(left: list[PrintedLine], right: list[PrintedLine], beside_table: bool) -> bool:
    """Unlike the wrapped cells of one row, or a table that was drawn column by column."""
    if beside_table and min(len(left), len(right)) < 8 and not _are_even(left, right):
        return False
    if len(right) < 2:
        return _is_prose(left, 0.5) and _is_wordy(right[0].cells[0])
    level = len({round(line.baseline) for line in left} & {round(line.baseline) for line in right})
    return _is_prose(left, 0.2) or _is_prose(right, 0.2) or level < 0.6 * min(len(left), len(right))


def _sides(lines: list[PrintedLine], gutter: float) -> tuple[list[PrintedLine], list[PrintedLine]]:
    left = [PrintedLine(cells) for line in lines if (cells := [cell for cell in line.cells if cell.left < gutter])]
    right = [PrintedLine(cells) for line in lines if (cells := [cell for cell in line.cells if cell.left >= gutter])]
    return left, right


def _is_prose(lines: list[PrintedLine], share: float, least: int = 2) -> bool:
    """Whether that share of the lines fill the column, or the first of several, and break off in mid-sentence."""
    has_more = 2 * sum(len(line.cells) > 1 and _is_wordy(line.cells[1]) for line in lines) >= len(lines)
    margin = min([line.left for line in lines])
    width = median([line.cells[0].right for line in lines]) - margin if has_more else _width(lines)
    wrapped = sum(
        _is_wordy(above) and above.right > margin + 0.7 * width and _runs_into(above.text, below.text)
        for above, below in pairwise([line.cells[0] for line in lines])
    )
    return wrapped >= max(least, share * (len(lines) - 1))


def _runs_into(above: str, below: str) -> bool:
    if above[-1] in ".:" or (above.isascii() and " " not in above):
        return False
    return (
        not (below[0].isupper() or below[0].isdigit()) or bool(UNFINISHED.search(above[-8:])) or ". " in above + below
    )


def _is_wordy(cell: PrintedPiece) -> bool:
    return cell.right - cell.left > 7 * cell.size and sum(map(str.isalpha, cell.text[:20])) > 7


def _are_even(left: list[PrintedLine], right: list[PrintedLine]) -> bool:
    return bool(left and right) and 0.75 < _width(left) / _width(right) < 1.33


def _width(lines: list[PrintedLine]) -> float:
    return max(max([line.right for line in lines]) - min([line.left for line in lines]), 1)
