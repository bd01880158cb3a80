"""Running headers, footers and page numbers, known by their return on the pages nearby."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat

from app.documents.readers.layout.figures import UNIT
from app.documents.readers.layout.page import Line, Page

_NEARBY_PAGES = 6
_DEEPEST_LINES = 5
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(
    r"(?:page |p\. ?)?[-–— ]*(?:(?:[A-Z]{1,3}-)?\d{1,4}|[ivx]{1,6})[-–— .]*(?:(?:of|/) ?\d+)?", re.IGNORECASE
)


@dataclass
class Trimmed:
    """A running line is kept, apart from the body, where it is first seen and wherever it names a unit."""

    page: Page
    body: list[Line]
    header: list[Line] = field(default_factory=list)
    footer: list[Line] = field(default_factory=list)


class _Margin:
    """A line near the top or the bottom of a page."""

    def __init__(self, line: Line, page_number: int) -> None:
        self.line = line
        self.wording = _NUMBER.sub("0", line.text)
        self.numbers = [int(number) for number in _NUMBER.findall(line.text)]
        self.page_number = page_number
        ends = (line.cells[0].text, line.cells[-1].text)
        self.offsets = {int(end) - page_number for end in ends if _NUMBER.fullmatch(end)}

    def is_repeated_by(self, other: "_Margin") -> bool:
        if self.wording != other.wording:
            return False
        steps = {theirs - ours for ours, theirs in zip(self.numbers, other.numbers, strict=True)}
        turns_pages = other.page_number - self.page_number in steps
        return steps <= {0, other.page_number - self.page_number} and (turns_pages or self._is_level_with(other))

    def counts_pages_with(self, other: "_Margin") -> bool:
        """A chapter's name changes, but the page number beside it runs on."""
        return bool(self.offsets & other.offsets) and self._is_level_with(other)

    def _is_level_with(self, other: "_Margin") -> bool:
        return abs(self.line.baseline - other.line.baseline) < self.line.size


_Edges = tuple[list[_Margin], list[_Margin]]  # from the top down, and from the bottom up


def without_margins(pages: Iterable[tuple[Page, list[Line]]]) -> Iterator[Trimmed]:
    """Looks only a few pages ahead, so that memory does not grow with the document."""
    waiting: deque[tuple[Trimmed, _Edges]] = deque()
    passed: deque[_Edges] = deque(maxlen=_NEARBY_PAGES)
    seen: set[str] = set()
    for number, arrived in enumerate(chain(pages, repeat(None, _NEARBY_PAGES))):
        if arrived:
            page, lines = arrived
            top, bottom = ([_Margin(line, number) for line in end[:_DEEPEST_LINES]] for end in (lines, lines[::-1]))
            waiting.append((Trimmed(page, lines), (top, bottom)))
        if waiting and number >= _NEARBY_PAGES:
            trimmed, edges = waiting.popleft()
            _trim(trimmed, edges, [*passed, *(ahead for _, ahead in waiting)], seen)
            passed.append(edges)
            yield trimmed


def _trim(trimmed: Trimmed, edges: _Edges, nearby: list[_Edges], seen: set[str]) -> None:
    lines, height = trimmed.body, trimmed.page.height
    top = _running(edges[0], [other[0] for other in nearby], lines, height)
    bottom = _running(edges[1], [other[1] for other in nearby], lines[len(top) :][::-1], height)
    trimmed.body = lines[len(top) : len(lines) - len(bottom)]
    for margins, kept in ((top, trimmed.header), (bottom[::-1], trimmed.footer)):
        for margin in margins:
            is_new = margin.wording not in seen and not _PAGE_NUMBER.fullmatch(margin.line.text)
            if is_new or UNIT.search(margin.line.text):
                kept.append(margin.line)
            seen.add(margin.wording)


def _running(
    margins: list[_Margin], nearby: Sequence[list[_Margin]], inward: list[Line], height: float
) -> list[_Margin]:
    """The outermost lines that recur, as far as the last that stands clear of the body."""
    count = 0
    for depth, margin in enumerate(margins[: len(inward)]):
        line = margin.line
        is_outer = min(line.baseline, height - line.baseline) < 0.09 * height
        if not _recurs(margin, nearby, depth, is_outer) or _heads_columns(line, depth):
            break
        if depth + 1 == len(inward):
            return margins[: depth + 1 if _PAGE_NUMBER.fullmatch(line.text) else count]
        if abs(inward[depth + 1].baseline - line.baseline) > 1.6 * line.size:
            count = depth + 1
    return margins[:count]


def _recurs(margin: _Margin, nearby: Sequence[list[_Margin]], depth: int, is_outer: bool) -> bool:
    repeats = sum(any(map(margin.is_repeated_by, others)) for others in nearby)
    if _PAGE_NUMBER.fullmatch(margin.line.text):
        is_year = len(margin.line.text) == 4 and margin.line.text.isdigit()
        return repeats > 0 or (is_outer and depth == 0 and not is_year)
    if depth == 0 and sum(any(map(margin.counts_pages_with, others[:1])) for others in nearby) >= 2:
        return len(margin.line.cells) <= 3
    return repeats >= max(1 if is_outer else 2, len(nearby) / 3)


def _heads_columns(line: Line, depth: int) -> bool:
    """A long table repeats its header on every page, and each page needs it."""
    return len(line.cells) > (3 if depth == 0 else 2)
