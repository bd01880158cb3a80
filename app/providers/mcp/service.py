"""Searching through an MCP server's tools."""

import asyncio
import hashlib
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import quote

from app.domain.errors import ProviderError
from app.domain.sources import Query
from app.providers.filters import admits, is_web, read_date
from app.providers.hits import Hit
from app.providers.mcp.connection import McpConnection
from app.providers.mcp.records import Record, records_in
from app.settings.mcp_servers import McpServer
from app.text.length import shorten

_TITLE_CHARS = 80


class McpService:
    def __init__(self, name: str, server: McpServer, timeout: float) -> None:
        self._name = name
        self._server = server
        self.connection = McpConnection(name, server, timeout)

    async def find(self, query: Query) -> list[Hit]:
        server = self._server
        reply = await self.connection.call(
            server.search_tool, server.search_arguments | {server.query_argument: query.text}
        )
        records = [record for record in records_in(reply) if admits(query, record.url, read_date(record.date))]
        return _joined(await asyncio.gather(*map(self._hit, records[: query.limit])))

    async def _hit(self, record: Record) -> Hit:
        whole = await self._fetch(record)
        url, title = record.url or whole.url, record.title or whole.title
        text = whole.text or record.text
        if not is_web(url):
            text = text or record.summary
            url = self._made_up_url(title, text)
        return Hit(
            url=url,
            title=title or shorten(text.partition("\n")[0].strip("# "), _TITLE_CHARS),
            snippet=record.summary,
            text=text,
            published_at=read_date(record.date or whole.date),
        )

    async def _fetch(self, record: Record) -> Record:
        """The whole document, by the fetch tool. Where that cannot be had, what the search sent will do."""
        tool, argument = self._server.fetch_tool, self._server.fetch_argument
        identifier = record.fields.get(argument.lower()) or record.url or record.fields.get("id")
        if not (tool and identifier):
            return Record({})
        try:
            parts = list(records_in(await self.connection.call(tool, {argument: identifier})))
        except ProviderError:
            return Record({})
        text = "\n".join(part.text or part.summary for part in parts)
        return Record({**parts[0].fields, "raw_content": text} if parts else {})

    def _made_up_url(self, title: str, text: str) -> str:
        """It follows from the content: a source's first snapshot wins, so other text needs another URL."""
        digest = hashlib.sha256(f"{title}\n{text}".encode(errors="replace")).hexdigest()[:16]
        return f"mcp://{quote(self._name, safe='')}/{digest}"


def _joined(hits: Iterable[Hit]) -> list[Hit]:
    """Retrieval servers send several chunks of one page, and all of them are worth reading."""
    pages: dict[str, Hit] = {}
    for hit in hits:
        first = pages.setdefault(hit.url, hit)
        if hit.text not in first.text:
            pages[hit.url] = replace(first, text=f"{first.text}\n\n{hit.text}")
    return list(pages.values())
