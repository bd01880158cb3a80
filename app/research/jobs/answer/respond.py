"""Look and answer: the researcher is also the author, so each reading ends in further moves or in the answer."""

from dataclasses import replace

from app.domain.answers import Answered, Answering
from app.domain.errors import BudgetSpent
from app.domain.judgements import Reading
from app.domain.notice import Failure
from app.domain.output_schema import pointer_to
from app.domain.ports import Services
from app.domain.report import Section
from app.research.effort import LEAST_READING_CHARS, reading_tokens
from app.research.evaluate import WAVE_SECONDS
from app.research.jobs.answer.state import AnswerState
from app.research.judging import analysts_allowance, judge
from app.research.reporting.shaping import path_of
from app.research.researcher.rank import rank
from app.research.researcher.read import act_on, begin_reading
from app.research.researcher.search import search
from app.research.state import Draft, Extraction, Passage
from app.research.wording import wording_for


async def look(state: AnswerState, services: Services) -> None:
    # With no other researcher to race, its share is whatever is left.
    state.inquiry.share.tokens = analysts_allowance(services, "research").tokens
    state.retries = services.job.retries
    await search(state.inquiry, services)
    await rank(state.inquiry, services)


async def answer(state: AnswerState, services: Services) -> None:
    inquiry, request = state.inquiry, services.job.request
    reading = await begin_reading(inquiry, services)
    ceiling = _ceiling_ahead(reading, services) if reading.chars_left else None
    if ceiling or inquiry.halt:
        reading = replace(reading, chars_left=0, rounds_left=0, links=[])
    faults = state.extraction.refusals if state.extraction else {}
    answering = Answering(reading, request.output_schema, state.about_report, request.words, faults)
    judged = await judge(services, "report", lambda analyst: analyst.answer(answering))
    answered = judged.value
    await act_on(answered.notes, reading, inquiry, services)
    if not (judged.halt or answered.says_something) and reading.chars_left and not inquiry.has_leads:
        inquiry.share.chars = 0  # none of its moves can be made, so it must answer from what it has
    elif judged.halt or not inquiry.has_leads:
        inquiry.halt = inquiry.halt or (ceiling if answered.reasons or not answered.is_found else None)
        await _adopt(answered, judged.halt, state, services)


def _ceiling_ahead(reading: Reading, services: Services) -> Failure | None:
    """The budget that leaves no room for a step after this one."""
    left = analysts_allowance(services, "research")
    chars = sum(len(each.text) for each in (*reading.kept, *reading.passages))
    if left.tokens is not None and left.tokens < reading_tokens(chars) + reading_tokens(2 * LEAST_READING_CHARS):
        return Failure.of(BudgetSpent("The budget for reading ran out"))
    if left.seconds is not None and left.seconds < WAVE_SECONDS:
        return Failure.of(BudgetSpent("The time budget ran out", reason="deadline"))
    return None


async def _adopt(answered: Answered, halt: Failure | None, state: AnswerState, services: Services) -> None:
    state.is_answered = True
    if state.extraction and halt:  # the values that passed the first time stand
        state.extraction.halt = halt
        return
    state.is_found = answered.is_found
    state.evidence = {key: Passage.of(passage) for key, passage in answered.cited_as.items()}
    if services.job.request.output_schema is None:
        sections = [Section(heading=wording_for(state).answer, role="summary", blocks=answered.blocks)]
        state.draft = Draft(sections=sections, parts=1, is_digest=answered.is_digest and answered.is_found, halt=halt)
    else:
        state.unfilled = {pointer_to(path_of(pointer)): reason for pointer, reason in answered.reasons.items()}
        state.extraction = Extraction(
            assignment=state.assignment, evidence=state.evidence, chars=0, values=answered.values, halt=halt
        )
    await services.events.enter("reporting", "reporting")
