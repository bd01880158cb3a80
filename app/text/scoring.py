"""How well each passage of one source matches a query: BM25, with word pairs, headings and the words around it."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from operator import itemgetter, mul
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

from app.domain.sources import Span
from app.text.outline import Outline
from app.text.terms import spaced, spelled_out, terms
from app.text.units import CAPTION_CHARS

SATURATION = 1.0
LENGTH_EFFECT = 0.3
PAIR_WEIGHT = 0.6
QUESTION_WEIGHT = 0.4
# The words that chose a document, such as its company or its year, say little about where to look in it.
NAMING_WEIGHT = 0.3
MOST_NAMING = 2  # more such words share the weight of this many
OWN_HEADING = 0.4
HEADING_ABOVE = 0.3
# What a word counts for one, two and three passages away: they often say "it" for what it names.
SPILL = ((-1, 0.2), (1, 0.2), (-2, 0.1), (2, 0.1), (-3, 0.05), (3, 0.05))
# Pages open with what they are about. The bonus is halved after this many characters.
OPENING_BONUS = 0.6
OPENING_CHARS = 1_000
WEIGHT_ONCE_COVERED = 0.85
MOST_TERMS = 60
_REMEMBERED_TERMS = 200  # which take about as much memory as the text
_HELD_STRENGTH = 0.4  # about that of a term that occurs once in a long passage

_FIRST_CELL = re.compile(r"^\| ([^|]*)", re.MULTILINE)  # which often names its table
_concordances: "WeakKeyDictionary[Outline, Concordance]" = WeakKeyDictionary()
_making = Lock()


def rarity(holders: int, among: int) -> float:
    return math.log(1 + (max(among - holders, 0) + 0.5) / (holders + 0.5))


class Presence(NamedTuple):
    holders: Sequence[int]  # the passages that hold a term
    strengths: Sequence[float]  # how strongly each passage has it, or is near it


_ABSENT = Presence((), ())


class Concordance:
    """The terms of each of a source's passages, of the headings that it opens with, and of what stands above it."""

    def __init__(self, outline: Outline, spans: Sequence[Span]) -> None:
        self.spans = spans
        self.language = language = outline.language
        spell = cache(lambda text: spelled_out(text, language))
        self.own = [spell(outline.lead(span)) + spelled_out(outline.text[slice(*span)], language) for span in spans]
        self.cover = spelled_out(outline.cover, language)
        self.titles: list[str] = []
        self.above: list[str] = []
        for span in spans:
            path = outline.path(span)
            caption = _FIRST_CELL.search(outline.text, span.start, min(span.end, span.start + CAPTION_CHARS))
            opened = [each.title for each in path if each.start >= span.start]
            self.titles.append("".join(map(spell, [*opened, caption[1]] if caption else opened)))
            self.above.append("".join([spell(each.title) for each in path if each.start < span.start]))
        self._under: dict[str, list[int]] = defaultdict(list)
        for index, above in enumerate(self.above):
            self._under[above].append(index)
        self._remembered: dict[str, Presence] = {}
        mean = sum(map(len, self.own)) / max(len(spans), 1) or 1
        self._amounts = [1 / (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(own) / mean) for own in self.own]
        self.bonuses = [1 + OPENING_BONUS / (1 + span.start / OPENING_CHARS) for span in spans]

    def presence(self, key: str) -> Presence:
        """Of a spaced term or pair. A researcher's queries share most of their words, so the latest are remembered."""
        if (known := self._remembered.get(key)) is None:
            if len(self._remembered) > _REMEMBERED_TERMS:
                self._remembered.clear()
            known = self._remembered[key] = self._look_up(key)
        return known

    def _look_up(self, key: str) -> Presence:
        first, is_pair, _ = key.partition("  ")
        own = self.own
        among = self.presence(f"{first} ").holders if is_pair else range(len(own))
        if not (found := [index for index in among if key in own[index]]):
            return _ABSENT
        amounts = [0.0] * (len(own) + len(SPILL))  # the spare places take what spills over either end
        for index in (index for above, indexes in self._under.items() if key in above for index in indexes):
            amounts[index] = HEADING_ABOVE
        for index in found:
            amount = own[index].count(key) * self._amounts[index]
            amounts[index] += amount
            spilled = min(amount, 1)
            for distance, share in SPILL:
                amounts[index + distance] += spilled * share
        strengths = array("f", [amount and amount / (amount + SATURATION) for amount in amounts[: len(own)]])
        for index in found:
            if key in self.titles[index]:
                strengths[index] += OWN_HEADING
        return Presence(array("I", found), strengths)


