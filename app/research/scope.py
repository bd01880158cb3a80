"""Scope: a question for the user, or the brief."""

from dataclasses import replace

from app.domain.events import MessageEvent
from app.domain.judgements import Scope, Scoping
from app.domain.ports import Services
from app.research.judging import judge
from app.research.reporting.write import authored
from app.research.state import State
from app.text.length import count_words
from app.text.terms import terms

MAX_QUESTIONS = 2


async def scope(state: State, services: Services) -> None:
    request, earlier = services.job.request, services.job.earlier
    scoping = Scoping(
        conversation=state.conversation,
        may_ask=request.clarify and len(state.questions) < MAX_QUESTIONS,
        language=state.assignment.language,
        today=services.job.today,
        earlier_words=sum(count_words(claim.text) for claim in earlier.claims) if earlier else None,
        earlier_headings=[section.heading for section in authored(earlier.sections)] if earlier else [],
    )
    judged = await judge(services, "planning", lambda analyst: analyst.scope(scoping))
    state.halt = state.halt or judged.halt
    question = judged.value.question
    if question and scoping.may_ask and not _asked_before(question, state.questions):
        state.questions.append(question)
        state.waiting_for = "clarification"
    else:
        await _adopt(judged.value, state, services)


async def _adopt(understood: Scope, state: State, services: Services) -> None:
    request = services.job.request
    # A request's fields outrank its words, but a follow-up's words outrank the fields that it inherited.
    if earlier := services.job.earlier:
        language, state.words = understood.language, understood.words or request.words
        state.changing = understood.sections if language == earlier.language else []
    else:
        language, state.words = request.language or understood.language, request.words or understood.words
    brief = understood.brief or "\n".join(turn.content for turn in state.conversation)
    state.assignment = replace(state.assignment, brief=brief, language=language)
    await services.events.emit("understood", MessageEvent(role="assistant", content=brief))
    await services.events.enter("planning", "planning", brief=brief)


def _asked_before(question: str, asked: list[str]) -> bool:
    words = set(terms(question))
    return any(len(words & other) >= 0.8 * len(words | other) for other in (set(terms(text)) for text in asked))
