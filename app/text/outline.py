"""A source's outline: its sections and its units, as spans of its stored text."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from threading import Condition

from cachetools import LRUCache, cached

from app.domain.sources import Page, Span
from app.text.copies import Sketch
from app.text.language import detect_language
from app.text.length import shorten
from app.text.lines import TERM_LEVEL, Kind, TextLine, lines_of
from app.text.places import Place, has_ocr_mark, page_marks
from app.text.units import MOST_TITLE_LINES, PROSE_CHARS, Unit, cut, lead_of, units_of

WHOLE_CHARS = 4_500  # a table, list or block of code up to this size stays whole: about a printed page
PIECE_CHARS = 1_500
TITLE_CHARS = 120
PATH_DEPTH = 3
PRINTED_PATH_DEPTH = 2  # the ranks of a PDF's headings are a guess
TERM_WORDS = 7
TERM_REACH = 4_000
COVER_CHARS = 500
LEAST_COVERED_PAGES = 4  # anything shorter starts with its content
REMEMBERED_CHARS = 12_000_000

_PAGE_NUMBER = re.compile(r"[^\W\d]\W{1,200}?(\d{1,4})[ |]*$")
_ARGUMENTS = re.compile(r"(?<=\w)\(.*| \( .*")
_COMMAND = re.compile(r"^[/$>]|^\w+ -\w| [<>|] ")
_LOWER_CASE_NEXT = re.compile(r"\s*[a-zà-ÿа-я]")
_LEAST_CONTENTS_LINES = 4
_RUN_IN = re.compile(r"##+ (?:\D*:|[^\d\s]+(?: [^\sA-Z\d]\S*){2} .*\.)")  # a lead-in or a sentence, set in bold
_LONG_SENTENCE = re.compile(r"^(?!\|).{100,}[.。]$", re.MULTILINE)
_ENTRY = re.compile(r"\n[|*†# ]{0,6}(?:\[\d{1,3}\]|\(?\d{1,3}\.\d{1,3}\)?(?:\(\w\))?)[|*†+ ]{1,9}(?=[^\W\d])")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b|\d/\d\d?/\d\d\b")
_LEAST_ENTRIES = 8
_ENTRY_CHARS = range(70, 1_200)
_DATED_SHARE = 0.7


@dataclass
class OutlineSection:
    """From a heading to the next one of its rank. A term or a caption opens a section of the lowest rank."""

    title: str
    level: int
    start: int
    end: int
    parent: "OutlineSection | None" = None

    @property
    def is_term(self) -> bool:
        return self.level == TERM_LEVEL


class Outline:
    def __init__(self, text: str, page_starts: Sequence[int] = ()) -> None:
        self.text = text
        self._page_starts = page_starts
        self._marks = {} if page_starts else page_marks(text)
        self._turns = page_starts or list(self._marks)
        self.units = units_of(text, lines_of(text), self._turns)
        self.sections = self._sections()
        self._unit_starts = [unit.lines[0].start for unit in self.units]
        self._section_starts = [section.start for section in self.sections]
        self._contents_pages: dict[int, bool] = {}

    @cached_property
    def language(self) -> str:
        return detect_language(self.text)

    @cached_property
    def passages(self) -> list[Span]:
        """The whole text in order: each unit, or its pieces."""
        return self.cut_to(2 * PROSE_CHARS, WHOLE_CHARS)

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch(self.text)

    @property
    def cover(self) -> str:
        """What a printed source says of itself before its first paragraph."""
        if len(self._page_starts) < LEAST_COVERED_PAGES:
            return ""
        opening = self.text[: min(self._page_starts[1], 4 * COVER_CHARS)]
        return _LONG_SENTENCE.split(opening)[0][:COVER_CHARS]

    def cut_to(self, prose_chars: int, block_chars: int) -> list[Span]:
        spans: list[Span] = []
        for unit in self.units:
            whole = prose_chars if unit.block is None else block_chars
            start, end = unit.span
            size = whole if end - start <= whole else min(whole, PROSE_CHARS if unit.block is None else PIECE_CHARS)
            is_whole = end - start <= size and self.is_one_page(start, end - 1)
            spans += [unit.span] if is_whole else cut(self.text, unit, size, self._turns)
        return spans

    def lead(self, span: Span) -> str:
        """What a piece of a table, a list or code must repeat to be understood."""
        unit = self._unit_at(span.start)
        return lead_of(self.text, unit, span.start) if unit and unit.lines[0].start < span.start else ""

    def with_lead(self, span: Span) -> str:
        return "\n".join(filter(None, (self.lead(span), self.text[span.start : span.end])))

    def path(self, span: Span) -> list[OutlineSection]:
        """The nearest sections that it is in, the widest first. One that it opens with counts."""
        unit = self._unit_at(span.start)
        titles = unit.titles[:MOST_TITLE_LINES] if unit else []
        offset = max([span.start, *(line.start for line in titles if line.start < span.end)])
        place = bisect_right(self._section_starts, offset)
        section = self.sections[place - 1] if place else None
        path: list[OutlineSection] = []
        while section and len(path) < (PRINTED_PATH_DEPTH if self._page_starts else PATH_DEPTH):
            if offset < section.end:
                path.insert(0, section)
            section = section.parent
        return path

    def section(self, span: Span) -> str:
        """The heading to cite it by."""
        path = self.path(span)
        term = path[-1].title if path and ": " not in path[-1].title else ""  # a header's field names no place
        return next((each.title for each in reversed(path) if not each.is_term), term)

    def heading(self, span: Span) -> str:
        """All that it needs from above: the headings on one line, which may be empty, and then its lead."""
        lead = self.lead(span)
        titles = [each.title for each in self.path(span) if each.start < span.start and each.title not in lead]
        while len(titles) > 1 and sum(map(len, titles)) > TITLE_CHARS:
            del titles[0]
        return f"{' > '.join(titles)}\n{lead}".rstrip()

    def goes_on(self, span: Span) -> bool:
        """Whether it stops in the middle of a table, a list or code, or at the foot of a page in that of a sentence."""
        unit = self._unit_at(span.end - 1)
        if unit and span.end < unit.span.end:
            return unit.block is not None
        return bool(self._page_starts and _LOWER_CASE_NEXT.match(self.text, span.end))

    def place(self, span: Span) -> Place:
        """As far as the text itself marks it."""
        unit, turn = self._unit_at(span.start), bisect_right(self._turns, span.start)
        marked = self._marks[self._turns[turn - 1]] if self._marks and turn else Place()
        return marked._replace(ocr=has_ocr_mark(self.text, unit.span.start if unit else 0, span.end))

    def is_one_page(self, offset: int, other: int) -> bool:
        return bisect_right(self._turns, offset) == bisect_right(self._turns, other)

    def opens_section(self, offset: int) -> bool:
        place = bisect_right(self._section_starts, offset)
        return bool(place) and self._section_starts[place - 1] == offset

    def is_contents(self, span: Span) -> bool:
        """Whether most of its lines only name a section, or end in page numbers that rise."""
        unit = self._unit_at(span.start)
        if unit and unit.lines[-1].kind is Kind.ENTRY:
            return True
        return self._reads_as_contents(span) or self._is_contents_page(bisect_right(self._page_starts, span.start))

    def is_references(self, span: Span) -> bool:
        """Whether it is in a printed list of other documents, such as a bibliography or an index of exhibits."""
        return any(each.start <= (span.start + span.end) // 2 < each.end for each in self._reference_lists)

    @cached_property
    def _reference_lists(self) -> list[Span]:
        """Long runs of numbered entries, nearly all with a year. A contract's clauses are numbered too, but undated."""
        starts = [found.start() for found in _ENTRY.finditer(self.text)] if self._page_starts else []
        entries = map(Span._make, pairwise(starts))
        runs = (list(run) for fits, run in groupby(entries, lambda at: at.end - at.start < _ENTRY_CHARS.stop) if fits)
        return [
            Span(run[0].start, min(run[-1].end + _ENTRY_CHARS.start, len(self.text)))
            for run in runs
            if len(run) >= _LEAST_ENTRIES
            and run[-1].end - run[0].start >= _ENTRY_CHARS.start * len(run)
            and sum(bool(_YEAR.search(self.text, *each)) for each in run) >= _DATED_SHARE * len(run)
        ]

    def _reads_as_contents(self, span: Span) -> bool:
        if self.text.count("\n", *span) < _LEAST_CONTENTS_LINES - 1:
            return False
        lines = list(filter(None, self.text[span.start : span.end].split("\n")))
        named = sum(self._last_titled.get(line.lstrip("-# "), 0) >= span.end for line in lines)
        return 2 * max(named, len(self._rising_pages(lines))) > len(lines)

    def _is_contents_page(self, number: int) -> bool:
        if number and number not in self._contents_pages:
            page = self.text[slice(*[*self._page_starts[number - 1 : number + 1], None][:2])]
            self._contents_pages[number] = 2 * sum(map(len, self._rising_pages(page.split("\n")))) > len(page)
        return self._contents_pages.get(number, False)

    def _rising_pages(self, lines: list[str]) -> list[str]:
        """The lines that end in one of its page numbers, if those only rise."""
        figured = (line for line in lines if self._page_starts and line.rstrip(" |")[-1:].isdigit())
        ends = [(line, int(found[1])) for line in figured if (found := _PAGE_NUMBER.search(line[-220:]))]
        pages = [page for _, page in ends]
        rises = len(pages) >= _LEAST_CONTENTS_LINES and pages == sorted(pages)
        return [line for line, _ in ends] if rises and pages[0] < pages[-1] <= len(self._page_starts) else []

    @cached_property
    def _last_titled(self) -> dict[str, int]:
        return {section.title: section.start for section in self.sections}

    def _unit_at(self, offset: int) -> Unit | None:
        place = bisect_right(self._unit_starts, offset)
        return self.units[place - 1] if place else None

    def _sections(self) -> list[OutlineSection]:
        sections: list[OutlineSection] = []
        parent = None
        for section in (each for unit in self.units for each in self._opened_by(unit)):
            while parent and parent.level >= section.level:
                parent.end, parent = min(parent.end, section.start), parent.parent
            section.parent, parent = parent, section
            sections.append(section)
        return sections

    def _opened_by(self, unit: Unit) -> Iterator[OutlineSection]:
        """Its headings, and the labels that it starts with, or the last of them if they are a long list."""
        titles = unit.titles
        labels = [line for line in titles if line.kind is Kind.LABEL]
        for line in titles:
            if line.kind is Kind.HEADING:
                title = self._title([line])
                # In print the next such heading is easily missed, and this one must not speak for its text.
                is_run_in = self._page_starts and _RUN_IN.fullmatch(self.text, line.start, line.end)
                end = min(line.start + TERM_REACH, len(self.text)) if is_run_in else len(self.text)
                yield OutlineSection(title, line.level, line.start, end)
        if labels and labels[-1] is titles[-1] and len(titles) < len(unit.lines) and self._is_term(labels[-1]):
            is_one = len(titles) == len(labels) < MOST_TITLE_LINES and all(map(self._is_term, labels))
            labels = labels if is_one else labels[-1:]
            # In print a label may be anything from a term to a signature, so there it speaks for no more than its unit.
            is_local = self._page_starts or unit.lines[len(titles)].kind is Kind.ROW
            end = unit.span.end if is_local else min(labels[0].start + TERM_REACH, len(self.text))
            yield OutlineSection(self._title(labels), TERM_LEVEL, labels[0].start, end)

    def _is_term(self, label: TextLine) -> bool:
        """A few words or a signature, rather than a sentence without its stop, or a command."""
        words = self.text[label.start : label.end]
        return _ARGUMENTS.sub("", words).count(" ") < TERM_WORDS and not _COMMAND.search(words)

    def _title(self, lines: Sequence[TextLine]) -> str:
        return shorten(" / ".join(self.text[line.start : line.end].lstrip("# ") for line in lines), TITLE_CHARS)


def place_of(page: Page, span: Span) -> Place:
    marked = outline_of(page).place(span)
    return marked._replace(page=marked.page or page.page_at(span.start))


def outline_of(page: Page) -> Outline:
    return _outline(page.text, tuple(page.page_starts))


# A source is ranked in round after round, by several researchers at once, and the same documents in run after run.
@cached(
    LRUCache(REMEMBERED_CHARS, lambda outline: min(len(outline.text) + 500, REMEMBERED_CHARS)), condition=Condition()
)
def _outline(text: str, page_starts: tuple[int, ...]) -> Outline:
    return Outline(text, page_starts)
