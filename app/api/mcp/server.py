"""The MCP server. It keeps no session, so any API process can take any call."""

from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import Tool, ToolAnnotations

from app.api.gate import require_writer
from app.api.mcp import refreshes, table_tools, tools

INSTRUCTIONS = """\
Researches a question and writes a report in which every claim cites a stored quote. A run takes a minute or more.
Call start_research, then wait_for_research until it has ended, then get_report. When the status is needs_input, put \
the pending question to the user and pass on what they say with answer_research. For a quick look-up, search \
gives the best passages at once, and mode "answer" gives a few checked sentences within seconds. To fact-check a \
draft, call verify_text in place of start_research. refresh_research tells what has changed since a thread ended. \
For the same facts about many subjects, call start_table."""


class _McpServer(MCPServer):
    async def list_tools(self) -> list[Tool]:
        listed = await super().list_tools()
        for tool in listed:
            tool.input_schema["additionalProperties"] = False
        return listed

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None) -> Any:
        """The SDK would drop an argument that it does not know, and a misspelt filter with it."""
        tool = next((tool for tool in await self.list_tools() if tool.name == name), None)
        if tool and context:
            known = tool.input_schema["properties"]
            if unknown := [each[:80] for each in arguments if each not in known]:
                raise ToolError(f"{unknown[0]}: unknown argument. {name} takes {', '.join(known) or 'none'}.")
            if not (tool.annotations and tool.annotations.read_only_hint):
                with tools.calling(context):
                    require_writer(tools.request_of(context).state.caller)
        return await super().call_tool(name, arguments, context)


def mcp_sessions() -> StreamableHTTPSessionManager:
    server = _McpServer(
        "deepresearch", instructions=INSTRUCTIONS, version=version("deepresearch"), log_level=None, subscriptions=False
    )
    for tool in (tools.start_research, tools.verify_text, tools.answer_research, tools.cancel_research):
        server.add_tool(tool)
    server.add_tool(refreshes.refresh_research)
    server.add_tool(refreshes.schedule_research)
    for reader in (tools.wait_for_research, tools.search, tools.list_collections, tools.get_quote):
        server.add_tool(reader, annotations=ToolAnnotations(read_only_hint=True))
    for table_tool in (table_tools.start_table, table_tools.cancel_table, table_tools.retry_table):
        server.add_tool(table_tool)
    server.add_tool(table_tools.get_table, annotations=ToolAnnotations(read_only_hint=True))
    server.add_tool(tools.get_report, annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
    # The gate checks Host and Origin, and knows that a server with keys may have any name.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    server.streamable_http_app(stateless_http=True, transport_security=unchecked)
    return server.session_manager
