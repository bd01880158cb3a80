"""The ranker that goes by words: it picks the passages worth reading. docs/quality.md states the rule."""

import asyncio
import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

from app.domain.sources import Candidate, Pick
from app.text.language import detect_language
from app.text.picking import Picker
from app.text.scoring import rarity
from app.text.terms import terms

WEAK = 0.3  # of the score of the best passage for the same query
WEAK_AT_FIRST = 0.15  # a source's best passage also shows what more it may hold
# Once this much of a source is picked, its next passage must be twice as good as another source's first.
SATED_CHARS = 3_000

_SATURATION = 1.2
_LENGTH_EFFECT = 0.75


class WordRanker:
    async def pick(self, question: str, candidates: Sequence[Candidate], budget: int) -> list[Pick]:
        return await asyncio.to_thread(pick_passages, question, candidates, budget)


def pick_passages(question: str, candidates: Sequence[Candidate], budget: int) -> list[Pick]:
    """Best first, so that the list can be cut short anywhere. Each query's best passage counts alike."""
    said: set[str] = set()
    pickers = [Picker(question, candidate, budget, said) for candidate in candidates]
    best: dict[str, float] = defaultdict(float)
    for candidate, picker in zip(candidates, pickers, strict=True):
        best[candidate.query] = max(best[candidate.query], picker.next_score())

    def place(number: int) -> tuple[float, int]:
        share = pickers[number].next_score() / (best[candidates[number].query] or 1)
        return -share / (1 + pickers[number].spent / SATED_CHARS), number

    queue = sorted(map(place, range(len(pickers))))
    picks: list[Pick] = []
    while queue:
        _, number = heapq.heappop(queue)
        room = budget - sum(picker.spent for picker in pickers)
        candidate = candidates[number]
        least = 0 if candidate.is_asked_for else WEAK if pickers[number].spent else WEAK_AT_FIRST
        if span := pickers[number].take(room, least * best[candidate.query]):
            picks.append(Pick(number, span))
            heapq.heappush(queue, place(number))
    return picks


def relevance(query: str, texts: Sequence[str]) -> list[float]:
    """BM25 among these texts, as a share of the best one's."""
    language = detect_language(" ".join([query, *(text[:500] for text in texts)]))
    counts = [Counter(terms(text, language)) for text in texts]
    lengths = [count.total() for count in counts]
    mean_length = sum(lengths) / max(len(texts), 1)
    scores = [0.0] * len(texts)
    for term in dict.fromkeys(terms(query, language)):
        holders = {index: count[term] for index, count in enumerate(counts) if term in count}
        for index, times in holders.items():
            damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths[index] / mean_length)
            scores[index] += rarity(len(holders), len(texts)) * times / (times + damping)
    best = max(scores, default=0) or 1
    return [score / best for score in scores]
