"""Answering without a model: the few sentences that match the question best, quoted."""

from app.analysts.extractive.notes import take_notes
from app.analysts.extractive.questions import first_queries
from app.analysts.extractive.quotes import best_quotes
from app.domain.answers import Aim, Aiming, Answered, Answering
from app.domain.judgements import Moves, Notes
from app.domain.report import Block, Sentence

MOST_SENTENCES = 3
KEPT_SHARE = 0.75  # of the best sentence's score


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
    best = {each.text: ids[each.excerpt.id] for each in quotes if each.score >= KEPT_SHARE * quotes[0].score}
    sentences = [Sentence(text=text, evidence=[key]) for text, key in best.items()][:MOST_SENTENCES]
    return Answered(
        notes.model_copy(update={"moves": Moves(), "unread": []}),
        cited_as={key: passage for passage, key in ids.items()},
        blocks=[Block(type="bullets", sentences=sentences)] if sentences else [],
        is_found=bool(sentences),
        is_digest=True,
    )
