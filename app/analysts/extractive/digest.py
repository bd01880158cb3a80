"""Writing without a model: the best sentences, quoted, as a report or as a short answer."""

from collections.abc import Iterable

from app.analysts.extractive.matching import names_in, subject_of
from app.analysts.extractive.notes import take_notes
from app.analysts.extractive.questions import first_queries
from app.analysts.extractive.quotes import Quote, best_quotes, quotable
from app.domain.answers import Aim, Aiming, Answered, Answering
from app.domain.judgements import Excerpt, Moves, Notes, Part, Writing
from app.domain.report import TITLE_CHARS, Block, Section, Sentence
from app.text.length import count_words, shorten
from app.text.prose import plain_prose

OPENING_SENTENCES = 4
MOST_BULLETS = 10
KEPT_SHARE = 0.5  # of the best sentence's score
LEADING_QUOTES = 3
SUMMARY_QUOTES = 4
SUMMARY_SHARE = 0.12
LEAST_SUMMARY_WORDS = 60

MOST_SENTENCES = 3
ANSWER_SHARE = 0.75  # of the best sentence's score


def write_digest(writing: Writing) -> Part:
    """A section for each sub-question, under an opening made of each section's best sentence."""
    assignment, excerpts = writing.assignment, {excerpt.id: excerpt for excerpt in writing.evidence}
    asked = [each for each in writing.researched if each.question]
    subject = plain_prose(assignment.query if asked else assignment.brief)
    topics = [each for each in asked or writing.researched if each.facts]
    body = []
    for topic in topics:
        cited = dict.fromkeys(key for fact in topic.facts for key in fact.evidence if key in excerpts)
        words = int(writing.words * (1 - SUMMARY_SHARE) / len(topics))
        if blocks := _quote_section(topic.question or subject, [excerpts[key] for key in cited], words):
            body.append(Section(heading=shorten(topic.question, TITLE_CHARS) if len(topics) > 1 else "", blocks=blocks))
    openings = [section.sentences[0].model_copy() for section in body[:SUMMARY_QUOTES]]
    words = max(int(2 * SUMMARY_SHARE * writing.words), LEAST_SUMMARY_WORDS)
    summary = [Section(heading="", blocks=[Block(sentences=_within(openings, words))])] if body else []
    return Part(shorten(subject, TITLE_CHARS), [*summary, *body], is_digest=True)


def _quote_section(question: str, evidence: list[Excerpt], words: int) -> list[Block]:
    """The best sentence with those that follow it, then a list of the other passages' best."""
    quotes = _one_for_each_passage(best_quotes(question, evidence))
    if not quotes:
        return []
    best, passage = quotes[0], quotable(quotes[0].excerpt)
    texts = [best.text] if best.is_row else passage[passage.index(best.text) :][:OPENING_SENTENCES]
    opening = [Sentence(text=text, evidence=[best.excerpt.id]) for text in texts]
    others = [Sentence(text=each.text, evidence=[each.excerpt.id]) for each in quotes if each.text not in texts]
    kept = _within([*opening, *others[:MOST_BULLETS]], words)
    blocks = [Block(sentences=kept[: len(opening)]), Block(type="bullets", sentences=kept[len(opening) :])]
    return [block for block in blocks if block.sentences]


def _one_for_each_passage(quotes: list[Quote]) -> list[Quote]:
    """Of the passages that match the question, or whose page is about what a better one names."""
    kept: list[Quote] = []
    for quote in quotes:
        if any(quote.excerpt == other.excerpt or quote.text == other.text for other in kept):
            continue
        if quote.score >= KEPT_SHARE * quotes[0].score or any(_leads_to(each, quote) for each in kept[:LEADING_QUOTES]):
            kept.append(quote)
    return kept


def _leads_to(first: Quote, second: Quote) -> bool:
    if first.excerpt.source_id == second.excerpt.source_id:
        return False
    names = tuple(name for name in names_in(first.excerpt.text) if not name.isupper())
    subject = subject_of(second.excerpt.title)
    return second.text.startswith(names) or any(f" {subject} " in f" {name} " for name in names)


def _within(sentences: Iterable[Sentence], words: int) -> list[Sentence]:
    kept: list[Sentence] = []
    for sentence in sentences:
        words -= count_words(sentence.text)
        if words < 0 and kept:
            break
        kept.append(sentence)
    return kept


def aim(aiming: Aiming) -> Aim:
    question = aiming.assignment.query
    return Aim(question, aiming.assignment.language, first_queries(question))


def answer(answering: Answering) -> Answered:
    reading = answering.reading
    if answering.schema is not None:
        return Answered(Notes())
    notes = take_notes(reading)
    if notes.moves and reading.rounds_left and not notes.enough:
        return Answered(notes)
    noted = {key for fact in notes.facts for key in fact.evidence}
    excerpts = [*reading.kept, *(each for each in reading.passages if each.id in noted)]
    ids = {each.id: f"e{number}" for number, each in enumerate(excerpts, 1)}
    quotes = best_quotes(reading.sub_question.question, excerpts)
    best = {each.text: ids[each.excerpt.id] for each in quotes if each.score >= ANSWER_SHARE * quotes[0].score}
    sentences = [Sentence(text=text, evidence=[key]) for text, key in best.items()][:MOST_SENTENCES]
    return Answered(
        notes.model_copy(update={"moves": Moves(), "unread": []}),
        cited_as={key: passage for passage, key in ids.items()},
        blocks=[Block(type="bullets", sentences=sentences)] if sentences else [],
        is_found=bool(sentences),
        is_digest=True,
    )
