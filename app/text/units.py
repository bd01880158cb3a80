"""Units: the stretches of a text that are read whole, and the joints at which one that is too large is cut."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from app.domain.sources import Span
from app.text.lines import Kind, TextLine
from app.text.sentences import short_sentences

PROSE_CHARS = 900  # paragraphs on one topic are joined up to this size
LEAST_CHARS = 80
CAPTION_CHARS = 300
HEADER_CHARS = 1_500
MOST_TITLE_LINES = 4
MOST_HEADER_ROWS = 4

_TITLES = (Kind.HEADING, Kind.LABEL)
_BLOCKS = (Kind.ROW, Kind.ITEM, Kind.CODE)
_AMOUNT = re.compile(r"[|\s][$€£(−-]{0,2} ?\(?(?!(?:19|20)\d\d\b)\d[\d.,]*[ )%]{0,3}(?:\||$)")


@dataclass(frozen=True)
class Unit:
    """A paragraph or a few, a table with its caption, a list with its lead-in, or a definition with its term."""

    lines: Sequence[TextLine]

    @property
    def span(self) -> Span:
        return Span(self.lines[0].start, self.lines[-1].end)

    @cached_property
    def titles(self) -> list[TextLine]:
        """The headings and labels that it opens with."""
        return list(takewhile(lambda line: line.kind in _TITLES, self.lines))

    @cached_property
    def block(self) -> int | None:
        """Which of its lines is the first of a table, a list or code."""
        return next((index for index, line in enumerate(self.lines) if line.kind in _BLOCKS), None)


def units_of(text: str, lines: Sequence[TextLine], page_starts: Sequence[int]) -> list[Unit]:
    """Only a table runs on over the end of a page."""
    turns = {bisect_left(lines, start, key=lambda line: line.start) for start in page_starts}
    starts = [0] if lines else []
    for index in range(1, len(lines)):
        if not (_table_goes_on(text, lines, index) if index in turns else _belongs(text, lines, starts[-1], index)):
            starts.append(index)
    return [Unit(lines[first:last]) for first, last in pairwise([*starts, len(lines)])]


def cut(text: str, unit: Unit, size: int, page_starts: Sequence[int]) -> Iterator[Span]:
    """Pieces of about `size`, each within one page, that end with a row, an item, a paragraph or else a sentence."""
    start, end = unit.lines[0].start, None
    is_title = False
    for joint, kind in _joints(text, unit, size):
        if end is not None:
            turns = bisect_left(page_starts, end) != bisect_left(page_starts, joint.start + 1)
            if turns or (joint.end - start > size and not (is_title and end - start < min(size, CAPTION_CHARS))):
                yield Span(start, end)
                start = joint.start
        end, is_title = joint.end, kind in _TITLES or text[joint.end - 1] in ":："
    yield Span(start, unit.lines[-1].end)


def lead_of(text: str, unit: Unit, offset: int) -> str:
    """What a piece that starts there lacks: a table's caption, unit and header, or the lead-in of a list or of code."""
    lines = unit.lines
    at = max(bisect_left(lines, offset + 1, key=lambda line: line.start) - 1, 0)
    first = unit.block
    if first is None or first > at or lines[at].kind is Kind.PROSE:
        return ""
    above = [_last_words(text, line) for line in _caption(lines[max(first - MOST_TITLE_LINES - 1, 0) : first])]
    return "\n".join([*above, *_header(text, lines[first : min(at, first + MOST_HEADER_ROWS)])])


def _belongs(text: str, lines: Sequence[TextLine], first: int, index: int) -> bool:
    """Whether a line goes with the unit that started at `first`."""
    before, line = lines[index - 1], lines[index]
    is_parted = text.count("\n", before.end, line.start) > 1
    size = before.end - lines[first].start
    if line.kind is Kind.HEADING:
        return index - first < MOST_TITLE_LINES and all(each.kind in _TITLES for each in lines[first:index])
    if Kind.ENTRY in (before.kind, line.kind):
        return before.kind in (Kind.ENTRY, *_TITLES) and line.kind is Kind.ENTRY
    if before.kind in _TITLES or text[before.end - 1] in ":：":
        return True
    if line.kind is Kind.LABEL:
        return not is_parted and (size < LEAST_CHARS or _is_between_rows(lines, index))
    if line.kind is Kind.ROW:
        return not is_parted if before.kind is Kind.ROW else before.end - before.start <= CAPTION_CHARS
    if line.kind is Kind.CODE or (line.kind is Kind.ITEM and before.kind in (Kind.ITEM, Kind.CODE)):
        return True
    if before.kind is Kind.ROW and not is_parted and _is_between_rows(lines, index):
        return True
    if text[line.end - 1] in ":：" and size > CAPTION_CHARS:
        return False
    return line.end - lines[first].start <= PROSE_CHARS or (size < LEAST_CHARS and not is_parted)


def _is_between_rows(lines: Sequence[TextLine], index: int) -> bool:
    """As the name of a group of rows is, in a table that has no bars."""
    return lines[index - 1].kind is Kind.ROW and any(line.kind is Kind.ROW for line in lines[index + 1 : index + 3])


def _table_goes_on(text: str, lines: Sequence[TextLine], index: int) -> bool:
    before, row = (text[line.start : line.end] for line in lines[index - 1 : index + 1])
    return before[0] == row[0] == "|" and before.count("|") == row.count("|") and bool(_AMOUNT.search(row))


def _joints(text: str, unit: Unit, size: int) -> Iterator[tuple[Span, Kind]]:
    for start, end, kind, _ in unit.lines:
        if end - start <= (max(size, HEADER_CHARS) if kind is Kind.ROW else size):
            yield Span(start, end), kind
        else:
            yield from ((Span(start + a, start + b), kind) for a, b in short_sentences(text[start:end]))


def _caption(lines: Sequence[TextLine]) -> list[TextLine]:
    """The labels just above, and the sentence that leads to them."""
    labels = list(takewhile(lambda line: line.kind is Kind.LABEL, reversed(lines[-MOST_TITLE_LINES:])))
    prose = takewhile(lambda line: line.kind is Kind.PROSE, reversed(lines[: len(lines) - len(labels)][-1:]))
    return [*prose, *reversed(labels)]


def _last_words(text: str, line: TextLine) -> str:
    words = text[max(line.start, line.end - HEADER_CHARS) : line.end]
    return words if len(words) <= CAPTION_CHARS else words[list(short_sentences(words))[-1].start :]


def _header(text: str, lines: Sequence[TextLine]) -> list[str]:
    """The first row, and those under it that go on naming the columns."""
    rows = [
        text[line.start : min(line.end, line.start + HEADER_CHARS)]
        for line in takewhile(lambda line: line.kind is Kind.ROW, lines)
    ]
    more = takewhile(lambda row: not _AMOUNT.search(row) and re.search(r"^\| +\||\b(?:19|20)\d\d \|", row), rows[1:])
    return [*rows[:1], *more]
