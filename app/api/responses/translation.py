"""The research request that OpenAI's request stands for."""

from collections.abc import Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from app.api.responses.request import CreateResponse, Effort, Reasoning, TextFormat
from app.api.responses.tools import source_fields
from app.domain.errors import InvalidInput
from app.domain.request import MAX_QUERY_CHARS, MIN_WORDS, Depth, ResearchRequest
from app.domain.thread import Turn
from app.research.effort import effort_for
from app.text.length import shorten

TOKENS_PER_WORD = 2.0
_DEPTHS: dict[Effort | None, Depth] = {
    None: "standard",
    "none": "quick",
    "minimal": "quick",
    "low": "quick",
    "medium": "standard",
    "high": "deep",
    "xhigh": "deep",
    "max": "deep",
}
# So that an error names the parameter that the caller wrote.
_PARAMETERS = {
    "query": "input",
    "output_schema": "text.format.schema",
    "allowed_domains": "tools.filters.allowed_domains",
    "excluded_domains": "tools.filters.blocked_domains",
    "documents": "tools.filters",
    "providers": "tools.vector_store_ids",
    "budget": "max_tool_calls",
}


def research_request(body: CreateResponse, history: Sequence[Turn] = ()) -> ResearchRequest:
    guidance = [body.instructions, *(message.text for message in body.input if message.role in ("system", "developer"))]
    said = [Turn(role=each.role, content=each.text) for each in body.input if each.role in ("user", "assistant")]
    fields = {
        "query": _query([*history, *said]),
        "clarify": False,
        "instructions": "\n\n".join(filter(None, guidance)).strip() or None,
        "depth": _DEPTHS[(body.reasoning or Reasoning()).effort],
        **source_fields(body),
        "budget": {"max_searches": body.max_tool_calls},
        "output_schema": _output_schema(body.format),
        "metadata": body.metadata or {},
    }
    try:
        return _within(body.max_output_tokens, ResearchRequest.model_validate(fields))
    except ValidationError as error:
        named = [
            each | {"loc": ("body", *(_PARAMETERS.get(str(part), part) for part in each["loc"][:1]))}
            for each in error.errors()
        ]
        raise RequestValidationError(named) from None


def _within(tokens: int | None, request: ResearchRequest) -> ResearchRequest:
    """A low limit asks for a shorter report. A generous one does not ask for a longer one."""
    if tokens is None or tokens >= effort_for(request).words * TOKENS_PER_WORD:
        return request
    return request.model_copy(update={"words": max(int(tokens / TOKENS_PER_WORD), MIN_WORDS)})


def _query(turns: list[Turn]) -> str:
    """One message is the query. Several are a transcript, with the assistant's shortened so that it fits."""
    asked = [turn.content for turn in turns if turn.role == "user"]
    if not asked:
        raise InvalidInput("input: give the question, as a string or as a message with the role `user`")
    if len(turns) == 1:
        return asked[0]
    room = MAX_QUERY_CHARS - sum(map(len, asked)) - len(turns) * len("\n\nAssistant: ")
    share = max(room // max(len(turns) - len(asked), 1), 1)
    return "\n\n".join(
        f"User: {turn.content}" if turn.role == "user" else f"Assistant: {shorten(turn.content, share)}"
        for turn in turns
    )


def _output_schema(wanted: TextFormat) -> dict[str, Any] | None:
    if wanted.type != "json_schema":
        return None
    if wanted.json_schema is None:
        raise InvalidInput("text.format.schema: required when the type is json_schema")
    return wanted.json_schema
