"""The report's graph: which step follows which. Code runs every loop, and each loop has its cap."""

from typing import Any, TypeVar

from langgraph.graph import END, START
from langgraph.runtime import Runtime
from langgraph.types import Send

from app.domain.ports import Services
from app.research.dispatch import dispatch
from app.research.evaluate import evaluate
from app.research.give_up import give_up
from app.research.join import join
from app.research.nodes import Graph, Json, add_branch, add_choice, add_steps, dump, step_span
from app.research.plan import plan, send_back
from app.research.reopen import is_to_reopen, reopen, reopen_report
from app.research.reporting.assemble import assemble
from app.research.reporting.calculate import calculate
from app.research.reporting.check import check, checks_due, mark
from app.research.reporting.fill import evidence_chars, extraction_graph
from app.research.reporting.revise import amend, revise
from app.research.reporting.translate import translate
from app.research.reporting.write import write
from app.research.researcher.graph import researcher_graph
from app.research.scope import scope
from app.research.state import Check, Extraction, State
from app.research.stopping import can_search_on
from app.research.waiting import approve_findings, approve_plan, ask
from app.research.workflow import Workflow

S = TypeVar("S", bound=State)

_ENTRIES = ["scope", "ask", "plan", "approve_plan", "dispatch", "give_up", "approve_findings", "send_back", "calculate"]
_AUTHORS = ["write", "amend", "check", "mark", "fill"]


def _build(graph: Graph[State]) -> None:
    _add_planning(graph)
    _add_research(graph)
    _add_reporting(graph)
    add_steps(graph, reopen)
    add_choice(graph, START, _entry, [*_ENTRIES, "reopen", END])
    add_choice(graph, "reopen", _entry, _ENTRIES)


REPORT = Workflow(State, _build, State.starting, is_to_reopen)


def add_researchers(graph: Graph[S]) -> None:
    """From `dispatch` to `join`: a wave of research on the state's plan."""
    add_steps(graph, dispatch, join)
    add_branch(graph, "researcher", researcher_graph(), lambda done: {"inquiries": {str(done["index"]): done}})
    add_choice(graph, "dispatch", _researchers, ["researcher", "join"])
    graph.add_edge("researcher", "join")


def add_checking(graph: Graph[S], then: str) -> None:
    """Checks and revises the draft. A step that has written it leads here by choosing with `checkers`."""
    add_steps(graph, mark, revise)
    graph.add_node("check", _check).add_edge("check", "mark")
    add_choice(graph, "revise", checkers, ["check", "mark"])
    add_choice(graph, "mark", lambda state, _: "revise" if state.draft.faults else then, ["revise", then])


def _add_planning(graph: Graph[State]) -> None:
    add_steps(graph, scope, ask, plan, approve_plan)
    graph.add_edge("ask", "scope")
    add_choice(graph, "scope", lambda state, _: "ask" if state.waiting_for else "plan", ["ask", "plan"])
    add_choice(graph, "plan", _with_plan, ["approve_plan", "dispatch"])
    add_choice(graph, "approve_plan", _with_plan, ["plan", "approve_plan", "dispatch"])


def _add_research(graph: Graph[State]) -> None:
    add_researchers(graph)
    add_steps(graph, evaluate, give_up, approve_findings, send_back)
    graph.add_edge("give_up", "dispatch").add_edge("send_back", "dispatch")
    add_choice(graph, "join", _after_join, ["evaluate", "give_up"])
    add_choice(graph, "evaluate", _after_evaluation, ["dispatch", "give_up", "approve_findings", "calculate"])
    add_choice(graph, "approve_findings", _after_approval, ["send_back", "calculate"])


def _add_reporting(graph: Graph[State]) -> None:
    add_steps(graph, calculate, translate, reopen_report, write, amend, assemble)
    add_branch(graph, "fill", extraction_graph(), lambda done: {"extraction": done})
    add_checking(graph, then="assemble")
    graph.add_edge("calculate", "translate").add_edge("assemble", END)
    add_choice(graph, "translate", _after_translating, [*_AUTHORS, "reopen_report"])
    add_choice(graph, "reopen_report", _authors, _AUTHORS)
    add_choice(graph, "write", _after_writing, ["write", "check", "mark"])
    add_choice(graph, "amend", checkers, ["check", "mark"])


async def _check(state: Any, runtime: Runtime[Services]) -> Json:
    batch = Check.model_validate(state)
    with step_span("check"):
        return {"checks": {batch.key: dump(await check(batch, runtime.context))}}


def _entry(state: State, services: Services) -> str:
    """The step that the state calls for: the first, unless it comes from a checkpoint that cannot simply go on."""
    if is_to_reopen(state, services.job):
        return "reopen"
    if state.outcome:
        return END
    if not state.plans:
        return "ask" if state.waiting_for else "scope"
    if not state.wave:
        return _with_plan(state, services)
    if state.feedback:
        return "send_back"
    is_researching = any(inquiry.has_leads for inquiry in state.in_plan_order)
    if is_researching or len(state.findings) < len(state.plan.sub_questions):
        return "dispatch"
    return (
        "give_up"
        if state.found_nothing and state.retries < services.job.retries
        else _after_evaluation(state, services)
    )


def _with_plan(state: State, _: Services) -> str:
    return "plan" if state.feedback else "approve_plan" if state.waiting_for else "dispatch"


def _researchers(state: State, _: Services) -> list[Send] | str:
    return [Send("researcher", dump(inquiry)) for inquiry in state.in_plan_order if inquiry.has_leads] or "join"


def _after_join(state: State, services: Services) -> str:
    return "give_up" if state.found_nothing and not can_search_on(state, services) else "evaluate"


def _after_evaluation(state: State, services: Services) -> str:
    if state.stop_reason is None:
        return "dispatch"
    if state.found_nothing:
        return "give_up"
    to_approve = "findings" in services.job.request.approve and "findings" not in state.approved
    return "approve_findings" if to_approve else "calculate"


def _after_approval(state: State, _: Services) -> str:
    return "send_back" if state.feedback else "calculate"


def _after_translating(state: State, services: Services) -> list[Send | str]:
    return _authors(state, services) if state.reported_on is None else ["reopen_report"]


def _authors(state: State, services: Services) -> list[Send | str]:
    first: list[Send | str] = ["amend" if state.changing else "write"]
    steps = _after_writing(state, services) if state.draft.parts else first
    if services.job.request.output_schema is not None and state.extraction is None:
        extraction = Extraction(assignment=state.assignment, evidence=state.evidence, chars=evidence_chars(services))
        steps.append(Send("fill", dump(extraction)))
    return steps


def _after_writing(state: State, services: Services) -> list[Send | str]:
    return ["write"] if state.draft.unwritten else checkers(state, services)


def checkers(state: State, services: Services) -> list[Send | str]:
    return [Send("check", dump(batch)) for batch in checks_due(state, services)] or ["mark"]
