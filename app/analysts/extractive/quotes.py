"""The sentences of a passage that can be quoted, and how well each answers a question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt

from app.analysts.extractive.matching import gist, share
from app.domain.judgements import Excerpt
from app.text.language import detect_language
from app.text.length import count_words, shorten
from app.text.prose import plain_prose, sentences_of
from app.text.stamps import without_stamps

LEAST_WORDS = 4
LABEL_CHARS = 80
MOST_CHARS = 700
USUAL_TERMS = 25
PAIR_WEIGHT = 0.35
CONTEXT_WEIGHT = 0.3
_FENCED = re.compile(r"^ *```.*?(?:^ *```+$|\Z)", re.DOTALL | re.MULTILINE)
_SENTENCE_ENDS = (".", "。", "!", "！")


@dataclass(frozen=True)
class Quote:
    text: str
    excerpt: Excerpt
    score: float

    @property
    def is_row(self) -> bool:
        """Whether it ends in a cell of a table, so that what follows it is about something else."""
        return f"| {self.text.rpartition(': ')[2]} |" in self.excerpt.text


def best_quotes(question: str, excerpts: Sequence[Excerpt]) -> list[Quote]:
    """Best first. A sentence counts for the question's words, for their order, and for its passage's words."""
    language = detect_language(question)
    asked = gist(question, language)
    contexts = [set(gist(excerpt.in_context, language)) for excerpt in excerpts]
    # A word that every passage has tells them apart less, but it is still what the question is about.
    weights = {word: 2 - sum(word in each for each in contexts) / max(len(contexts), 1) for word in asked}

    def score(words: list[str], context: set[str]) -> float:
        own = sum(weights[word] for word in weights.keys() & words) / (sum(weights.values()) or 1)
        own /= sqrt(max(len(words) / USUAL_TERMS, 1))  # a long row or sentence holds many words by chance
        return own + PAIR_WEIGHT * share(_pairs(asked), _pairs(words)) + CONTEXT_WEIGHT * share(asked, context)

    quotes = [
        Quote(text, excerpt, score(gist(text, language), context))
        for excerpt, context in zip(excerpts, contexts, strict=True)
        for text in quotable(excerpt)
    ]
    return sorted(quotes, key=lambda quote: -quote.score)


def quotable(excerpt: Excerpt) -> list[str]:
    """In order; the whole passage if it has no sentence. A question matches a question best, and answers nothing."""
    found = [text for text in _sentences(excerpt) if count_words(text) >= LEAST_WORDS]
    found = found or [plain_prose(excerpt.text).lstrip("# ")]
    return [shorten(text, MOST_CHARS) for text in found if text and not _is_question(text)]


def without_code(text: str) -> str:
    return _FENCED.sub("", text)


def _is_question(text: str) -> bool:
    return text.rstrip("\"'”’)").endswith(("?", "？"))


def _pairs(words: list[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


def _sentences(excerpt: Excerpt) -> Iterator[str]:
    """A term goes with its definition, a question with its answer, and a table's cell with its column."""
    label = ""
    columns = next((_cells(line) for line in excerpt.heading.splitlines() if line.startswith("|")), [])
    for line in map(plain_prose, without_code(excerpt.text).splitlines()):
        if line.startswith("|"):
            if columns and columns != _cells(line) and line.strip("|-: "):
                pairs = zip(columns, _cells(line), strict=False)
                yield "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
            columns = columns or _cells(line)
        elif len(line) <= LABEL_CHARS and not line.endswith(_SENTENCE_ENDS):
            is_term = not (line.startswith("#") or line == excerpt.title or line.endswith((";", ",", "{", "}")))
            columns, label = [], line.rstrip(":：") if is_term and without_stamps(line) else ""
        else:
            first, *rest = sentences_of(line.removeprefix("- ")) or [line]
            joint = " " if _is_question(label) else ": "
            yield from (f"{label}{joint}{first}" if label else first, *rest)
            columns, label = [], ""


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]
