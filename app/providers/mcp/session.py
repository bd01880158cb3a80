"""One life of an MCP server's process, or of a connection to it over HTTP."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import httpx2
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import SecretStr

from app.settings.mcp_servers import McpServer

_MAX_EVENT_BYTES = 10 * 2**20

# At the debug level the transports log the server's URL, which often holds a key.
for _transport_name in ("sse", "streamable_http"):
    logging.getLogger(f"mcp.client.{_transport_name}").setLevel(logging.INFO)


class Session:
    """The SDK's client must be entered and left by one task, and cancels that task when its transport fails."""

    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._scope = anyio.CancelScope()  # unlike Task.cancel, it lets the SDK finish stopping its child process
        self.settled = asyncio.Event()
        self.client: Client | None = None
        self.failure = "it was closed while connecting"
        self.is_mistaken = False  # the failure is the entry's, so waiting would not cure it

    @property
    def has_ended(self) -> bool:
        return self._scope.cancel_called

    @property
    def is_open(self) -> bool:
        return self.client is not None and not self.has_ended

    def close(self) -> None:
        self._scope.cancel()

    async def hold(self) -> None:
        try:
            with self._scope:
                async with Client(_transport(self._server), validate_tool_results=False) as client:
                    await _check_tools(client, self._server)
                    self.client = client
                    self.settled.set()
                    await anyio.sleep_forever()
        except Exception as error:  # noqa: BLE001 - the transports raise errors of many libraries, in nested groups
            cause = _innermost(error)
            self.failure = str(cause) or type(cause).__name__
            self.is_mistaken = isinstance(cause, PermissionError | LookupError | FileNotFoundError)
        finally:
            self.close()
            self.settled.set()


@asynccontextmanager
async def _transport(server: McpServer) -> AsyncIterator[Any]:
    if server.url is None:
        command = StdioServerParameters(
            command=server.command or "", args=server.args, env=_revealed(server.env), cwd=server.cwd
        )
        async with stdio_client(command, errlog=sys.__stderr__ or sys.stderr) as streams:
            yield streams
        return
    url, headers = server.url.get_secret_value(), _revealed(server.headers)
    if server.type == "sse":
        async with sse_client(url, headers, max_sse_event_size=_MAX_EVENT_BYTES) as streams:
            yield streams
        return
    async with (
        httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [_check_admitted]}) as http,
        streamable_http_client(url, http_client=http, max_sse_event_size=_MAX_EVENT_BYTES) as streams,
    ):
        yield streams


async def _check_admitted(response: httpx2.Response) -> None:
    """The SDK would report a wrong key or an outage only as "an error response"."""
    if response.status_code in (401, 403) and response.request.method == "POST":
        raise PermissionError(f"it refused the key in `headers` or `url` with HTTP {response.status_code}")
    if response.status_code in (429, 502, 503, 504) and response.request.method == "POST":
        raise ConnectionError(f"it answered HTTP {response.status_code}")


async def _check_tools(client: Client, server: McpServer) -> None:
    listing = await client.list_tools()
    if listing.next_cursor:
        return  # a wrong name then shows on the first call
    arguments = {tool.name: tool.input_schema.get("properties") for tool in listing.tools}
    wanted = [(server.search_tool, server.query_argument), (server.fetch_tool, server.fetch_argument)]
    for tool, argument in wanted:
        if tool and tool not in arguments:
            raise LookupError(f"it has no tool {tool!r}, only {', '.join(arguments)}")
        if tool and (known := arguments[tool]) and argument not in known:
            raise LookupError(f"{tool} has no argument {argument!r}, only {', '.join(known)}")


def _innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _revealed(secrets: dict[str, SecretStr]) -> dict[str, str]:
    return {name: secret.get_secret_value() for name, secret in secrets.items()}
