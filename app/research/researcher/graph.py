"""A researcher's loop. Every step uses up some of its share of reading, so the loop ends."""

from langgraph.graph import END, START, StateGraph

from app.domain.ports import Services
from app.research.nodes import Graph, add_choice, add_steps
from app.research.researcher.rank import rank
from app.research.researcher.read import read
from app.research.researcher.search import search
from app.research.state import Inquiry


def researcher_graph() -> Graph[Inquiry]:
    graph: Graph[Inquiry] = StateGraph(Inquiry, context_schema=Services)
    add_steps(graph, search, rank, read)
    graph.add_edge(START, "search").add_edge("search", "rank").add_edge("rank", "read")
    add_choice(graph, "read", lambda inquiry, _: "search" if inquiry.has_leads else END, ["search", END])
    return graph
