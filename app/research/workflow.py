"""One kind of run: its graph, and the state that it starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph

from app.domain.ports import Services
from app.domain.thread import Job
from app.research.nodes import Graph
from app.research.state import RunState

S = TypeVar("S", bound=RunState)


@dataclass(frozen=True)
class Workflow(Generic[S]):
    """Its graph ends with the state's `outcome` set.

    A run goes on from its checkpoint. Where it cannot, because it is `incomplete` and retried or because a release
    has changed the graph, it starts afresh. A workflow with `is_to_reopen` keeps its state instead: its graph is
    entered again from the start, and chooses the step that the state calls for.
    """

    state: type[S]
    build: Callable[[Graph[S]], None]  # adds the steps and edges
    first_state: Callable[[Job], S]
    is_to_reopen: Callable[[S, Job], bool] | None = None  # whether a retry must go back, though steps are left

    @cached_property
    def graph(self) -> CompiledStateGraph[S, Services, S, S]:
        graph: Graph[S] = StateGraph(self.state, context_schema=Services)
        self.build(graph)
        return graph.compile(name="deepresearch")