def concordance_of(outline: Outline) -> Concordance:
    """Of its whole passages. It is made once, and kept for as long as the outline is."""
    with _making:
        if outline not in _concordances:
            _concordances[outline] = Concordance(outline, outline.passages)
        return _concordances[outline]


class Scores:
    """Scores for a source's passages. They only fall, as the terms that they match are covered by what was picked."""

    def __init__(self, concordance: Concordance, query: str, question: str, name: str) -> None:
        self._concordance = concordance
        self._weights: dict[str, float] = {}
        self._presence: dict[str, Sequence[float]] = {}
        language = concordance.language
        naming, on_cover = frozenset(_terms(name, language)), _on_cover(concordance, query, question)
        for key, weight in _wanted(query, question, naming | on_cover, language).items():
            holders, presence = concordance.presence(key)
            if holders:
                self._weights[key] = weight * rarity(len(holders), len(concordance.spans))
                self._presence[key] = presence
        asked = set(_terms(query, language))
        self._asked = set(map(spaced, asked - (on_cover - naming) or asked))
        self._named = self._asked.intersection(map(spaced, naming))

    @property
    def share_named(self) -> float:
        """How much of the query is in the source's title or name."""
        return len(self._named) / (len(self._asked) or 1)

    def share_held(self, index: int) -> float:
        """How much of the query is in a passage, near it or in the source's name. It compares across sources."""
        strengths = (self._presence[key][index] for key in (self._asked - self._named).intersection(self._presence))
        return (len(self._named) + sum(min(strength / _HELD_STRENGTH, 1) for strength in strengths)) / (
            len(self._asked) or 1
        )

    def all(self) -> list[float]:
        weights, bonuses = list(self._weights.values()), self._concordance.bonuses
        if not weights:
            return [0] * len(bonuses)
        by_passage = zip(*self._presence.values(), strict=True)
        return [bonus * sum(map(mul, weights, each)) for bonus, each in zip(bonuses, by_passage, strict=True)]

    def of(self, index: int) -> float:
        strengths = map(itemgetter(index), self._presence.values())
        match: float = sum(map(mul, self._weights.values(), strengths))
        return match * self._concordance.bonuses[index]

    def cover(self, indexes: Iterable[int]) -> None:
        said = "".join(self._concordance.own[index] for index in indexes)
        for key in filter(said.__contains__, self._weights):
            self._weights[key] *= WEIGHT_ONCE_COVERED


def _on_cover(concordance: Concordance, *texts: str) -> set[str]:
    """The words of phrases that the cover has too, such as "annual report". They say which source is meant."""
    pairs = (pair for text in texts if concordance.cover for pair in pairwise(_terms(text, concordance.language)))
    return {word for pair in pairs if spaced(*pair) in concordance.cover for word in pair}


def _wanted(query: str, question: str, naming: frozenset[str], language: str) -> dict[str, float]:
    """The weight of each spaced term and pair."""
    wanted: dict[str, float] = {}
    for text, weight in ((question, QUESTION_WEIGHT), (query, 1)):
        words = _terms(text, language)
        of_a_name = NAMING_WEIGHT * MOST_NAMING / max(len(naming.intersection(words)), MOST_NAMING)
        for run in (*zip(words), *pairwise(words)):
            kind = (PAIR_WEIGHT if run[1:] else 1) * (1 if naming.isdisjoint(run) else of_a_name)
            wanted[spaced(*run)] = weight * kind
    return wanted


@lru_cache(maxsize=128)
def _terms(text: str, language: str) -> Sequence[str]:
    return terms(text, language)[:MOST_TERMS]
