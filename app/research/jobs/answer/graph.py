"""The answer's graph. A simple fact takes three calls: `aim`, `answer` and `check`."""

from langgraph.graph import END, START
from langgraph.types import Send

from app.domain.ports import Services
from app.research.dispatch import dispatch
from app.research.give_up import give_up
from app.research.graph import add_checking, checkers
from app.research.jobs.answer.conclude import check_data, conclude
from app.research.jobs.answer.respond import aim, answer, look
from app.research.jobs.answer.state import AnswerState
from app.research.nodes import Graph, add_choice, add_steps
from app.research.workflow import Workflow


def _build(graph: Graph[AnswerState]) -> None:
    add_steps(graph, aim, dispatch, look, give_up, answer, check_data, conclude)
    add_checking(graph, then="conclude")
    graph.add_edge(START, "aim").add_edge("aim", "dispatch").add_edge("dispatch", "look")
    graph.add_edge("give_up", "dispatch").add_edge("conclude", END)
    add_choice(graph, "look", _after_looking, ["answer", "give_up"])
    add_choice(graph, "answer", _after_answering, ["look", "answer", "check", "mark", "check_data"])
    add_choice(
        graph, "check_data", lambda state, _: "conclude" if state.is_answered else "answer", ["answer", "conclude"]
    )


ANSWER = Workflow(AnswerState, _build, AnswerState.starting)


def _after_looking(state: AnswerState, services: Services) -> str:
    """A run that could not look has failed, which is not the same as having found nothing."""
    inquiry = state.inquiry
    could_not_look = inquiry.halt or not (services.tools.provider or state.given)
    return "give_up" if could_not_look and not (inquiry.unread or inquiry.seen) else "answer"


def _after_answering(state: AnswerState, services: Services) -> list[Send | str]:
    if not state.is_answered:
        return ["look" if state.inquiry.has_leads else "answer"]
    return ["check_data"] if state.extraction else checkers(state, services)
