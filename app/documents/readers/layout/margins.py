"""Running headers, footers and page numbers, known by their return on the pages nearby."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from statistics import median

from app.documents.readers.layout.page import PrintedLine, PrintedPage
from app.documents.readers.layout.words import UNIT, is_figure

_NEARBY_PAGES = 6
_DEEPEST_LINES = 5
_SMALLEST_BODY = 9
_MARGIN, _OUTER_MARGIN = 0.135, 0.09  # of the height
_NAMES_PAGE = re.compile(r"\b(?:page|seite|p[aá]gina) ?\|? ?\d|\d ?(?:/|of|von|de|sur) ?\d+$|[页頁]", re.IGNORECASE)
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(
    r"(?:page |p\. ?)?[-–— ]*(?:(?:[A-Z]{1,3}-)?\d{1,4}|[ivx]{1,6})[-–— .]*(?:(?:of|/) ?\d+)?", re.IGNORECASE
)


@dataclass
class Trimmed:
    """A running line is kept, apart from the body, where it is first seen and wherever it names a unit."""

    page: PrintedPage
    body: list[PrintedLine]
    header: list[PrintedLine] = field(default_factory=list)
    footer: list[PrintedLine] = field(default_factory=list)


class _Margin:
    """One of the first or last lines of a page."""

    def __init__(self, line: PrintedLine, page_number: int, page_height: float, beside: Sequence[PrintedLine]) -> None:
        self.line = line
        near = (each for each in beside if abs(each.baseline - line.baseline) < 3.5 * line.size)
        self.is_by_number = any(each is not line and _PAGE_NUMBER.fullmatch(each.text) for each in near)
        self.inset = min(line.baseline, page_height - line.baseline) / max(page_height, 1)
        self.page_number = page_number
        ends = (line.cells[0].text, line.cells[-1].text)
        self.offsets = {int(end) - page_number for end in ends if _NUMBER.fullmatch(end)}
        self.wording = _NUMBER.sub("0", line.text)
        self.numbers = list(_NUMBER.finditer(line.text))

    def is_repeated_by(self, other: "_Margin") -> bool:
        """Only a page number may differ. Where pages end early, it and the lines by it are found at any height."""
        if self.wording != other.wording:
            return False
        pairs = zip(self.numbers, other.numbers, strict=True)
        changed = [(ours, int(theirs[0]) - int(ours[0])) for ours, theirs in pairs if ours[0] != theirs[0]]
        if not changed:
            return self.is_by_number or (self.inset < _MARGIN and self._is_level_with(other))
        (number, step), *more = changed
        return not more and step == other.page_number - self.page_number and self._may_be_page_number(number)

    def _may_be_page_number(self, number: re.Match[str]) -> bool:
        """Unlike an invoice's number, which also goes up by one."""
        text = self.line.text
        if self.offsets or _PAGE_NUMBER.fullmatch(text) or _NAMES_PAGE.search(text):
            return True
        return (number.start() == 0 or number.end() == len(text)) and int(number[0]) < self.page_number + 10

    def counts_pages_with(self, other: "_Margin") -> bool:
        """A chapter's name changes, but the page number beside it runs on."""
        return bool(self.offsets & other.offsets) and self._is_level_with(other)

    def _is_level_with(self, other: "_Margin") -> bool:
        return abs(self.line.baseline - other.line.baseline) < self.line.size


_Edges = tuple[list[_Margin], list[_Margin]]  # from the top down, and from the bottom up


def without_margins(pages: Iterable[tuple[PrintedPage, list[PrintedLine]]]) -> Iterator[Trimmed]:
    """Looks only a few pages ahead, so that memory does not grow with the document."""
    waiting: deque[tuple[Trimmed, _Edges]] = deque()
    passed: deque[_Edges] = deque(maxlen=_NEARBY_PAGES)
    seen: set[str] = set()
    for number, arrived in enumerate(chain(pages, repeat(None, _NEARBY_PAGES))):
        if arrived:
            page, lines = arrived
            top, bottom = (
                [_Margin(line, number, page.height, end[:2]) for line in end[:_DEEPEST_LINES]]
                for end in (lines, lines[::-1])
            )
            waiting.append((Trimmed(page, lines), (top, bottom)))
        if waiting and number >= _NEARBY_PAGES:
            trimmed, edges = waiting.popleft()
            _trim(trimmed, edges, [*passed, *(ahead for _, ahead in waiting)], seen)
            passed.append(edges)
            yield trimmed


def _trim(trimmed: Trimmed, edges: _Edges, nearby: list[_Edges], seen: set[str]) -> None:
    lines = trimmed.body
    top = _running(edges[0], [other[0] for other in nearby], lines)
    bottom = _running(edges[1], [other[1] for other in nearby], lines[len(top) :][::-1])
    trimmed.body = lines[len(top) : len(lines) - len(bottom)]
    for margins, kept in ((top, trimmed.header), (bottom[::-1], trimmed.footer)):
        for margin in margins:
            is_new = margin.wording not in seen and not _PAGE_NUMBER.fullmatch(margin.line.text)
            if is_new or UNIT.search(margin.line.text):
                kept.append(margin.line)
            seen.add(margin.wording)


def _running(margins: list[_Margin], nearby: Sequence[list[_Margin]], inward: list[PrintedLine]) -> list[_Margin]:
    """The outermost lines that recur, as far as the last that stands clear of the body."""
    count, usual = 0, max(median([line.size for line in inward] or [0]), _SMALLEST_BODY)
    for depth, margin in enumerate(margins[: len(inward)]):
        line = margin.line
        is_title = line.size > 1.25 * usual and not _PAGE_NUMBER.fullmatch(line.text)
        if is_title or not _recurs(margin, nearby, depth) or _heads_columns(line, depth):
            break
        if depth + 1 == len(inward):
            return margins[: depth + 1 if _PAGE_NUMBER.fullmatch(line.text) else count]
        if abs(inward[depth + 1].baseline - line.baseline) > 1.6 * line.size:
            count = depth + 1
    return margins[:count]


def _recurs(margin: _Margin, nearby: Sequence[list[_Margin]], depth: int) -> bool:
    is_outer = margin.inset < _OUTER_MARGIN
    repeats = sum(any(map(margin.is_repeated_by, others)) for others in nearby)
    if _PAGE_NUMBER.fullmatch(margin.line.text):
        is_year = len(margin.line.text) == 4 and margin.line.text.isdigit()
        return repeats > 0 or (is_outer and depth == 0 and not is_year)
    if (
        depth == 0
        and margin.inset < _MARGIN
        and sum(any(map(margin.counts_pages_with, others[:1])) for others in nearby) >= 2
    ):
        return len(margin.line.cells) <= 3 and sum(is_figure(cell.text) for cell in margin.line.cells) == 1
    return repeats >= max(1 if is_outer else 2, len(nearby) / 3)


def _heads_columns(line: PrintedLine, depth: int) -> bool:
    """A long table repeats its header on every page, and each page needs it."""
    return len(line.cells) > (3 if depth == 0 else 2)
