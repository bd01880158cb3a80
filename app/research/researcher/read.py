"""Read: which passages are evidence, their facts, a reflection, and where to look next."""

import asyncio
from dataclasses import replace

from app.domain.errors import BudgetSpent, ContentRefused, ModelError
from app.domain.events import ReflectionEvent
from app.domain.judgements import Excerpt, Moves, Notes, Reading
from app.domain.notice import Failure
from app.domain.ports import Services
from app.domain.report import Fact
from app.research.effort import LEAST_READING_CHARS, STEP_CHARS, effort_for, reading_chars, reading_tokens, steps_for
from app.research.excerpts import excerpts_of, sources_of
from app.research.facts import count_new, flagged
from app.research.judging import judge, warn
from app.research.researcher.links import promising_links
from app.research.state import Inquiry, Passage, Unfinished
from app.text.cards import card_of
from app.text.prose import plain_prose
from app.text.ranking import relevance
from app.text.sentences import short_sentences
from app.text.terms import terms

MOST_FOLLOWED = 3
MOST_MOVES = 10  # of each kind that costs no search; the room in a step limits them first
TELLING_CHARS = 40


async def read(inquiry: Inquiry, services: Services) -> None:
    reading = await begin_reading(inquiry, services)
    try:
        notes = await _take_notes(reading, inquiry, services)
    except ModelError as error:
        inquiry.halt, notes = Failure.of(error), Notes()
        _leave_unread(reading, inquiry)
    await act_on(notes, reading, inquiry, services)


async def act_on(notes: Notes, reading: Reading, inquiry: Inquiry, services: Services) -> None:
    new = await asyncio.to_thread(_keep, notes, reading, inquiry)
    _set_moves(notes, reading, inquiry, services)
    if notes.reflection or new:
        event = ReflectionEvent(sub_question=inquiry.index, round=inquiry.rounds, text=notes.reflection, facts=new)
        await services.events.emit(inquiry.key("read"), event)


async def begin_reading(inquiry: Inquiry, services: Services) -> Reading:
    """Takes the step off the researcher's share."""
    cost = STEP_CHARS + sum(passage.end - passage.start for passage in inquiry.unread)
    inquiry.share.chars, inquiry.chars_read = inquiry.share.chars - cost, inquiry.chars_read + cost
    request = services.job.request
    chars_left = inquiry.share.chars - STEP_CHARS if inquiry.share.chars - STEP_CHARS >= LEAST_READING_CHARS else 0
    sources = await sources_of(inquiry.unread, services)
    passages = await excerpts_of({passage.key: passage for passage in inquiry.unread}, services)
    met = await services.sources.get(
        [key for key in inquiry.met if key not in inquiry.refused or key in inquiry.sources]
    )
    return Reading(
        assignment=inquiry.assignment,
        sub_question=inquiry.sub_question,
        holdings=inquiry.holdings,
        passages=[replace(each, goes_on=each.goes_on or _is_broken_off(each, inquiry)) for each in passages],
        results={query: list(fits) for query, fits in inquiry.results.items()},
        cards={each.id: card_of(each) for each in met},
        remarks=inquiry.remarks,
        links=promising_links(sources.values(), inquiry, request) if chars_left else [],
        known=list(inquiry.facts),
        kept=await excerpts_of({passage.key: passage for passage in inquiry.kept}, services),
        reflection=inquiry.reflection,
        others=inquiry.others,
        gaps=inquiry.gaps,
        tried=inquiry.tried,
        rounds_left=max(effort_for(request).rounds - inquiry.rounds, 0) if chars_left else 0,
        chars_left=chars_left,
        steps_left=steps_for(chars_left, effort_for(request)),
        sources_left=max(inquiry.share.sources - len(inquiry.sources), 0),
    )


def _is_broken_off(excerpt: Excerpt, inquiry: Inquiry) -> bool:
    end = excerpt.start + len(excerpt.text)
    return any(each.source_id == excerpt.source_id and 0 <= each.start - end < 10 for each in inquiry.broken_off)


async def _take_notes(reading: Reading, inquiry: Inquiry, services: Services) -> Notes:
    can_go_on = reading.rounds_left or (reading.chars_left and reading.remarks)
    if not reading.passages and (inquiry.halt or not can_go_on):
        return Notes()
    if not _pay_for_reading(reading, inquiry, services):
        _leave_unread(reading, inquiry)
        return await services.tools.extractive.read(replace(reading, rounds_left=0))
    try:
        return await _ask(reading, inquiry, services)
    except ContentRefused:
        return await _read_page_by_page(reading, inquiry, services)


def _pay_for_reading(reading: Reading, inquiry: Inquiry, services: Services) -> bool:
    if not _can_read(inquiry, services):
        return False
    if inquiry.share.tokens is not None:
        inquiry.share.tokens -= reading_tokens(sum(len(passage.text) for passage in reading.passages))
    return True


