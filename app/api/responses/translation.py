"""The research request that OpenAI's stands for. A limit on what may be searched is honoured, or refused by name."""

import glob
from collections.abc import Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from app.api.responses.request import CreateResponse, Effort, Reasoning, TextFormat, Tool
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

_KINDS = ("web_search", "file_search", "code_interpreter")
_DOMAIN_FILTERS = {"allowed_domains": "allowed_domains", "blocked_domains": "excluded_domains"}
_FILE_NAME_KEYS = ("filename", "file_name", "name")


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


def source_fields(body: CreateResponse) -> dict[str, Any]:
    tools = body.tools or []
    _check_choice(body.tool_choice)
    if unknown := [tool.type for tool in tools if not tool.type.startswith(_KINDS)]:
        message = f"tools: {unknown[0]!r} is not supported; use web_search, file_search or code_interpreter"
        raise InvalidInput(message, code="unsupported_tool")
    web = [tool for tool in tools if tool.type.startswith("web_search")]
    files = [tool for tool in tools if tool.type.startswith("file_search")]
    return {"providers": _providers(web, files), **_domains(web), **_documents(files)}


def _check_choice(choice: str | dict[str, Any] | None) -> None:
    kind = choice.get("type") if isinstance(choice, dict) else choice
    if kind in ("none", "allowed_tools"):
        raise _unsupported("tool_choice", f"a run always searches, so for {kind!r} list only the tools that it may use")


def _providers(web: list[Tool], files: list[Tool]) -> list[str] | None:
    """Vector stores are collections. Without any, the server's default providers stand in for web search."""
    if not all(tool.vector_store_ids for tool in files):
        raise InvalidInput("tools.vector_store_ids: name the collections that file_search is to read")
    collections = [name for tool in files for name in tool.vector_store_ids or []]
    return ["web", *collections] if web and collections else collections or None


def _domains(web: list[Tool]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for tool in web:
        if tool.external_web_access is False:
            raise _unsupported("tools.external_web_access", "there is no cached web; to stay offline, use file_search")
        for name, domains in _filters(tool).items():
            if name not in _DOMAIN_FILTERS:
                raise _unsupported(f"tools.filters.{name[:80]}", f"use {' or '.join(_DOMAIN_FILTERS)}")
            fields.setdefault(_DOMAIN_FILTERS[name], []).extend(domains)
    return fields


def _documents(files: list[Tool]) -> dict[str, list[str]]:
    if not any(map(_filters, files)):
        return {}
    if len(files) > 1:
        raise _unsupported("tools.filters", "they hold for the whole run, so give one file_search tool")
    return {"documents": [glob.escape(name) for name in _file_names(_filters(files[0]))]}


def _file_names(condition: Any) -> list[str]:
    match condition:
        case {"type": "eq", "key": key, "value": str(name)} if key in _FILE_NAME_KEYS:
            return [name]
        case {"type": "in", "key": key, "value": [_, *_] as names} if key in _FILE_NAME_KEYS:
            return list(map(str, names))
        case {"type": "or", "filters": [_, *_] as conditions} | {"type": "and", "filters": [_] as conditions}:
            return [name for each in conditions for name in _file_names(each)]
    cure = "files have no attributes here, so file_search.filters takes only `eq`, `in` and `or` on the key `filename`"
    raise _unsupported("tools.filters", cure)


def _filters(tool: Tool) -> dict[str, Any]:
    return tool.filters.model_dump(exclude_none=True) if tool.filters else {}


def _unsupported(parameter: str, cure: str) -> InvalidInput:
    return InvalidInput(f"{parameter}: cannot be honoured: {cure}", code="unsupported_parameter")
