"""Takes one source's best passages for a query in turn, each with enough around it to read well."""

import heapq
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from app.domain.sources import Candidate, Span
from app.text.cards import name_of, name_words
from app.text.outline import outline_of
from app.text.scoring import Concordance, Scores, concordance_of

ROOMY_CHARS = 3_000
READABLE_CHARS = 100
FRAGMENT_CHARS = 40
CONTENTS_WEIGHT = 0.3
# A search found the page for this query, so it counts for something even when it shares no word with it.
LEAST_SHARE = 0.25

_MENU_ITEM = re.compile(r"[^\d:|]{1,20}")


class Picker:
    """Scores are relative to the source's best passage, to its weight, and to how much of the query it holds."""

    def __init__(self, question: str, candidate: Candidate, budget: int, said: set[str]) -> None:
        """`said` holds the lines of what any picker has taken, so that a mirror gives only what it adds."""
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
        self._scores = Scores(self._concordance, candidate.query, question, name)
        self._taken: set[int] = set()
        self._closed = self._overlapping(candidate.skip)
        self._queue = [(-score, index) for index, score in enumerate(self._scores.all())]
        heapq.heapify(self._queue)
        share = LEAST_SHARE + (1 - LEAST_SHARE) * self._scores.share_held
        self._scale = candidate.weight * share / (self._front() or 1)

    def next_score(self) -> float:
        return self._front() * self._scale

    def take(self, room: int, least_score: float) -> Span | None:
        """The best passage that fits, with the neighbours that it needs, unless none is left that will do."""
        while self._queue and self.next_score() >= least_score and room >= (FRAGMENT_CHARS if self.spent else 1):
            _, index = heapq.heappop(self._queue)
            if self._is_free(index) and self._cost(range(index, index + 1)) <= room:
                taken = self._widened(range(index, index + 1), room)
                self._said.update(*map(self._lines, taken))
                self._taken.update(taken)
                self._scores.cover(taken)
                self.spent += self._cost(taken)
                return self._span(taken)
        return None

    def _front(self) -> float:
        """Brings the best passage to the front. Scores only fall, so only the front one needs scoring again."""
        while self._queue:
            known, index = self._queue[0]
            score = self._scores.of(index) * (CONTENTS_WEIGHT if self._outline.is_contents(self._spans[index]) else 1)
            if score >= -known * 0.999:
                return score
            heapq.heapreplace(self._queue, (-score, index))
        return 0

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
        return self._page.text[start] != "#" and self._page.page_at(before) == self._page.page_at(start)

    def _is_free(self, index: int) -> bool:
        return 0 <= index < len(self._spans) and index not in self._closed and not self._lines(index) <= self._said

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