def _can_read(inquiry: Inquiry, services: Services) -> bool:
    """Halts the researcher when its share of the tokens cannot pay for a step."""
    if reading_chars(effort_for(services.job.request), inquiry.share.tokens) < LEAST_READING_CHARS:
        inquiry.halt = Failure.of(BudgetSpent("The budget for reading ran out"))
        return False
    return True


async def _ask(reading: Reading, inquiry: Inquiry, services: Services) -> Notes:
    judged = await judge(services, "research", lambda analyst: analyst.read(reading))
    inquiry.halt = inquiry.halt or judged.halt
    if judged.halt:
        _leave_unread(reading, inquiry)
    return judged.value


def _leave_unread(reading: Reading, inquiry: Inquiry) -> None:
    unfinished = inquiry.lose_step()
    unfinished.results = inquiry.results
    unfinished.moves.openings, unfinished.moves.lookups = inquiry.moves.openings, inquiry.moves.lookups
    unfinished.unread += [Passage.of(passage.id) for passage in reading.passages]


async def _read_page_by_page(reading: Reading, inquiry: Inquiry, services: Services) -> Notes:
    """A content filter does not say which page it refused."""

    async def read_page(source_id: str) -> Notes:
        passages = [passage for passage in reading.passages if passage.source_id == source_id]
        alone = replace(reading, passages=passages, cards={source_id: passages[0].card}, kept=[], links=[], remarks=[])
        try:
            return await _ask(alone, inquiry, services)
        except ContentRefused as error:
            inquiry.refused.append(source_id)
            message = f"The model's content filter refused “{passages[0].title}”, so that page was left out."
            await warn(services, f"refused:{source_id}", error.code, message)
        except ModelError as error:
            inquiry.halt = Failure.of(error)
            _leave_unread(replace(reading, passages=passages), inquiry)
        return Notes()

    pages = await asyncio.gather(*map(read_page, dict.fromkeys(passage.source_id for passage in reading.passages)))
    fullest = max(pages, key=lambda notes: len(notes.facts), default=Notes())
    return fullest.model_copy(
        update={
            "facts": [fact for notes in pages for fact in notes.facts],
            "keep": [key for notes in pages for key in notes.keep],
            "unread": [key for notes in pages for key in notes.unread],
        }
    )


def _keep(notes: Notes, reading: Reading, inquiry: Inquiry) -> int:
    """Add the notes to the inquiry, and count the facts that say something new."""
    shown = {passage.id: passage for passage in reading.passages}
    facts = [flagged(fact, [shown[key] for key in fact.evidence]) for fact in notes.facts if fact.evidence]
    noted = {key for fact in facts for key in fact.evidence}
    about = " ".join(
        [inquiry.sub_question.question, *inquiry.moves.queries, *(each.words for each in inquiry.moves.lookups)]
    )
    facts += [_pointer_to(shown[key], about) for key in notes.keep if key not in noted]
    new = count_new(facts, inquiry.facts)
    inquiry.facts += facts
    inquiry.dry_rounds = 0 if new else inquiry.dry_rounds + bool(inquiry.results or inquiry.moves.queries)
    inquiry.reflection = notes.reflection or inquiry.reflection
    inquiry.seen += [passage for passage in inquiry.unread if passage.key not in notes.unread]
    inquiry.unread, inquiry.broken_off, inquiry.remarks, inquiry.results = [], [], [], {}
    return new


def _pointer_to(passage: Excerpt, about: str) -> Fact:
    """A passage that was kept without a note is known by its own most telling sentence."""
    sentences = [passage.text[start:end] for start, end in short_sentences(passage.text)]
    sentences = [each for each in sentences if len(each) >= TELLING_CHARS and each[0] not in "#`"] or sentences
    scores = relevance(about, sentences)
    return Fact.quoting(passage.title, plain_prose(sentences[scores.index(max(scores))]), passage.id)


def _set_moves(notes: Notes, reading: Reading, inquiry: Inquiry, services: Services) -> None:
    """Code decides whether there is another step, whatever the reader wishes."""
    last, wished, inquiry.moves = inquiry.moves, notes.moves, Moves()
    if (notes.enough and inquiry.facts) or inquiry.halt or not reading.chars_left:
        return
    has_room = len(inquiry.sources) < inquiry.share.sources
    moves = Moves(
        queries=untried(wished.queries, inquiry.tried) if has_room and reading.rounds_left and not inquiry.dry else [],
        # To open a place again reads on in it, but only if there was more.
        openings=[each for each in wished.openings if reading.passages or each not in last.openings][:MOST_MOVES],
        lookups=[each for each in wished.lookups if each not in last.lookups][:MOST_MOVES],
        follow=wished.follow[:MOST_FOLLOWED] if has_room else [],
    )
    if moves and not _can_read(inquiry, services):
        inquiry.unfinished = Unfinished(rounds=inquiry.rounds, moves=moves)
    else:
        inquiry.moves = moves


def untried(queries: list[str], tried: list[str]) -> list[str]:
    """A query with the same words in another order finds the same pages."""
    before = {frozenset(terms(query)) for query in tried}
    fresh = {frozenset(terms(query)): query for query in queries}
    return [query for words, query in fresh.items() if words and words not in before]
