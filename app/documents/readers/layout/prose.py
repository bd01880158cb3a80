"""Lines of text as paragraphs, list items and listings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Self

from app.documents.readers.layout.lines import BULLETS, merge
from app.documents.readers.layout.page import PrintedBlock, PrintedLine, PrintedPiece, PrintedRule, rules_between
from app.documents.readers.layout.words import SOFT_HYPHEN, is_figure, unwrapped

SENTENCE_END = re.compile(r"[.!?:;。！？：؟][\"'”’)）⁽⁾⁰¹²³⁴-⁹]*$")
UNFINISHED = re.compile(
    rf"(?:[,&/{SOFT_HYPHEN}]|\w[-–—]|\b(?:an?|(?i:of|and|or|to|the|for|from|in|on|by|with|at|as|per|before|under)))$"
)
ENUMERATOR = re.compile(
    r"\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,5}|[IVX]{1,5})[.)]|\d{1,2}(?:\.\d{1,2})+\.?|\[\d{1,3}\]|[⁽⁾⁰¹²³⁴-⁹ᵃ-ᶻ]+|[*†‡]+|[-–−o]"
)
_NUMBERED_TITLE = re.compile(r"(?:item|note|section|article|part|chapter) +[\dIVX]+\b", re.IGNORECASE)
_MOST_STRETCHED_WORDS = 20
_FIGURES_AT_END = re.compile(r"\d[)%]? [-($€£]{0,2}\d[\d.,]*(?<=\d)[)%]?$")
_BULLET = re.compile(rf"[{BULLETS}]\s*|[-–−\ufffd] (?![\d$€£])")


@dataclass(frozen=True)
class Column:
    """The room that lines have, and how far apart they are set within a paragraph, in ems."""

    left: float
    right: float
    leading: float
    wraps: bool
    """Whether any sentence is seen to run on. If none does, the longest line need not be a full one."""
    rules: Sequence[PrintedRule]

    @classmethod
    def of(cls, lines: Sequence[PrintedLine], rules: Sequence[PrintedRule]) -> Self:
        steps = sorted(
            (below.baseline - above.baseline) / below.size
            for above, below in pairwise(lines)
            if _may_run_on(above.text, below.text) and len(above.cells) == 1
        )
        leading = min(max(steps[len(steps) // 2], 1.1), 2.6) if steps else 1.3
        return cls(min([line.left for line in lines]), max([line.right for line in lines]), leading, bool(steps), rules)

    def underlines(self, line: PrintedLine) -> bool:
        under = rules_between(self.rules, line.baseline, line.baseline + 0.35 * line.size)
        return any(abs(rule.left - line.left) + abs(rule.right - line.right) < line.size for rule in under)

    def centres(self, line: PrintedLine) -> bool:
        before, after = line.left - self.left, self.right - line.right
        return before > 2 * line.size and abs(before - after) < 3 * line.size


def _may_run_on(above: str, below: str) -> bool:
    """In a script with no capitals, only the want of a full stop shows it."""
    is_caseless = below[0].isalpha() and below[0].lower() == below[0].upper()
    return len(above) > (12 if is_caseless else 25) and (
        below[0].islower() or (is_caseless and not SENTENCE_END.search(above[-8:]))
    )


def without_stray_gaps(lines: Sequence[PrintedLine]) -> list[PrintedLine]:
    """A wide space in running text, after a full stop or in a stretched line, parts no cells."""
    closed = list(lines)
    for number, line in enumerate(lines):
        if not 1 < len(line.cells) < _MOST_STRETCHED_WORDS:
            continue
        near = (*closed[max(number - 1, 0) : number], *lines[number + 1 : number + 2])
        beside = [each for each in near if abs(each.baseline - line.baseline) < 1.7 * line.size]
        cells = line.cells[:1]
        for cell in line.cells[1:]:
            if _is_stray(cells[-1], cell, line, beside):
                merge(cells[-1], cell)
            else:
                cells.append(cell)
        closed[number] = PrintedLine(cells)
    return closed


def _is_stray(before: PrintedPiece, after: PrintedPiece, line: PrintedLine, beside: list[PrintedLine]) -> bool:
    """A gap between columns goes on through the lines above and below."""
    if is_figure(after.text) or ENUMERATOR.fullmatch(before.text):
        return False
    cells = [cell for each in beside for cell in each.cells]
    if any(abs(cell.left - after.left) < 1 for cell in cells):
        return False
    return any(
        (len(cell.text) > 45 and after.left - before.right < 3 * after.size)
        or (abs(cell.left - line.left) < 1 and abs(cell.right - line.right) < 1)
        for cell in cells
        if cell.left < before.right and after.left < cell.right
    )


def paragraphs(lines: Sequence[PrintedLine], column: Column) -> Iterator[PrintedBlock]:
    for stack in _stacks(lines, column):
        edge = _edge(stack, column)
        start = 0
        for end in range(1, len(stack) + 1):
            if end == len(stack) or not _continues(stack[end - 1], stack[end], end - start == 1, edge, column):
                yield _paragraph(stack[start:end], column)
                start = end


def listing(lines: Sequence[PrintedLine]) -> PrintedBlock:
    margin = min([line.left for line in lines])
    texts = []
    for line in lines:
        text = ""
        for cell in line.cells:
            pitch = max((cell.right - cell.left) / len(cell.text), 0.4 * cell.size)
            text = text.ljust(min(round((cell.left - margin) / pitch), 200) - 1) + " " * (cell.left > margin + 1)
            text += cell.text
        texts.append(text)
    return PrintedBlock("code", "\n".join(texts), lines[0].size)


def is_full(right: float, edge: float, below: str, size: float) -> bool:
    """Whether a line ended because the next word had no room."""
    word = below.partition(" ")[0][:20]
    return right + (len(word) * 0.55 + 1) * size > edge


def _stacks(lines: Sequence[PrintedLine], column: Column) -> Iterator[list[PrintedLine]]:
    """Runs of lines of one size with no space between them."""
    starts = [0]
    for above, below in pairwise(lines):
        is_close = below.baseline - above.baseline < (column.leading + 0.22) * max(above.size, below.size)
        starts.append(starts[-1] + (not is_close or abs(above.size - below.size) > 0.12 * above.size))
    for _, stack in groupby(zip(starts, lines, strict=False), lambda pair: pair[0]):
        yield [line for _, line in stack]


def _edge(stack: list[PrintedLine], column: Column) -> float:
    """A quotation or an abstract has a margin of its own."""
    edge = max([line.right for line in stack])
    reaching = sum(line.right > edge - 3 * line.size and len(line.text) > 30 for line in stack)
    return edge if reaching >= 3 else column.right


def _continues(above: PrintedLine, line: PrintedLine, after_first: bool, edge: float, column: Column) -> bool:
    first = line.cells[0].text
    ended = bool(SENTENCE_END.search(above.text[-8:]))
    is_long = above.right - above.left > (5 if first[0].islower() or column.wraps else 10) * above.size
    full = is_long and is_full(above.right, edge, first, line.size)
    if _BULLET.match(first) or first[0] in "☐☒☑" or (len(line.cells) > 1 and not first[0].islower()):
        return False
    if _FIGURES_AT_END.search(line.text[-40:]) and (_FIGURES_AT_END.search(above.text[-40:]) or not full):
        return False  # rows that were typed with single spaces
    if ENUMERATOR.fullmatch(first.partition(" ")[0]) and (ended or not full or _is_item(above, line)):
        return False
    if not ended and (UNFINISHED.search(above.text[-8:]) or (first[0].islower() and len(above.text) > 25)):
        return True
    if above.bold and line.bold:
        return not ended and not _NUMBERED_TITLE.match(first)
    if above.bold or (ended and line.bold) or len(above.cells) > 2:
        return full and not ended and not after_first
    if ended and not (
        _is_aligned(above, line, after_first) and (column.wraps or above.right - above.left > 28 * above.size)
    ):
        return False
    is_mid_sentence = not (ended or after_first or line.bold) and _is_aligned(above, line, after_first)
    return full or (is_mid_sentence and edge - above.right < 0.3 * (edge - above.left))


def _is_item(above: PrintedLine, line: PrintedLine) -> bool:
    return line.left < above.left - line.size / 2 or bool(ENUMERATOR.fullmatch(above.text.partition(" ")[0]))


def _is_aligned(above: PrintedLine, line: PrintedLine, after_first: bool) -> bool:
    """A paragraph's first line may be indented, and an item's first line may hang."""
    return after_first or abs(line.left - above.left) < 0.7 * line.size


def _paragraph(lines: list[PrintedLine], column: Column) -> PrintedBlock:
    text = unwrapped([line.text for line in lines])
    bullet = _BULLET.match(text)
    last = lines[-1]
    return PrintedBlock(
        "item" if bullet else "paragraph",
        text[bullet.end() :] if bullet else text,
        size=lines[0].size,
        bold=all(line.bold for line in lines),
        italic=all(cell.italic > 0.85 for line in lines for cell in line.cells),
        underlined=column.underlines(last),
        centred=column.centres(last),
        lines=len(lines),
        runs_on=last.right > column.right - max(6 * last.size, 0.15 * (column.right - column.left)),
    )
