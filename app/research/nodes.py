"""Makes LangGraph nodes of plain steps. A step changes its state in place; its node checkpoints what changed."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from langgraph.errors import GraphInterrupt
from langgraph.graph import StateGraph
from langgraph.runtime import Runtime
from pydantic import BaseModel

from app.domain.ports import Services
from app.tracing import span

S = TypeVar("S", bound=BaseModel)
Json = dict[str, Any]
Step = Callable[[S, Services], Awaitable[None]]
Graph = StateGraph[S, Services, S, S]


def add_steps(graph: Graph[S], *steps: Step[S]) -> None:
    for step in steps:
        graph.add_node(step.__name__, _node(step), input_schema=graph.state_schema)


def add_choice(graph: Graph[S], source: str, choose: Callable[[S, Services], Any], targets: list[str]) -> None:
    async def edge(state: S, runtime: Runtime[Services]) -> Any:
        return choose(state, runtime.context)

    graph.add_conditional_edges(source, edge, targets)


def add_branch(graph: Graph[S], name: str, steps: Graph[Any], hand_back: Callable[[Json], Json]) -> None:
    """A subgraph with a state of its own. It inherits the checkpointer, so its finished steps survive a crash too."""
    subgraph = steps.compile(name=name)

    async def branch(state: Any) -> Json:
        return hand_back(await subgraph.ainvoke(state))

    graph.add_node(name, branch)


def dump(model: BaseModel) -> Json:
    return model.model_dump(mode="json")


def step_span(name: str) -> AbstractContextManager[object]:
    return span(f"step {name}", {"deepresearch.step": name}, expected=(GraphInterrupt,))


def _node(step: Step[S]) -> Any:
    async def node(state: S, runtime: Runtime[Services]) -> Json:
        before = dump(state)
        with step_span(step.__name__):
            await step(state, runtime.context)
        return {name: value for name, value in dump(state).items() if value != before[name]}

    return node
