"""Which lines of a column make a table, and the table that they make, with its header in one row."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from app.documents.readers.layout.grid import Columns, rows_of
from app.documents.readers.layout.page import PrintedBlock, PrintedLine, PrintedPiece, PrintedRule, rules_between
from app.documents.readers.layout.prose import ENUMERATOR, Column
from app.documents.readers.layout.words import UNIT, has_amount, is_figure, is_year, tidied, unwrapped

_MOST_LABELS = 6  # lines with no figures between two rows
_MOST_HEADER_LINES = 6
_EQUATION = re.compile(r"(?:^|[)\d₀-₉] )= |[∑∫∏\ufffd]")
_NAMED_PART = re.compile(r"(?:item|section|article|note|step|chapter) \w{1,4}(?:\.\d+)*[.:]?", re.IGNORECASE)

_DEEPEST_HEADER = 13  # lines


def find_tables(lines: Sequence[PrintedLine], column: Column) -> Iterator[tuple[int, int]]:
    """Where each starts and ends."""
    at = taken = 0
    while at < len(lines):
        if not _is_row(lines[at]) or _is_banner(lines[at], lines[at + 1 : at + 2]):
            at += 1
            continue
        end = _end(lines, at)
        rows = [line for line in lines[at:end] if len(line.cells) > 1]
        start = _start(lines, at, taken, rows, column)
        if len(rows) > 1 or (has_amount(rows[0]) and (start < at or len(rows[0].cells) > 2)):
            yield start, end
            at = taken = end
        else:
            at += 1


def table_blocks(lines: Sequence[PrintedLine], rules: Sequence[PrintedRule]) -> Iterator[PrintedBlock]:
    """The table, after any words that head all of its figures, such as "Year ended June 30"."""
    units = [line for line in takewhile(lambda line: not has_amount(line), lines[:-1]) if _is_unit(line)]
    lines = [line for line in lines if line not in units]
    depth = _header_depth(lines)
    columns = Columns(lines[:depth], lines[depth:])
    captions, header = _header_of(lines[:depth], columns, rules)
    yield from (PrintedBlock("aside", caption) for caption in [*captions, *(line.text for line in units)])
    rows = [
        [tidied(unwrapped([cell.text for cell in cells])) for cells in row]
        for row in rows_of(lines[depth:], columns, rules)
    ]
    yield PrintedBlock("table", size=lines[-1].size, header=header, rows=rows)


def _is_unit(line: PrintedLine) -> bool:
    return len(line.cells) == 1 and line.text[0] == "(" and line.text[-1] == ")" and bool(UNIT.search(line.text))


def _is_row(line: PrintedLine) -> bool:
    """An equation, a numbered clause, or a form's label and its answer, is text with a gap in it."""
    if len(line.cells) == 1 or (_EQUATION.search(line.text) and sum(is_figure(cell.text) for cell in line.cells) < 2):
        return False
    if len(line.cells) > 2:
        return True
    first, second = line.cells
    is_numbered = (
        ENUMERATOR.fullmatch(first.text)
        or _NAMED_PART.fullmatch(first.text)
        or (line.bold and len(first.text) < 3 and first.text.isdigit())
    )
    return is_figure(second.text) or not (is_numbered or first.text.endswith(":"))


def _is_banner(line: PrintedLine, below: Sequence[PrintedLine]) -> bool:
    """A title at the left and a name at the right, well above whatever comes next."""
    is_apart = bool(below) and below[0].baseline - line.baseline > 2 * line.size and len(below[0].cells) != 2
    return is_apart and len(line.cells) == 2 and all(cell.text.count(" ") > 1 for cell in line.cells) and line.bold


def _end(lines: Sequence[PrintedLine], start: int) -> int:
    last, numeric = start, has_amount(lines[start])
    end = start + 1
    for at in range(start + 1, len(lines)):
        line = lines[at]
        if line.baseline - lines[at - 1].baseline > 4.5 * line.size:
            break
        if _is_row(line) or (len(line.cells) == 2 and _lines_up(line, lines[last]) and at == end):
            if not _is_next_row(line, lines[last], lines[end:at], lines[at - 1], numeric):
                break
            last, end, numeric = at, at + 1, numeric or has_amount(line)
        elif at == end and _finishes_row(line, lines[at - 1], lines[last]):
            end += 1
        elif at - end >= _MOST_LABELS:
            break
    return end


