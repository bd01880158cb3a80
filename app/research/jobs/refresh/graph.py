"""The refresh's graph. Where nothing differs, it ends without a call to the model."""

from langgraph.graph import END, START
from langgraph.types import Send

from app.domain.ports import Services
from app.research.graph import add_checking, checkers
from app.research.jobs.refresh.compare import compare
from app.research.jobs.refresh.conclude import conclude
from app.research.jobs.refresh.look import reread, search_again
from app.research.jobs.refresh.state import RefreshState
from app.research.jobs.refresh.update import check_data, is_past_editing, refill, start_over, translate, update
from app.research.jobs.refresh.weigh import adopt, weigh
from app.research.nodes import Graph, add_choice, add_steps
from app.research.reporting.write import write
from app.research.workflow import Workflow

_AUTHORS = ["update", "start_over", "conclude"]


def _build(graph: Graph[RefreshState]) -> None:
    add_steps(graph, reread, search_again, compare, weigh, adopt, translate, refill, check_data)
    add_steps(graph, update, start_over, write, conclude)
    add_checking(graph, then="conclude")
    graph.add_edge(START, "reread").add_edge("reread", "search_again").add_edge("search_again", "compare")
    graph.add_edge("adopt", "translate").add_edge("refill", "check_data").add_edge("start_over", "write")
    graph.add_edge("conclude", END)
    for step in ("compare", "weigh"):
        add_choice(graph, step, _with_sightings, ["weigh", "adopt", "conclude"])
    add_choice(graph, "translate", _after_translating, ["refill", *_AUTHORS])
    add_choice(graph, "check_data", _author, _AUTHORS)
    add_choice(graph, "update", checkers, ["check", "mark"])
    add_choice(graph, "write", _after_writing, ["write", "check", "mark"])


REFRESH = Workflow(RefreshState, _build, RefreshState.starting)


def _with_sightings(state: RefreshState, _: Services) -> str:
    return "weigh" if state.unweighed else "adopt" if state.news or state.watch.owed else "conclude"


def _after_translating(state: RefreshState, services: Services) -> str:
    return _author(state, services) if services.job.request.output_schema is None else "refill"


def _author(state: RefreshState, services: Services) -> str:
    if state.extraction and services.job.request.mode == "answer":
        return "conclude"
    return "start_over" if is_past_editing(state, services) else "update"


def _after_writing(state: RefreshState, services: Services) -> list[Send | str]:
    return ["write"] if state.draft.unwritten else checkers(state, services)
