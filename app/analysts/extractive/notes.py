"""Reading without a model: keeps the pages that match the question or continue a kept one, and follows their names."""

import re
from dataclasses import dataclass
from math import ceil

from app.analysts.extractive.matching import Phrases, gist, names_in, share, subject_of
from app.analysts.extractive.quotes import Quote, best_quotes, without_code
from app.domain.judgements import Excerpt, Moves, Notes, Reading
from app.domain.report import Fact
from app.text.language import detect_language

PAGES_PER_ROUND = 4
QUOTES_PER_PAGE = 3
KEPT_SHARE = 0.6  # of the score of the page's best sentence
# A sentence with this share of the question's words answers it, unless the question names things to look up.
ANSWERING_SHARE = 0.75
ENOUGH_WORDS = 6  # of a long request, in one passage; of a short one, a third
LATER_QUERY_WEIGHT = 0.85
LATER_RESULT_DAMPING = 0.5
NAME_BONUS = 0.5
NAMED_CHARS = 1_500  # how far into a page's passages names are looked for

_IDENTIFIER = re.compile(r"\b[^\W_]*+_\w*")


@dataclass(frozen=True)
class _Page:
    source_id: str
    title: str
    passages: list[Excerpt]
    words: Phrases


def take_notes(reading: Reading) -> Notes:
    reader = _Reader(reading)
    pages = reader.best_pages()
    quotes = [quote for page in pages for quote in reader.quotes(page)]
    quoted = {quote.excerpt.id for quote in quotes}
    return Notes(
        facts=[Fact.quoting(quote.excerpt.title, quote.text, quote.excerpt.id) for quote in quotes],
        enough=any(map(reader.is_answered_by, quotes)),
        # A second look costs nothing, and a name learned meanwhile may show a passage's worth.
        unread=[passage.id for passage in reading.passages if passage.id not in quoted],
        moves=Moves(queries=reader.leads(pages)),
    )


class _Reader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._question = reading.sub_question.question
        self._language = detect_language(self._question)
        self._asked = Phrases(self._gist(self._question))
        self._known = Phrases(self._gist(" ".join(fact.statement for fact in reading.known)))
        self._names = [self._gist(name) for name in names_in(self._question)]

    def best_pages(self) -> list[_Page]:
        """Leaves room for the pages that later rounds will find."""
        reading = self._reading
        room = ceil(max(reading.sources_left, 1) / (reading.rounds_left + 1))
        pages = [page for page in self._pages() if self._bears_on_question(page)]
        return sorted(pages, key=self._worth, reverse=True)[: min(room, PAGES_PER_ROUND)]

    def quotes(self, page: _Page) -> list[Quote]:
        quotes = best_quotes(self._question, page.passages)
        return [quote for quote in quotes[:QUOTES_PER_PAGE] if quote.score >= KEPT_SHARE * quotes[0].score]

    def is_answered_by(self, quote: Quote) -> bool:
        return not self._names and share(self._asked, self._gist(quote.text)) >= ANSWERING_SHARE

    def leads(self, pages: list[_Page]) -> list[str]:
        """What a page leaves unanswered, with the names that it adds. The best page's get two tries."""
        queries = []
        for page in pages[:2]:
            lacking = [word for word in re.findall(r"\w+", self._question) if set(self._gist(word)) - {*page.words}]
            names = [name for name in names_in(self._prose(page)) if share(self._gist(name), self._asked) < 1]
            groups = [names[:3], names[3:9]] if page is pages[0] else [names[:3]]
            queries += [" ".join([*lacking, *group]) for group in groups if group and (lacking or self._names)]
        return queries

    def _prose(self, page: _Page) -> str:
        """Its best sentence first. The capitals of a heading, a table's cell or a constant mark no name."""
        text = "\n".join(without_code(passage.text) for passage in page.passages)
        lines = [line for line in text.splitlines() if not line.startswith(("#", "|"))]
        best = [quote.text for quote in self.quotes(page)[:1] if any(quote.text in line for line in lines)]
        return _IDENTIFIER.sub("", "\n".join([*best, *lines]))[:NAMED_CHARS]

    def _gist(self, text: str) -> list[str]:
        return gist(text, self._language)

    def _pages(self) -> list[_Page]:
        by_source: dict[str, list[Excerpt]] = {}
        for passage in self._reading.passages:
            by_source.setdefault(passage.source_id, []).append(passage)
        return [
            _Page(key, each[0].title, each, Phrases(self._gist(" ".join(passage.in_context for passage in each))))
            for key, each in by_source.items()
        ]

    def _bears_on_question(self, page: _Page) -> bool:
        """A provider returns its best pages even when none is about what was asked."""
        if self._reading.known:  # a lead from a kept page found it
            return any(share(self._gist(query), page.words) for query in self._reading.tried)
        wanted = {word for word in self._asked if len(word) > 1}
        needed = min(len(wanted) / 3, ENOUGH_WORDS)
        held = max(len(wanted.intersection(self._gist(passage.in_context))) for passage in page.passages)
        return (held > 0 and held >= needed) or any(map(page.words.hold, self._names))

    def _worth(self, page: _Page) -> float:
        subject = self._gist(subject_of(page.title))
        is_about_a_name = self._asked.hold(subject) or self._known.hold(subject)
        has_a_new_name = any(page.words.hold(name) and not self._known.hold(name) for name in self._names)
        unanswered = [word for word in self._asked if word not in self._known]
        matching = (2 * share(self._asked, page.words) + share(unanswered, page.words)) / 3
        return self._standing(page) + matching + NAME_BONUS * (is_about_a_name + has_a_new_name)

    def _standing(self, page: _Page) -> float:
        """Its best place in the results. The provider knows which words are rare, which a few passages cannot tell."""
        places = (
            LATER_QUERY_WEIGHT**order / (1 + LATER_RESULT_DAMPING * sources.index(page.source_id))
            for order, sources in enumerate(self._reading.results.values())
            if page.source_id in sources
        )
        return max(places, default=0)
