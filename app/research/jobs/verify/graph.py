"""The graph of a verification: open what is cited, then look and judge in rounds until each sentence is settled."""

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from app.domain.ports import Services
from app.domain.thread import Job
from app.research.jobs.verify.conclude import conclude
from app.research.jobs.verify.judge import judge
from app.research.jobs.verify.look import look
from app.research.jobs.verify.opening import open_cited
from app.research.jobs.verify.settle import batches_due, settle
from app.research.jobs.verify.state import Batch, VerifyState
from app.research.nodes import Graph, Json, add_branch, add_choice, add_steps, dump
from app.research.upgrades import VERSION
from app.research.workflow import Workflow


def _build(graph: Graph[VerifyState]) -> None:
    add_steps(graph, open_cited, settle, conclude)
    add_branch(graph, "verifier", _verifier(), _hand_back)
    add_choice(graph, START, _entry, ["open_cited", END])
    for step in ("open_cited", "settle"):
        add_choice(graph, step, _verifiers, ["verifier", "conclude"])
    graph.add_edge("verifier", "settle").add_edge("conclude", END)


def _verifier() -> Graph[Batch]:
    graph: Graph[Batch] = StateGraph(Batch, context_schema=Services)
    add_steps(graph, look, judge)
    return graph.add_edge(START, "look").add_edge("look", "judge")


def _hand_back(batch: Json) -> Json:
    return {"judged": {batch["key"].rpartition(":")[2]: batch["standings"]}}


def _entry(state: VerifyState, services: Services) -> str:
    return END if state.outcome and not _is_to_reopen(state, services.job) else "open_cited"


def _verifiers(state: VerifyState, _: Services) -> list[Send] | str:
    return [Send("verifier", dump(batch)) for batch in batches_due(state)] or "conclude"


def _is_to_reopen(state: VerifyState, job: Job) -> bool:
    return state.outcome is not None and state.retries < job.retries


VERIFY = Workflow(VerifyState, _build, lambda job: VerifyState(version=VERSION, run_id=job.run_id), _is_to_reopen)
