"""A connection to an MCP server, made when first needed and made again when it breaks."""

import asyncio
import time
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types import CallToolResult, EmbeddedResource, ResourceLink, TextContent, TextResourceContents
from pydantic import SecretStr

from app.domain.errors import ProviderError
from app.domain.waiting import ProviderDown
from app.providers.mcp.session import Session
from app.providers.secrecy import quotable
from app.settings.mcp_servers import McpServer

_SHORTEST_KEY = 8
_CURE = "check RESEARCH_MCP_SERVERS"


class McpConnection:
    def __init__(self, name: str, server: McpServer, timeout: float) -> None:
        self._label = f"The MCP server {name!r}"
        self._server = server
        self._timeout = timeout
        self._session: Session | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._answered_one_sent_at: float | None = None

    async def call(self, tool: str, arguments: dict[str, Any]) -> list[Any]:
        """The tool's result as JSON values and strings. Raises ProviderError."""
        sent_at = time.monotonic()
        try:
            values = await self._call_on_a_live_session(tool, arguments)
        except ProviderError as error:
            # One that has never answered has a wrong entry, and one that answers later calls fails only on this one.
            if error.retryable and self._answered_one_sent_at and self._answered_one_sent_at < sent_at:
                raise ProviderDown(error.message) from None
            raise
        self._answered_one_sent_at = max(self._answered_one_sent_at or 0, sent_at)
        return values

    async def _call_on_a_live_session(self, tool: str, arguments: dict[str, Any]) -> list[Any]:
        if self._session and self._session.is_open:
            # It may have died since the last call, which is no reason for this one to fail.
            with suppress(_Lost):
                return await self._call(tool, arguments)
        return await self._call(tool, arguments)

    async def aclose(self) -> None:
        if self._session:
            self._session.close()
        await asyncio.gather(*self._tasks)

    async def _call(self, tool: str, arguments: dict[str, Any]) -> list[Any]:
        session = self._current_session()
        try:
            async with asyncio.timeout(self._timeout):
                result = await (await self._client_of(session)).call_tool(tool, arguments)
        except TimeoutError:
            session.close()
            message = f"{self._label} did not answer within {self._timeout:g} s (RESEARCH_SEARCH_TIMEOUT)."
            raise ProviderError(message, retryable=True) from None
        except (ConnectionClosedError, SessionNotFoundError):
            session.close()
            raise _Lost(f"{self._label} closed the connection.") from None
        except (MCPError, RuntimeError, ValueError) as error:
            raise self._failure(tool, str(error)) from None
        if result.is_error:
            raise self._failure(tool, " ".join(map(str, _values(result))))
        return _values(result)

    def _current_session(self) -> Session:
        if self._session is None or self._session.has_ended:
            self._session = Session(self._server)
            task = asyncio.create_task(self._session.hold())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return self._session

    async def _client_of(self, session: Session) -> Client:
        await session.settled.wait()
        if session.client is None:
            cause = quotable(session.failure, _secrets(self._server))
            raise ProviderError(
                f"{self._label} could not be used ({cause}); {_CURE}.", retryable=not session.is_mistaken
            )
        return session.client

    def _failure(self, tool: str, words: str) -> ProviderError:
        return ProviderError(f"{self._label} failed in {tool} ({quotable(words, _secrets(self._server))}).")


class _Lost(ProviderError):
    retryable = True


def _values(result: CallToolResult) -> list[Any]:
    if result.structured_content is not None and not result.is_error:
        return [result.structured_content]
    values: list[Any] = []
    for block in result.content:
        match block:
            case TextContent(text=text):
                values.append(text)
            case EmbeddedResource(resource=TextResourceContents(uri=uri, text=text)):
                values.append({"url": uri, "text": text})
            case ResourceLink(uri=uri):
                values.append({"url": uri, "title": block.title or block.name, "snippet": block.description})
    return values


def _secrets(server: McpServer) -> list[SecretStr]:
    """Whatever in the entry may be a key."""
    url = server.url.get_secret_value() if server.url else ""
    query = dict(parse_qsl(urlsplit(url).query))
    values = [url, *query.values(), *(value.get_secret_value() for value in server.env.values())]
    words = [word for header in server.headers.values() for word in header.get_secret_value().split()]
    return [SecretStr(value) for value in (*values, *words, *server.args) if len(value) >= _SHORTEST_KEY]
