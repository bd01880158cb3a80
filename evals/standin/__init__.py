"""A metered loopback server that plays an OpenAI-compatible model, Tavily, and the pages that a search finds.

It understands nothing, so it measures cost, time and fault handling, never the quality of an answer.
`python -m evals.standin` runs it as a process.
"""

from evals.standin.calls import Call, Chunk, Meter, Response, Totals
from evals.standin.chat import chunks, completion
from evals.standin.corpus import PAGES, Article, Corpus
from evals.standin.quota import TokenQuota
from evals.standin.rules import Rule
from evals.standin.server import StandIn

__all__ = [
    "PAGES",
    "Article",
    "Call",
    "Chunk",
    "Corpus",
    "Meter",
    "Response",
    "Rule",
    "StandIn",
    "TokenQuota",
    "Totals",
    "chunks",
    "completion",
]
