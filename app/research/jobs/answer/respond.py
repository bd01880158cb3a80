"""Aim, look and answer. Aiming stands for a report's scope and plan.

The researcher is also the author, so each reading ends in further moves or in the answer.
"""

import asyncio
from dataclasses import replace

from app.domain.answers import Aiming, Answered, Answering
from app.domain.errors import BudgetSpent
from app.domain.judgements import Lookup, Moves, Reading
from app.domain.notice import Failure
from app.domain.output_schema import pointer_to
from app.domain.plan import SubQuestion
from app.domain.ports import Services
from app.domain.report import Fact, Report, Section
from app.research.effort import LEAST_READING_CHARS, effort_for, reading_tokens
from app.research.excerpts import within_chars
from app.research.jobs.answer.state import AnswerState
from app.research.judging import analysts_allowance, judge
from app.research.plan import adopt_plan, holdings_of
from app.research.reporting.shaping import path_of
from app.research.researcher.rank import rank
from app.research.researcher.read import act_on, begin_reading
from app.research.researcher.search import search
from app.research.state import Draft, Extraction, Inquiry, Passage
from app.research.stopping import WAVE_SECONDS
from app.research.versions import reopen_documents
from app.research.wording import wording_for
from app.text.edits import places, to_draft
from app.text.marks import without_marks
from app.text.ranking import relevance

REPORT_CHARS = 6_000
RECALLED_CHARS = 7_000  # of the report's evidence


async def aim(state: AnswerState, services: Services) -> None:
    request, earlier = services.job.request, services.job.earlier
    await reopen_documents(state, services)
    state.holdings = await holdings_of(state, services)
    state.about_report = await asyncio.to_thread(_bearing_on, request.query, earlier) if earlier else ""
    queries = effort_for(request).queries
    aiming = Aiming(
        state.assignment, state.conversation[:-1], state.holdings, queries, request.output_schema, state.about_report
    )
    judged = await judge(services, "planning", lambda analyst: analyst.aim(aiming))
    aimed = judged.value
    # A request's fields outrank its words, but a message's words outrank the fields that it inherited.
    language = aimed.language if earlier else request.language or aimed.language
    state.assignment = replace(state.assignment, brief=aimed.question, language=language)
    question = SubQuestion(question=aimed.question, queries=aimed.queries, sources_needed=1)
    state.inquiries[0] = Inquiry.starting(0, question, state.assignment)
    if earlier:
        await asyncio.to_thread(_recall, earlier, state)
    await services.events.enter("planning", "planning", brief=aimed.question)
    await adopt_plan([question], state, services)


def _bearing_on(question: str, report: Report) -> str:
    """A short report whole. Of a long one, the opening and the sentences that are closest to the question."""
    worded = [(place, place.sentence.text) for place in places(report.sections) if place.sentence]
    scores = relevance(question, [f"{place.section.heading} {text}" for place, text in worded])
    ranked = sorted(
        zip(worded, scores, strict=True), key=lambda each: -each[1] - (each[0][0].section.role == "summary")
    )
    chars, kept = 0, set()
    for (place, text), _ in ranked:
        if (chars := chars + len(text)) <= REPORT_CHARS:
            kept.add(place.id)
    return without_marks(to_draft(report.sections, only=kept))


def _recall(report: Report, state: AnswerState) -> None:
    """The researcher starts out holding the evidence behind the report's closest claims."""
    inquiry, claims = state.inquiry, report.claims
    scores = relevance(state.assignment.brief, [f"{claim.section} {claim.text}" for claim in claims])
    closest = (claim for _, claim in sorted(zip(scores, claims, strict=True), key=lambda each: -each[0]))
    said = {key: claim.text for claim in closest for key in claim.evidence if key in state.evidence}
    recalled = within_chars({key: state.evidence[key] for key in said}, RECALLED_CHARS)
    inquiry.facts = [Fact.quoting(report.title, said[key], passage.key) for key, passage in recalled.items()]
    inquiry.seen = list(recalled.values())
    inquiry.met = list(dict.fromkeys(passage.source_id for passage in inquiry.seen))
    if recalled and not inquiry.sub_question.queries:
        inquiry.moves = Moves(lookups=[Lookup(words=state.assignment.brief)])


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
