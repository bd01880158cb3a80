"""Read: which passages are evidence, their facts, a reflection, and where to look next."""

import asyncio
from dataclasses import replace

from app.domain.errors import BudgetSpent, ContentRefused, ModelError
from app.domain.events import ReflectionEvent
from app.domain.judgements import Notes, Reading
from app.domain.notice import Failure
from app.domain.ports import Services
from app.research.effort import LEAST_READING_CHARS, effort_for, reading_chars, reading_tokens
from app.research.excerpts import excerpts_of, sources_of
from app.research.facts import count_new, flagged
from app.research.judging import judge, warn
from app.research.researcher.links import promising_links
from app.research.state import Inquiry, Passage, Unfinished
from app.text.terms import terms

MAX_FOLLOWED = 3


async def read(inquiry: Inquiry, services: Services) -> None:
    reading = await _reading(inquiry, services)
    try:
        notes = await _take_notes(reading, inquiry, services)
    except ModelError as error:
        inquiry.halt, notes = Failure.of(error), Notes()
        _leave_unread(reading, inquiry)
    new = _keep(notes, reading, inquiry)
    _set_leads(notes, reading, inquiry, services)
    if notes.reflection or new:
        event = ReflectionEvent(sub_question=inquiry.index, round=inquiry.rounds, text=notes.reflection, facts=new)
        await services.events.emit(inquiry.key("read"), event)


async def _reading(inquiry: Inquiry, services: Services) -> Reading:
    request = services.job.request
    rounds_left = effort_for(request).rounds - inquiry.rounds
    sources = await sources_of(inquiry.unread, services)
    return Reading(
        assignment=inquiry.assignment,
        sub_question=inquiry.sub_question,
        passages=await excerpts_of({passage.key: passage for passage in inquiry.unread}, services),
        results=inquiry.results,
        links=promising_links(sources.values(), inquiry, request) if rounds_left else [],
        known=list(inquiry.facts),
        tried=inquiry.tried,
        rounds_left=rounds_left,
        sources_left=max(inquiry.purse.sources - len(inquiry.sources), 0),
    )


async def _take_notes(reading: Reading, inquiry: Inquiry, services: Services) -> Notes:
    if not reading.passages and (inquiry.halt or not reading.rounds_left):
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
    if inquiry.purse.tokens is not None:
        inquiry.purse.tokens -= reading_tokens(sum(len(passage.text) for passage in reading.passages))
    return True


def _can_read(inquiry: Inquiry, services: Services) -> bool:
    """Halts the researcher when its purse cannot pay a model to read a round."""
    chars = reading_chars(effort_for(services.job.request), inquiry.purse.tokens)
    if services.tools.model and chars < LEAST_READING_CHARS:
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
    unfinished = inquiry.lose_round()
    unfinished.results, unfinished.read_on = inquiry.results, inquiry.read_on
    unfinished.unread += [Passage.of(passage.id) for passage in reading.passages]


async def _read_page_by_page(reading: Reading, inquiry: Inquiry, services: Services) -> Notes:
    """A content filter does not say which page it refused."""

    async def read_page(source_id: str) -> Notes:
        passages = [passage for passage in reading.passages if passage.source_id == source_id]
        try:
            return await _ask(replace(reading, passages=passages, links=[]), inquiry, services)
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
    return fullest.model_copy(update={"facts": [fact for notes in pages for fact in notes.facts]})


def _keep(notes: Notes, reading: Reading, inquiry: Inquiry) -> int:
    """Add the notes to the inquiry, and count the facts that say something new."""
    shown = {passage.id: passage for passage in reading.passages}
    facts = [flagged(fact, [shown[key] for key in fact.evidence]) for fact in notes.facts if fact.evidence]
    new = count_new(facts, inquiry.facts)
    inquiry.facts += facts
    inquiry.dry_rounds = 0 if new else inquiry.dry_rounds + 1
    inquiry.reflection = notes.reflection or inquiry.reflection
    inquiry.seen += inquiry.unread
    inquiry.unread, inquiry.results = [], {}
    return new


def _set_leads(notes: Notes, reading: Reading, inquiry: Inquiry, services: Services) -> None:
    """Code decides whether there is another round, whatever the reader wishes."""
    inquiry.drop_leads()
    is_full = len(inquiry.sources) >= inquiry.purse.sources
    answered = notes.enough and inquiry.facts
    if answered or is_full or inquiry.halt or inquiry.dry or not reading.rounds_left:
        return
    inquiry.queries = untried(notes.next_queries, inquiry.tried)
    inquiry.follow = notes.follow[:MAX_FOLLOWED]
    inquiry.read_on = list(dict.fromkeys(Passage.of(key).source_id for key in notes.read_on))
    if inquiry.has_leads and not _can_read(inquiry, services):
        inquiry.unfinished = Unfinished(**inquiry.model_dump(include={"rounds", "queries", "follow", "read_on"}))
        inquiry.drop_leads()


def untried(queries: list[str], tried: list[str]) -> list[str]:
    """A query with the same words in another order finds the same pages."""
    before = {frozenset(terms(query)) for query in tried}
    fresh = {frozenset(terms(query)): query for query in queries}
    return [query for words, query in fresh.items() if words and words not in before]
