"""A refresh without a model. It goes by figures, names and words, and in doubt it tells of a change."""

import re
from difflib import SequenceMatcher

from app.analysts.extractive.matching import gist, names_in, share
from app.analysts.extractive.quotes import best_quotes, quotable
from app.domain.judgements import Excerpt, Part
from app.domain.refresh import Updating, Variance, Weighing, Weight
from app.domain.report import Block, Change, Sentence
from app.text.cards import declared
from app.text.differences import is_label, likeness, wording_of, wordings_in
from app.text.language import detect_language
from app.text.numbers import missing_numbers

KEPT_SHARE = 0.5  # of a sentence's words, in a rewording of it
ASKED_SHARE = 0.4  # of a question's or a query's words, in new text that bears on it
ENOUGH_WORDS = 5  # of a long question
QUOTED_LIKENESS = 0.5
MOST_QUOTES = 2  # of one change

_NEGATION = re.compile(
    r"\b(?:not?|never|none|neither|nor|without|cannot|não|nunca|nem|sem|ni|sin|nicht|kein\w*|pas|jamais|sans)\b"
    r"|n['’]t\b|[不没沒未无無非]",
    re.IGNORECASE,
)


def weigh(weighing: Weighing) -> list[Weight]:
    asked = [text for each in weighing.sub_questions for text in (each.question, *each.queries)]
    return [_weight(each, [weighing.assignment.brief, *asked]) for each in weighing.variances]


def update(updating: Updating) -> Part:
    """A sentence that quoted the old words quotes the new, and other new words are listed at the end."""
    sections = [section.model_copy(deep=True) for section in updating.sections]
    excerpts = {excerpt.id: excerpt for excerpt in updating.evidence}
    added: list[Sentence] = []
    for change in updating.changes:
        passages = [excerpts[key] for key in change.evidence if key in excerpts]
        quotes = _quotes(change, passages, updating.assignment.brief)
        for block in (block for section in sections for block in section.blocks if block.type != "table"):
            block.sentences = [new for old in block.sentences for new in _requoted(old, change, passages, quotes)]
        said = {each.text for section in sections for each in [*section.sentences, *added]}
        added += [quote for quote in quotes[:MOST_QUOTES] if quote.text not in said]
    if added:
        sections[-1].blocks.append(Block(type="bullets", sentences=added))
    return Part(updating.title, sections)


def _weight(variance: Variance, asked: list[str]) -> Weight:
    before, after = variance.before, variance.after
    if before and after and _is_reworded(before, after):
        return Weight("same")
    if declared(before) != declared(after) and set(declared(after)).issubset(declared(variance.passage.text)):
        return Weight("news")
    if _bears_on(asked, after) or (variance.is_evidence and (_bears_on(asked, before) or _is_told(variance))):
        return Weight("news")
    is_same_statement = variance.is_evidence and likeness(wording_of(before), wording_of(after)) >= QUOTED_LIKENESS
    return Weight("news" if is_same_statement or (variance.is_evidence and not after) else "noise")


def _is_reworded(before: str, after: str) -> bool:
    if missing_numbers(before, [after]) or missing_numbers(after, [before]):
        return False
    if len(_NEGATION.findall(before)) != len(_NEGATION.findall(after)):
        return False
    language = detect_language(before)
    old, new = gist(before, language), gist(after, language)
    names = gist(" ".join([*names_in(before), *names_in(after)]), language)
    if not set(names) <= set(old) & set(new) or _is_one_swap(before, after):
        return False
    return share(old, new) >= KEPT_SHARE


def _is_one_swap(before: str, after: str) -> bool:
    """Whoever changes one word and leaves the rest more likely means "rejected" for "approved" than the same again."""
    old, new = wording_of(before).split(), wording_of(after).split()
    edits = [each for each in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if each[0] != "equal"]
    is_figures_alone = all(any(map(str.isdigit, "".join(old[start:end]))) for _, start, end, *_ in edits)
    return len(edits) == 1 or is_figures_alone


def _bears_on(asked: list[str], text: str) -> bool:
    language = detect_language(text)
    words = set(gist(text, language))
    wanted = ({word for word in gist(each, language) if len(word) > 1} for each in asked)
    return any(
        len(each & words) >= min(max(ASKED_SHARE * len(each), min(len(each), 2)), ENOUGH_WORDS)
        for each in wanted
        if each
    )


def _is_told(variance: Variance) -> bool:
    return any(_quotes_it(claim, variance.before) for claim in variance.claims)


def _quotes_it(sentence: str, text: str) -> bool:
    """A quote may have its term or its columns' names added, or be the start of a long sentence."""
    words, whole = wording_of(sentence), wording_of(text)
    return (" " in whole and f" {whole} " in f" {words} ") or any(
        set(line.split()) <= set(words.split()) or words in line
        for line in wordings_in(text)
        if not is_label(line) or line == words
    )


def _quotes(change: Change, passages: list[Excerpt], question: str) -> list[Sentence]:
    """The sentences that hold the new words, those on the question first."""
    found = (each for each in best_quotes(question, passages) if _quotes_it(each.text, change.after or ""))
    return [Sentence(text=each.text, evidence=[each.excerpt.id]) for each in found]


def _requoted(old: Sentence, change: Change, passages: list[Excerpt], quotes: list[Sentence]) -> list[Sentence]:
    is_due = set(old.evidence).intersection(change.evidence) and _quotes_it(old.text, change.before or "")
    if not is_due or any(old.text in quotable(passage) for passage in passages):
        return [old]
    closest = sorted(quotes, key=lambda quote: -likeness(wording_of(quote.text), wording_of(old.text)))
    return [quote.model_copy() for quote in closest[:1]]
