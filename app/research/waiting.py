"""The steps that wait for the user. LangGraph runs an interrupted node again from its first line, so they ask first."""

from langgraph.types import interrupt

from app.domain.plan import SubQuestion
from app.domain.ports import Services
from app.domain.request import Reply
from app.domain.thread import Findings, Pending, Turn
from app.research.nodes import dump
from app.research.plan import adopt_plan
from app.research.state import State
from app.research.wording import wording_for


async def ask(state: State, services: Services) -> None:
    question = state.questions[-1]
    reply = _wait(state, Pending(id="", kind="clarification", question=question))
    state.conversation += [Turn(role="assistant", content=question), Turn(role="user", content=reply.content or "")]
    state.waiting_for = None


async def approve_plan(state: State, services: Services) -> None:
    question = wording_for(state).approve_plan
    reply = _wait(state, Pending(id="", kind="plan", question=question, plan=state.plan))
    state.feedback = reply.content
    if reply.approve:
        state.approved.append("plan")
        state.waiting_for = None
    if reply.sub_questions:
        planned = {each.question: each for each in state.plan.sub_questions}
        edited = [planned.get(text) or SubQuestion(question=text) for text in dict.fromkeys(reply.sub_questions)]
        await adopt_plan(edited, state, services)


async def approve_findings(state: State, services: Services) -> None:
    evaluation = state.evaluation
    findings = Findings(coverage=evaluation.coverage, facts=state.facts, outline=evaluation.outline)
    reply = _wait(
        state, Pending(id="", kind="findings", question=wording_for(state).approve_findings, findings=findings)
    )
    state.feedback = "\n".join(filter(None, [reply.content, *(reply.sub_questions or [])])) or None
    if reply.approve:
        state.approved.append("findings")


def _wait(state: State, pending: Pending) -> Reply:
    """The pending's id is the interrupt's, which is known only outside the graph."""
    reply, state.answer = state.answer, None
    return reply or Reply.model_validate(interrupt(dump(pending)))
