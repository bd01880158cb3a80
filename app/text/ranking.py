"""The ranker that goes by words: it picks the passages worth reading. docs/quality.md states the rule."""

import asyncio
import heapq
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from app.domain.sources import Candidate, Pick
from app.text.language import detect_language
from app.text.outline import WHOLE_CHARS
from app.text.picking import ROOMY_CHARS, Picker
from app.text.scoring import rarity
from app.text.terms import spaced, spelled_out, terms
from app.text.urls import is_document

WEAK = 0.33  # of the score of the best passage for the same query
# A source's best passage also shows what more it may hold. In a shorter source it is less often a chance match.
WEAK_AT_FIRST = 0.22
LONG_CHARS = 25_000
# Once this much of a source is picked, its next passage must be twice as good as another source's first.
SATED_CHARS = 3_000

_SATURATION = 1.2
_LENGTH_EFFECT = 0.75
# The same evidence is weighed for one query after another.
_spelled = lru_cache(maxsize=500)(spelled_out)


class WordRanker:
    async def pick(self, question: str, candidates: Sequence[Candidate], budget: int) -> list[Pick]:
        return await asyncio.to_thread(pick_passages, question, candidates, budget)


def pick_passages(question: str, candidates: Sequence[Candidate], budget: int) -> list[Pick]:
    """Best first, so that the list can be cut short anywhere. Each query's best passage counts alike."""
    said: dict[tuple[str, str], set[str]] = defaultdict(set)
    pickers = [Picker(question, each, budget, [said[key] for key in _circles(each)]) for each in candidates]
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
        least = _bar(candidates[number], budget, is_first=not pickers[number].spent) * best[candidates[number].query]
        if span := pickers[number].take(room, least):
            picks.append(Pick(number, span))
            heapq.heappush(queue, place(number))
    return picks


def _bar(candidate: Candidate, budget: int, is_first: bool) -> float:
    """The share of its query's best score that a passage needs."""
    if candidate.is_asked_for or budget < ROOMY_CHARS:
        return 0
    return WEAK_AT_FIRST * min(len(candidate.page.text) / LONG_CHARS, 1) if is_first else WEAK


def _circles(candidate: Candidate) -> list[tuple[str, str]]:
    """Where nothing is said twice: in a query's results, in a file, and on the web. Two files may have one clause."""
    url = candidate.page.url
    return [("query", candidate.query), ("source", url if is_document(url) else "")]


def relevance(query: str, texts: Sequence[str]) -> list[float]:
    """BM25 among these texts, as a share of the best one's."""
    language = detect_language(" ".join([query, *(text[:500] for text in texts)]))
    spelled = [_spelled(text, language) if len(text) <= WHOLE_CHARS else spelled_out(text, language) for text in texts]
    lengths = [each.count(" ") for each in spelled]
    mean_length = sum(lengths) / max(len(texts), 1)
    scores = [0.0] * len(texts)
    for term in map(spaced, dict.fromkeys(terms(query, language))):
        holders = {index: each.count(term) for index, each in enumerate(spelled) if term in each}
        for index, times in holders.items():
            damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths[index] / mean_length)
            scores[index] += rarity(len(holders), len(texts)) * times / (times + damping)
    best = max(scores, default=0) or 1
    return [score / best for score in scores]
