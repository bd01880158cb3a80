"""What OpenAI's tools mean for a research request. A limit on what may be searched is honoured, or refused by name."""

import glob
from typing import Any

from app.api.responses.request import CreateResponse, Tool
from app.domain.errors import InvalidInput

_KINDS = ("web_search", "file_search", "code_interpreter")
_DOMAIN_FILTERS = {"allowed_domains": "allowed_domains", "blocked_domains": "excluded_domains"}
_FILE_NAME_KEYS = ("filename", "file_name", "name")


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
