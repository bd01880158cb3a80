"""The lines that head a table, as one name for each column."""

from collections.abc import Sequence

from app.documents.readers.layout.figures import has_amount, is_figure, is_year
from app.documents.readers.layout.grid import Columns
from app.documents.readers.layout.hyphens import unwrapped
from app.documents.readers.layout.page import Line, Piece, Rule, rules_between

_DEEPEST_HEADER = 13  # lines


def header_depth(lines: Sequence[Line]) -> int:
    """How many lines head the figures. A table of words has none set apart: its first row is its header."""
    first = next((number for number, line in enumerate(lines[:_DEEPEST_HEADER]) if has_amount(line)), 0)
    if not first:
        return 0
    margin = min([line.left for line in lines])
    cells = lines[first].cells
    values = cells[
        0 if is_figure(cells[0].text) and cells[0].left > margin + 4 * cells[0].size else min(1, len(cells) - 1)
    ].left
    depth, has_label = 0, False
    for number, line in enumerate(lines[:first]):
        is_labelled = line.left < min(margin + 4 * line.size, values - line.size)
        if len(line.cells) == 1 and (is_labelled or (depth and line.right < values - 6 * line.size)):
            continue
        is_in_first_row = number and lines[first].cells[0].order < line.cells[0].order < lines[first].cells[-1].order
        if is_in_first_row or (is_labelled and has_label and not _goes_on_heading(line, lines[number - 1])):
            break
        depth, has_label = number + 1, has_label or is_labelled
    return depth


def _goes_on_heading(line: Line, above: Line) -> bool:
    is_dated = any(is_year(cell.text[-4:]) for cell in line.cells[1:]) and not is_year(above.text[-4:])
    texts = [cell.text for cell in above.cells]
    is_partial = len(set(texts)) < len(line.cells) or any(text[-1] == "," for text in texts)
    return (is_dated and is_partial) or (line.bold and above.bold) or line.text[0].islower() or line.text[0] == "("


def header_of(lines: Sequence[Line], columns: Columns, rules: Sequence[Rule]) -> tuple[list[str], list[str]]:
    """Each column's name in full, with the words of every cell that spans it."""
    captions: list[str] = []
    names: list[list[str]] = [[] for _ in columns.bands]
    for line in reversed(lines):
        spans = _spans(line, [" ".join(name) for name in names], columns, rules)
        for cell, span in zip(line.cells[::-1], spans[::-1], strict=True):
            if len(span) >= max(len(names) - 1, 2) and all(names[number] for number in span[1:]):
                captions.insert(0, cell.text)
                continue
            for number in span:
                names[number].insert(0, cell.text)
    return [unwrapped(captions)] if captions else [], [unwrapped(name) for name in names] if any(names) else []


def _spans(line: Line, below: list[str], columns: Columns, rules: Sequence[Rule]) -> list[Sequence[int]]:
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


def _underlined(cell: Piece, line: Line, columns: Columns, rules: Sequence[Rule]) -> list[int]:
    """The columns along the rule that this cell has to itself."""
    for rule in rules_between(rules, cell.baseline, cell.baseline + cell.size):
        if [other for other in line.cells if rule.left < other.middle < rule.right] == [cell]:
            along = [n for n, band in enumerate(columns.bands) if rule.left < (band.left + band.right) / 2 < rule.right]
            return along if 0 not in along else []
    return []
