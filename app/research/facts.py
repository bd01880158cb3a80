"""Facts: flagging those that stray from their passages, merging those that say the same, and how sure each is."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod

from app.domain.judgements import Excerpt
from app.domain.report import Fact
from app.text.language import detect_language
from app.text.numbers import missing_numbers
from app.text.terms import fold, terms

# Even the best source is sometimes wrong or misread, so one alone never makes a fact certain.
SOURCE_TRUST = 0.8
LEAST_SHARED = 0.25


def flagged(fact: Fact, passages: Sequence[Excerpt]) -> Fact:
    """A doubtful note goes on as its reader wrote it: the doubt may be wrong, and the author sees the passages too."""
    texts = [passage.in_context for passage in passages]
    if missing := missing_numbers(fact.statement, texts):
        return fact.model_copy(update={"doubt": f"Its evidence does not hold {', '.join(missing)}."})
    if not _shares_words(fact.statement, "\n".join(texts)):
        return fact.model_copy(update={"doubt": "Its evidence has hardly a word of it."})
    return fact


def count_new(facts: Iterable[Fact], known: Iterable[Fact]) -> int:
    return len(set(map(_gist, facts)).difference(map(_gist, known)))


def merged(facts: Iterable[Fact]) -> list[Fact]:
    """Facts in the same words are one fact, with all their evidence."""
    by_gist: dict[tuple[str, ...], Fact] = {}
    for fact in facts:
        first = by_gist.setdefault(_gist(fact), fact.model_copy())
        first.evidence = list(dict.fromkeys(first.evidence + fact.evidence))
    return list(by_gist.values())


def confidence(quality_by_voice: Mapping[str, float]) -> float:
    """The chance that at least one independent source is right."""
    return round(1 - prod(1 - SOURCE_TRUST * quality for quality in quality_by_voice.values()), 2)


def _shares_words(statement: str, text: str) -> bool:
    """Across languages, words cannot tell."""
    language = detect_language(text)
    stated = set(terms(statement, language))
    shared = stated.intersection(terms(text, language))
    return len(shared) >= LEAST_SHARED * len(stated) or detect_language(statement) != language


def _gist(fact: Fact) -> tuple[str, ...]:
    # Not `terms`, which drops words such as "not".
    return tuple(fold(fact.statement).rstrip(".。").split())
