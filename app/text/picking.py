"""Takes one source's best passages for a query in turn, each with enough around it to read well."""

import heapq
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from app.domain.sources import Candidate, Span
from app.text.cards import name_of, name_words
from app.text.outline import outline_of
from app.text.scoring import Concordance, Scores, concordance_of
from app.text.units import PROSE_CHARS
from app.text.urls import is_document

ROOMY_CHARS = 3_000
READABLE_CHARS = 130
FRAGMENT_CHARS = 40
SIZE_EFFECT = 0.3
POINTER_WEIGHT = 0.3  # of contents and references, which only say where something is
# A search found the page for this query, so it counts for something even when it shares no word with it.
LEAST_SHARE = 0.1
NAMED_FLOOR = 0.4
NAMED_BONUS = 0.6
SHORT_CHARS = 20_000

_MENU_ITEM = re.compile(r"[^\d:|]{1,20}")


class Picker:
    """Scores are relative to the source's best passage, to its weight, and to how well it answers the query."""

    def __init__(self, question: str, candidate: Candidate, budget: int, said: Sequence[set[str]]) -> None:
        """`said` are the lines that it and other pickers have taken, so that a mirror gives only what it adds."""
        self.spent = 0
        self._said = said
        self._page = candidate.page
        self._outline = outline = outline_of(candidate.page)
        if budget >= ROOMY_CHARS:
            self._concordance = concordance_of(outline)
        else:  # better spent on sentences than on paragraphs
            self._concordance = Concordance(outline, outline.cut_to(prose_chars=0, block_chars=budget * 3 // 4))
        self._spans = self._concordance.spans
        name = " ".join([candidate.page.title, *name_words(name_of(candidate.page.url))])
        self._scores = Scores(self._concordance, _without_file(candidate), question, name)
        self._worths: dict[int, float] = {}
        self._taken: set[int] = set()
        self._closed = self._overlapping(candidate.skip)
        self._queue = [(-score, index) for index, score in enumerate(self._scores.all())]
        heapq.heapify(self._queue)
        # All of a short source that is named for the query bears on it, whatever words a passage uses.
        self._floor = NAMED_FLOOR * self._scores.share_named**2 * min(SHORT_CHARS / (len(outline.text) or 1), 1)
        self._best = self._front() or 1
        self._weight = candidate.weight * self._strength()

    def next_score(self) -> float:
        return self._weight * (self._floor + (1 - self._floor) * self._front() / self._best)

    def _strength(self) -> float:
        """How well the source answers the query, by its name and its best passage."""
        if not self._queue:
            return 0
        best = self._queue[0][1]
        held = self._scores.share_held(best) ** 3 * self._worth(best)
        return (LEAST_SHARE + held) * (1 + NAMED_BONUS * self._scores.share_named)

    def take(self, room: int, least_score: float) -> Span | None:
        """The best passage that fits, with the neighbours that it needs, unless none is left that will do."""
        while (
            self._queue
            and (score := self.next_score()) >= least_score
            and room >= (FRAGMENT_CHARS if self.spent else 1)
        ):
            _, index = heapq.heappop(self._queue)
            cost = self._cost(range(index, index + 1))
            # A page-long table takes the room of several paragraphs, and must be that much surer.
            if (
                cost <= room
                and score >= least_score * max(cost / PROSE_CHARS, 1) ** SIZE_EFFECT
                and self._is_free(index)
            ):
                taken = self._widened(range(index, index + 1), room)
                for said in self._said:
                    said.update(*map(self._lines, taken))
                self._taken.update(taken)
                self._scores.cover(taken)
                self.spent += self._cost(taken)
                return self._span(taken)
        return None

    def _front(self) -> float:
        """Brings the best passage to the front. Scores only fall, so only the front one needs scoring again."""
        while self._queue:
            known, index = self._queue[0]
            score = self._scores.of(index) * self._worth(index)
            if score >= -known * 0.999:
                return score
            heapq.heapreplace(self._queue, (-score, index))
        return 0

    def _worth(self, index: int) -> float:
        if index not in self._worths:
            span = self._spans[index]
            only_points = self._outline.is_references(span) or self._outline.is_contents(span)
            self._worths[index] = POINTER_WEIGHT if only_points else 1
        return self._worths[index]

    def _widened(self, run: range, room: int) -> range:
        """Adds the better neighbour until the passage stands by itself or meets one that does."""
        while self._cost(run) < READABLE_CHARS and self._taken.isdisjoint((run.start - 1, run.stop)):
            sides = {run.stop: range(run.start, run.stop + 1), run.start - 1: range(run.start - 1, run.stop)}
            fitting = [
                side
                for side, wider in sides.items()
                if self._is_free(side) and self._runs_on(max(side, run.start)) and self._cost(wider) <= room
            ]
            if not fitting:
                break
            run = sides[max(fitting, key=self._scores.of)]
        return run

    def _runs_on(self, index: int) -> bool:
        """Whether a passage continues the one before it: under the same heading, and on the same page."""
        before, start = self._spans[index - 1].start, self._spans[index].start
        return not self._outline.opens_section(start) and self._outline.is_one_page(before, start)

    def _is_free(self, index: int) -> bool:
        if not 0 <= index < len(self._spans) or index in self._closed:
            return False
        return not any(map(self._lines(index).issubset, self._said))

    def _lines(self, index: int) -> set[str]:
        """Without the odd word of a menu, by which a mirror may differ."""
        lines = {" ".join(line.split()) for line in self._page.text[slice(*self._spans[index])].split("\n")}
        return {line for line in lines if line and not _MENU_ITEM.fullmatch(line)} or lines

    def _span(self, run: range) -> Span:
        return Span(self._spans[run[0]].start, self._spans[run[-1]].end)

    def _cost(self, run: range) -> int:
        return len(self._outline.with_lead(self._span(run)))

    def _overlapping(self, spans: Sequence[Span]) -> set[int]:
        return {
            index
            for start, end in spans
            for index in range(
                bisect_right(self._spans, start, key=lambda span: span.end),
                bisect_left(self._spans, end, key=lambda span: span.start),
            )
        }


def _without_file(candidate: Candidate) -> str:
    """The query, less the name of the file, which has done its work in finding it."""
    url = candidate.page.url
    if not is_document(url):
        return candidate.query
    return re.sub(rf"\S*{re.escape(url.rpartition('/')[2])}", " ", candidate.query, flags=re.IGNORECASE)
