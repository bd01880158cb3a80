"""Columns of text, told from a table's columns and put in reading order."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from app.documents.readers.layout.figures import is_figure
from app.documents.readers.layout.page import Line, Piece

_DEEPEST = 8
_MOST_GUTTERS = 6


def regions(lines: list[Line], depth: int = 0, known: float | None = None) -> Iterator[list[Line]]:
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


def _gutters(lines: list[Line]) -> list[float]:
    """Just left of where several lines of words start, away from the margin."""
    if len(lines) < 3:
        return []
    margin = min([line.left for line in lines])
    starts = Counter(
        round(cell.left)
        for line in lines
        for cell in line.cells
        if cell.left > margin + 8 * cell.size and _is_wordy(cell)
    )
    return [x - 1.5 for x, count in starts.most_common(_MOST_GUTTERS) if count + starts[x - 1] + starts[x + 1] >= 2]


def _stretches(lines: list[Line], gutter: float, is_known: bool) -> Iterator[tuple[int, int]]:
    """The runs of lines that the gutter parts into two columns."""
    start = 0
    for crossed, run in groupby(lines, lambda line: any(cell.left < gutter < cell.right for cell in line.cells)):
        end = start + len(list(run))
        if not crossed and end - start >= 2 and (found := _columns_within(lines, start, end, gutter, is_known)):
            yield found
        start = end


def _columns_within(lines: list[Line], start: int, end: int, gutter: float, is_known: bool) -> tuple[int, int] | None:
    """A table across the page, above or below, may have a gap just there. Its rows are drawn straight across."""
    last_drawn = max([line.cells[-1].order for line in lines[start:end] if line.right > gutter], default=-1)
    while end > start and lines[end - 1].right < gutter and lines[end - 1].cells[0].order > last_drawn:
        end -= 1  # short lines under the columns
    across = [number for number in range(start, end) if _is_drawn_across(lines[number], gutter)]
    above, below = max(pairwise([start - 1, *across, end]), key=lambda bounds: bounds[1] - bounds[0])
    left, right = _sides(lines[above + 1 : below], gutter)
    if _are_drawn_in_turn(left, right) and ((is_known and not across) or _look_apart(left, right, bool(across))):
        return above + 1, below
    while start < end and _is_row_across(lines[start], gutter):
        start += 1
    while start < end and _is_row_across(lines[end - 1], gutter):
        end -= 1
    left, right = _sides(lines[start:end], gutter)
    return (start, end) if _are_even(left, right) and _is_prose(left, 0.5) and _is_prose(right, 0.5) else None


def _is_row_across(line: Line, gutter: float) -> bool:
    return line.left < gutter < line.right and (len(line.cells) > 2 or is_figure(line.cells[-1].text))


def _is_drawn_across(line: Line, gutter: float) -> bool:
    return any(a.left < gutter < b.left and 0 < b.order - a.order <= 3 for a, b in pairwise(line.cells))


def _are_drawn_in_turn(left: list[Line], right: list[Line]) -> bool:
    """A table's cells alternate between the sides. Columns are drawn one after the other."""
    if len(left) < 2 or not right or left[-1].baseline < right[0].baseline:
        return False
    drawn = sorted((line.cells[0].order, side) for side, lines in enumerate((left, right)) for line in lines)
    return sum(before[1] != after[1] for before, after in pairwise(drawn)) <= 1 + min(len(left), len(right)) / 8


def _look_apart(left: list[Line], right: list[Line], beside_table: bool) -> bool:
    """Unlike the wrapped cells of one row, or a table that was drawn column by column."""
    if beside_table and min(len(left), len(right)) < 8 and not _are_even(left, right):
        return False
    if len(right) < 2:
        return _is_prose(left, 0.5) and _is_wordy(right[0].cells[0])
    level = len({round(line.baseline) for line in left} & {round(line.baseline) for line in right})
    return _is_prose(left, 0.2) or _is_prose(right, 0.2) or level < 0.6 * min(len(left), len(right))


def _sides(lines: list[Line], gutter: float) -> tuple[list[Line], list[Line]]:
    left = [Line(cells) for line in lines if (cells := [cell for cell in line.cells if cell.left < gutter])]
    right = [Line(cells) for line in lines if (cells := [cell for cell in line.cells if cell.left >= gutter])]
    return left, right


def _is_prose(lines: list[Line], share: float) -> bool:
    """Whether that share of the lines fill the column and break off in mid-sentence."""
    margin, width = min([line.left for line in lines]), _width(lines)
    wrapped = sum(
        _is_wordy(above.cells[0])
        and (above.cells[0].right > margin + 0.75 * width or (len(above.cells) > 1 and _is_wordy(above.cells[1])))
        and (above.text[-1] not in ".:" and not below.text[0].isupper())
        for above, below in pairwise(lines)
    )
    return wrapped >= max(2, share * (len(lines) - 1))


def _is_wordy(cell: Piece) -> bool:
    return cell.right - cell.left > 7 * cell.size and sum(map(str.isalpha, cell.text[:20])) > 7


def _are_even(left: list[Line], right: list[Line]) -> bool:
    return bool(left and right) and 0.75 < _width(left) / _width(right) < 1.33


def _width(lines: list[Line]) -> float:
    return max(max([line.right for line in lines]) - min([line.left for line in lines]), 1)
