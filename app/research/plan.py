"""Plan: the sub-questions, first from the brief and then from what the user says of them."""

from dataclasses import replace

from app.domain.errors import BudgetSpent, ProviderError
from app.domain.events import PlanEvent
from app.domain.judgements import Planning
from app.domain.plan import SubQuestion
from app.domain.ports import Services
from app.domain.sources import Holdings
from app.research.effort import effort_for
from app.research.judging import in_time, judge
from app.research.state import State
from app.research.versions import reopen_documents


async def plan(state: State, services: Services) -> None:
    if not state.plans:
        await reopen_documents(state, services)
        state.holdings = await holdings_of(state, services)
    planning = replace(_planning(state, services), current=state.plan if state.feedback else None)
    sub_questions = await _sub_questions(planning, state, services)
    if not sub_questions and (state.withdrawn or not state.known):
        sub_questions = [SubQuestion(question=state.assignment.brief if state.withdrawn else state.assignment.query)]
    await adopt_plan(sub_questions, state, services)
    if "plan" in services.job.request.approve and "plan" not in state.approved:
        state.waiting_for = "plan"


async def send_back(state: State, services: Services) -> None:
    """Add what the user found missing to the plan."""
    feedback = state.feedback or ""
    added = await _sub_questions(_planning(state, services), state, services)
    state.sent_back += 1
    await adopt_plan([*state.plan.sub_questions, *(added or [SubQuestion(question=feedback)])], state, services)


async def adopt_plan(sub_questions: list[SubQuestion], state: State, services: Services) -> None:
    state.plan.sub_questions = sub_questions
    state.plans += 1
    await services.events.emit(f"plan:{state.plans}", PlanEvent(sub_questions=sub_questions))


def _planning(state: State, services: Services) -> Planning:
    request = services.job.request
    return Planning(
        assignment=state.assignment,
        max_sub_questions=effort_for(request).sub_questions,
        source_types=request.required_source_types,
        output_schema=request.output_schema,
        known=state.facts,
        researched=[inquiry.sub_question.question for inquiry in state.in_plan_order],
        feedback=state.feedback,
        holdings=state.holdings,
    )


async def holdings_of(state: State, services: Services) -> Holdings:
    try:
        return await in_time(services, "planning", lambda: services.tools.shelf.holdings(state.assignment.brief))
    except (ProviderError, BudgetSpent):  # the first search will meet the same, and say so
        return Holdings()


async def _sub_questions(planning: Planning, state: State, services: Services) -> list[SubQuestion]:
    judged = await judge(services, "research" if state.plans else "planning", lambda analyst: analyst.plan(planning))
    state.halt = state.halt or judged.halt
    if state.feedback:
        # The evaluator and the writers must honour it too, and they see only the brief.
        state.assignment = replace(state.assignment, brief=f"{state.assignment.brief}\n{state.feedback}")
        state.feedback = None
    unique = {each.question.casefold(): each for each in judged.value.sub_questions if each.question}
    return list(unique.values())[: planning.max_sub_questions]
