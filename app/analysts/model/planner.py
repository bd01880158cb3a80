"""The planner's first judgements: the scope and the plan."""

import json
from contextlib import suppress

from app.analysts.client import Call
from app.analysts.model import prompts
from app.analysts.model.listing import Role, briefing, labelled, lines, listed, numbered, pointed_at, searched
from app.analysts.model.replies import NewQuestion, PlanReply, ScopeReply
from app.domain.judgements import Planning, Scope, Scoping
from app.domain.languages import language_tag
from app.domain.plan import Plan, SubQuestion
from app.domain.request import MAX_WORDS, MIN_WORDS
from app.domain.thread import Turn
from app.text.inline import one_line
from app.text.length import estimate_tokens, shorten

EARLIER_TURN_CHARS = 4_000
MOST_TURNS = 20
QUERY_CHARS = 300


class Planner(Role):
    async def scope(self, scoping: Scoping) -> Scope:
        asked = sum(estimate_tokens(turn.content) for turn in scoping.conversation if turn.role == "user")
        call = Call(
            role="planner",
            stage="planning",
            system=prompts.SCOPE,
            head=lines(f"Today: {scoping.today}", listed("Conversation", turns(scoping.conversation))),
            items=[],
            tail=lines(
                f"Language: {scoping.language}",
                f"The earlier report has {scoping.earlier_words} words." if scoping.earlier_words else "",
                listed("Its sections", numbered(scoping.earlier_headings)),
                "You may ask." if scoping.may_ask else "You may not ask: write the brief, and state your assumptions.",
            ),
            reply=ScopeReply,
            output_tokens=300 + min(asked, 1_500),
            accept=lambda reply: None if reply.brief or reply.question else "Give either a question or a brief.",
        )
        reply = (await self.client.ask(call)).value
        return Scope(
            question=reply.question if reply.unclear else None,
            brief=(reply.brief or "").strip(),
            language=language_of(reply.language, scoping.language),
            words=min(reply.words, MAX_WORDS) if reply.words and reply.words >= MIN_WORDS else None,
            sections=pointed_at(reply.sections, range(len(scoping.earlier_headings))),
        )

    async def plan(self, planning: Planning) -> Plan:
        call = Call(
            role="planner",
            stage="research" if planning.feedback else "planning",
            system=prompts.PLAN,
            head=lines(briefing(planning.assignment, for_writing=True), *_constraints(planning)),
            items=[f"Known: {one_line(fact.statement)}" for fact in planning.known],
            tail=lines(
                f"The user says: {planning.feedback}" if planning.feedback else "",
                f"Plan at most {planning.max_sub_questions} sub-questions.",
            ),
            reply=PlanReply,
            output_tokens=140 * planning.max_sub_questions,
            accept=lambda reply: _complaint(reply, planning),
        )
        reply = (await self.client.ask(call)).value
        return Plan(sub_questions=list(map(as_sub_question, reply.sub_questions)))


def as_sub_question(planned: NewQuestion) -> SubQuestion:
    sub_question = SubQuestion.model_validate(planned.model_dump())
    sub_question.queries = as_queries(planned.queries)
    sub_question.cells = list(dict.fromkeys(filter(None, planned.cells)))
    sub_question.sources_needed = min(max(sub_question.sources_needed, 1), 10)
    return sub_question


def as_queries(queries: list[str]) -> list[str]:
    worded = (" ".join(query.split()) for query in queries if any(map(str.isalpha, query)))
    return list(dict.fromkeys(shorten(query, QUERY_CHARS) for query in worded))


def _complaint(reply: PlanReply, planning: Planning) -> str | None:
    follows_up = planning.known or planning.assignment.changes
    if any(each.question for each in reply.sub_questions) or (follows_up and not reply.sub_questions):
        return None
    return "Plan at least one sub-question, written out in full, on the brief's own subject."


def turns(conversation: list[Turn]) -> list[str]:
    """The first request and the latest turns; the user's words are never cut."""
    shown = conversation[:1] + conversation[1:][-MOST_TURNS:]
    return [
        f"User: {turn.content}" if turn.role == "user" else f"Assistant: {shorten(turn.content, EARLIER_TURN_CHARS)}"
        for turn in shown
    ]


def language_of(named: str | None, otherwise: str) -> str:
    with suppress(ValueError):
        tag = language_tag(named or otherwise)
        # A model that says `pt` has not asked to change `pt-BR`.
        return otherwise if otherwise.startswith(f"{tag}-") else tag
    return otherwise


def _constraints(planning: Planning) -> list[str]:
    schema, current = planning.output_schema, planning.current
    holdings = planning.holdings
    return [
        searched(holdings),
        listed("Some documents that match the brief, though others may too", (f"- {card}" for card in holdings.cards)),
        labelled("All the documents", map(one_line, holdings.names))
        if len(holdings.names) > len(holdings.cards)
        else "",
        labelled("Required source types", planning.source_types),
        f"Output schema: {json.dumps(schema, ensure_ascii=False)}" if schema else "",
        labelled("Already researched, so plan only additions", planning.researched),
        f"Current plan: {current.model_dump_json()}" if current else "",
    ]
