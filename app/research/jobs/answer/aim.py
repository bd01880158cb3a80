"""Aim: the question in words of its own and its first queries, in place of a report's scope and plan."""

import asyncio
from dataclasses import replace

from app.domain.answers import Aiming
from app.domain.judgements import Lookup, Moves
from app.domain.plan import SubQuestion
from app.domain.ports import Services
from app.domain.report import Fact, Report
from app.research.effort import effort_for
from app.research.excerpts import within_chars
from app.research.jobs.answer.state import AnswerState
from app.research.judging import judge
from app.research.plan import adopt_plan, holdings_of
from app.research.state import Inquiry
from app.research.versions import reopen_documents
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