def _is_next_row(
    line: PrintedLine, row: PrintedLine, between: Sequence[PrintedLine], above: PrintedLine, numeric: bool
) -> bool:
    values = min(_values_start(row), _values_start(line))
    crossing = [each for each in between if each.left < values - each.size and each.right > values + each.size]
    if len(crossing) > 2 or any(each.text[-1] == "." or len(each.cells) > 1 for each in crossing):
        return False
    if line.size > 1.3 * row.size or (
        not numeric and any(each.text[-1] == "." and each.right < values for each in between)
    ):
        return False
    is_apart = bool(between) or line.baseline - above.baseline > 2.2 * line.size
    if numeric and is_apart and _is_header(line, row):
        return False
    if crossing or (between and numeric and not has_amount(line)) or line.baseline - above.baseline > 3 * line.size:
        return _lines_up(line, row) or (not numeric and has_amount(line) and len(line.cells) >= len(row.cells))
    return True


def _is_header(line: PrintedLine, row: PrintedLine) -> bool:
    """Words or years over the columns in which the row has its figures."""
    figures = [cell.left for cell in row.cells[1:] if is_figure(cell.text)]
    return bool(figures) and not has_amount(line) and line.right > figures[0]


def _values_start(row: PrintedLine) -> float:
    return row.cells[1].left


def _lines_up(line: PrintedLine, row: PrintedLine) -> bool:
    cells = line.cells[1:40]
    under = sum(any(cell.left < other.right and other.left < cell.right for other in row.cells[1:40]) for cell in cells)
    return under >= 0.6 * min(len(cells), len(row.cells) - 1) and abs(line.size - row.size) < 0.25 * row.size


def _finishes_row(line: PrintedLine, above: PrintedLine, row: PrintedLine) -> bool:
    """The rest of a wrapped cell, or a total with no label."""
    step = (line.baseline - above.baseline) / line.size
    if line.left > row.cells[0].right:
        over = [cell for cell in row.cells if cell.left < line.right and line.left < cell.right]
        return step < 2.5 if is_figure(line.text) else step < 1.5 and not any(is_figure(cell.text) for cell in over)
    stays_in_cell = line.right < _values_start(row) and len(line.cells) == 1
    is_drawn_within = line.cells[0].order < row.cells[-1].order
    return stays_in_cell and (step < 0.8 or (step < 1.5 and (line.text[0].islower() or is_drawn_within)))


def _start(lines: Sequence[PrintedLine], first: int, taken: int, rows: list[PrintedLine], column: Column) -> int:
    """Takes in the lines above that head some of the columns, or that open the first row."""
    margin = min([row.left for row in rows])
    values = min([row.cells[1 if row.left < margin + 4 * row.size else 0].left for row in rows])
    start = first
    while start > max(taken, first - _MOST_HEADER_LINES):
        line, below = lines[start - 1], lines[start]
        step = (below.baseline - line.baseline) / line.size
        heads_values = line.left > values - 3 * line.size and line.left > margin + 4 * line.size
        is_title = (column.centres(line) and (step > 1.6 or len(line.text) > 30)) or line.size > 1.3 * rows[0].size
        opens_row = line.right < values and (step < 0.8 or (step < 1.5 and below.text[0].islower()))
        if not (opens_row or (heads_values and step < (3.4 if has_amount(below) else 2.6) and not is_title)):
            break
        start -= 1
    return start


def _header_depth(lines: Sequence[PrintedLine]) -> int:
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


def _goes_on_heading(line: PrintedLine, above: PrintedLine) -> bool:
    is_dated = any(is_year(cell.text[-4:]) for cell in line.cells[1:]) and not is_year(above.text[-4:])
    texts = [cell.text for cell in above.cells]
    is_partial = len(set(texts)) < len(line.cells) or any(text[-1] == "," for text in texts)
    return (is_dated and is_partial) or (line.bold and above.bold) or line.text[0].islower() or line.text[0] == "("


def _header_of(
    lines: Sequence[PrintedLine], columns: Columns, rules: Sequence[PrintedRule]
) -> tuple[list[str], list[str]]:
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


def _spans(line: PrintedLine, below: list[str], columns: Columns, rules: Sequence[PrintedRule]) -> list[Sequence[int]]:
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


def _underlined(cell: PrintedPiece, line: PrintedLine, columns: Columns, rules: Sequence[PrintedRule]) -> list[int]:
    """The columns along the rule that this cell has to itself."""
    for rule in rules_between(rules, cell.baseline, cell.baseline + cell.size):
        if [other for other in line.cells if rule.left < other.middle < rule.right] == [cell]:
            along = [n for n, band in enumerate(columns.bands) if rule.left < (band.left + band.right) / 2 < rule.right]
            return along if 0 not in along else []
    return []
