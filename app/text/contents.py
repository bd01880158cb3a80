"""Finding the way in a source: a short list of its sections, and the text at a place that a reader names."""

import heapq
from bisect import bisect_left, bisect_right

from app.domain.sources import Page, Span
from app.text.length import shorten
from app.text.outline import Outline, OutlineSection, outline_of
from app.text.scoring import Scores, concordance_of
from app.text.terms import spaced, terms

ENTRY_CHARS = 60
ENOUGH_HEADINGS = 8  # with fewer, terms are listed too
LEAST_SECTION_CHARS = 400  # a shorter one is a line of a contents page, or a heading that only leads to the next
READ_ON_CHARS = 2_500
MOST_READ_ON_CHARS = 6_000
MOST_FOUND = 20
HOLDS_ALL = 2


def contents_of(page: Page, about: str, chars: int) -> str:
    """The sections that fit, in order and with their pages: the largest, and those that `about` has words of."""
    outline = outline_of(page)
    wanted = set(terms(about, outline.language)).difference(terms(page.title, outline.language))

    def worth(section: OutlineSection) -> float:
        named = len(wanted.intersection(terms(section.title, outline.language)))
        return float(_size(section) ** 0.5 * (1 + 2 * named) * (0.5 if section.is_term else 1))

    headed = [section for section in outline.sections if not section.is_term]
    entries: dict[str, OutlineSection] = {}
    for section in sorted(headed if len(headed) >= ENOUGH_HEADINGS else outline.sections, key=worth, reverse=True):
        title = shorten(section.title, ENTRY_CHARS)
        if _size(section) >= LEAST_SECTION_CHARS and title not in entries and (chars := chars - len(title) - 8) >= 0:
            entries[title] = section
    in_order = sorted(entries.items(), key=lambda entry: entry[1].start)
    return " | ".join(f"{title} p.{at}" if (at := page.page_at(each.start)) else title for title, each in in_order)


def section_named(page: Page, name: str) -> Span | None:
    """The section whose title has the most of these words and the fewest others; of equals, the longest."""
    outline = outline_of(page)
    wanted = set(terms(name.rpartition(" > ")[2], outline.language))
    above = set(terms(name.rpartition(" > ")[0], outline.language))

    def fit(section: OutlineSection) -> tuple[float, bool, bool, float, int]:
        words = set(terms(section.title, outline.language))
        is_under = bool(above and section.parent and above <= set(terms(section.parent.title, outline.language)))
        is_bare = _size(section) < LEAST_SECTION_CHARS and outline.is_contents(_passage_at(outline, section.start))
        held = len(wanted & words)
        return held / (len(wanted) or 1), not is_bare, is_under, round(held / (len(words) or 1)), _size(section)

    best = max(outline.sections, key=fit, default=None)
    if best is None or fit(best)[0] <= 0.5:
        return None
    # Where the end of a section is a guess, what follows may well belong to it.
    is_unsure = best.is_term or _size(best) < (LEAST_SECTION_CHARS if page.page_starts else len(best.title) + 20)
    return Span(best.start, max(best.end, best.start + READ_ON_CHARS * is_unsure))


def pages_from(page: Page, first: int, last: int) -> Span | None:
    starts = [*page.page_starts, len(page.text)]
    first, last = first - page.first_page, min(max(first, last) - page.first_page + 1, len(page.page_starts))
    return Span(starts[first], starts[last]) if 0 <= first < last else None


def text_after(page: Page, offset: int) -> Span:
    """To the end of the section, within bounds."""
    headed = [each for each in outline_of(page).path(Span(offset - 1, offset)) if not each.is_term]
    rest = headed[-1].end - offset if headed else MOST_READ_ON_CHARS
    return Span(offset, offset + min(max(rest, READ_ON_CHARS), MOST_READ_ON_CHARS))


def passages_in(page: Page, place: Span) -> list[Span]:
    """In order. One that starts before the place is cut to it."""
    passages = outline_of(page).passages
    first = bisect_right(passages, place.start, key=lambda span: span.end)
    last = bisect_left(passages, place.end, key=lambda span: span.start)
    return [
        Span(end - len(page.text[max(start, place.start) : end].lstrip()), end) for start, end in passages[first:last]
    ]


def passages_holding(page: Page, words: str, about: str) -> list[tuple[Span, float]]:
    """Those with most of the words, best first. One that has them all scores `HOLDS_ALL` or more, and no other does."""
    outline = outline_of(page)
    concordance = concordance_of(outline)
    wanted = set(map(spaced, terms(words, outline.language)))
    held = [
        sum(map((own + above).__contains__, wanted))
        for own, above in zip(concordance.own, concordance.above, strict=True)
    ]
    scores = Scores(concordance, words, about, page.title).all()
    best = max(scores, default=0) or 1
    found = [
        (index, (HOLDS_ALL if count == len(wanted) else count / len(wanted)) + scores[index] / best)
        for index, count in enumerate(held)
        if 2 * count > len(wanted)
    ]
    found = heapq.nlargest(MOST_FOUND, found, key=lambda each: each[1])
    return [(span, score) for index, score in found if not outline.is_contents(span := concordance.spans[index])]


def _size(section: OutlineSection) -> int:
    return section.end - section.start


def _passage_at(outline: Outline, offset: int) -> Span:
    return outline.passages[bisect_right(outline.passages, offset, key=lambda span: span.start) - 1]
