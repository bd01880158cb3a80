"""How much of a question a text holds, by its words and by the names that lead from one page to the next.

A sub-question is covered as far as its words occur in its two best facts.
"""

import calendar
import re
from collections.abc import Collection, Iterator

from app.domain.judgements import Evaluating, Evaluation, InquiryStanding
from app.domain.report import Coverage
from app.text.language import detect_language
from app.text.prose import sentences_of
from app.text.terms import terms

STEM_CHARS = 5  # stemmers leave "long" and "longer" apart, or "America" and "American"

MOST_WORDS = 6
_WORD = re.compile(r"[^\W_](?:[\w'’.&-]*\w)?|\S")
_JOINTS = frozenset(["of", "the", "de", "del", "da", "do", "dos", "la", "van", "von", "du", "for", "&"])
_MONTHS = frozenset(calendar.month_name)
# Chinese has no capitals, but it sets titles and terms off with marks.
_SET_OFF = re.compile(r"[《「“]([\u3400-\u9fff][^》」”]{1,20})[》」”]")
_QUALIFIER = re.compile(r" \([^()]*\)$|, .*| [-–—|] .*")


class Phrases(list[str]):
    """A text's words, in order."""

    def hold(self, phrase: list[str]) -> bool:
        return bool(phrase) and f" {' '.join(phrase)} " in f" {' '.join(self)} "


def gist(text: str, language: str) -> list[str]:
    return [term.removesuffix("er")[:STEM_CHARS] if term.isalpha() else term for term in terms(text, language)]


def share(wanted: Collection[str], held: Collection[str]) -> float:
    unique = set(wanted)
    return len(unique.intersection(held)) / len(unique) if unique else 0


def subject_of(title: str) -> str:
    """What a page is about, without what tells it from its namesakes or names its site."""
    return _QUALIFIER.sub("", title)


def names_in(text: str) -> list[str]:
    """Runs of capitalised words, in order. A lone word that opens a sentence is capitalised anyway, and is no name."""
    found = [name for sentence in sentences_of(text) for name in _capitalised_runs(sentence)]
    return [name for name in dict.fromkeys([*found, *_SET_OFF.findall(text)]) if terms(name) and name not in _MONTHS]


def _capitalised_runs(sentence: str) -> Iterator[str]:
    run: list[str] = []
    for place, word in enumerate([*_WORD.findall(sentence), ""]):
        is_initial = word == "." and run and len(run[-1]) == 1
        if (word[:1].isupper() and (place or terms(word))) or (run and word in _JOINTS):
            run.append(word.removesuffix("'s").removesuffix("’s"))
        elif run and not is_initial:
            opens_sentence = place == len(run)
            while run[-1] in _JOINTS:
                run.pop()
            if len(run) <= MOST_WORDS and not (opens_sentence and len(run) == 1):
                yield " ".join(run)
            run = []


def evaluate(evaluating: Evaluating) -> Evaluation:
    return Evaluation(
        coverage=list(map(_coverage, evaluating.progress)),
        next_queries=[[] for _ in evaluating.progress],
        outline=[each.sub_question.question for each in evaluating.progress if each.facts],
    )


def _coverage(progress: InquiryStanding) -> Coverage:
    question = progress.sub_question.question
    language = detect_language(question)
    wanted = set(gist(question, language))
    held = [wanted.intersection(gist(fact.statement, language)) for fact in progress.facts]
    best: set[str] = max(held, key=len, default=set())
    pair = max((best | other for other in held), key=len, default=best)
    return Coverage(sub_question=question, score=share(wanted, pair))
