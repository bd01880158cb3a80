"""What a search service lists, and how that becomes pages."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Protocol
from urllib.parse import urlsplit

from prometheus_client import Counter

from app.domain.errors import FetchError, ProviderError
from app.domain.ports import Fetcher
from app.domain.sources import Page, Query, Results, SourceType
from app.domain.strings import storable
from app.providers.filters import admits
from app.providers.pages.junk import why_junk
from app.providers.pages.markdown import read_markdown
from app.text.cards import with_card
from app.text.length import shorten
from app.text.urls import canonical_url

_MAX_TITLE_CHARS = 300

PROVIDER_ERRORS = Counter(
    "deepresearch_provider_errors", "Searches that failed after their retries, by service.", ["provider"]
)


@dataclass(frozen=True)
class Hit:
    """One result. `text` is the whole page as Markdown, where the service sends it."""

    url: str
    title: str = ""
    snippet: str = ""
    text: str = ""
    published_at: date | None = None
    type: SourceType | None = None


class SearchService(Protocol):
    async def find(self, query: Query) -> list[Hit]:
        """Best first. Raises ProviderError."""


@dataclass(frozen=True)
class ServiceProvider:
    """Gives each hit the best text to be had: what came with it, else the fetched page, else the snippet."""

    name: str
    service: SearchService
    fetcher: Fetcher
    # Queries find the same pages, often at the same moment.
    _cleaning: dict[tuple[str, str], asyncio.Task[Page | None]] = field(default_factory=dict, init=False)

    async def search(self, query: Query) -> Results:
        with PROVIDER_ERRORS.labels(self.name).count_exceptions(ProviderError):
            hits = await self.service.find(query)
        pages = [page for page in await asyncio.gather(*map(self._read, _worth_reading(hits, query))) if page]
        return Results(pages, [warning for page in pages for warning in page.warnings])

    async def _read(self, hit: Hit) -> Page | None:
        if hit.text and (page := await self._cleaned(hit)):
            return page
        try:
            fetched = await self.fetcher.fetch(hit.url)
        except FetchError:
            is_part_of_the_junk = "".join(hit.snippet.split()).strip(".…") in "".join(hit.text.split())
            return None if is_part_of_the_junk else await asyncio.to_thread(self._page, hit, hit.snippet)
        told = {
            "provider": self.name,
            # Text that came with the hit was junk, and so is the title that came with it.
            "title": (not hit.text and _title(hit)) or fetched.title,
            "published_at": hit.published_at or fetched.published_at,
            "type": hit.type,
        }
        return with_card(fetched.model_copy(update=told))

    async def _cleaned(self, hit: Hit) -> Page | None:
        if (key := (hit.url, hit.text)) not in self._cleaning:
            self._cleaning[key] = asyncio.create_task(asyncio.to_thread(self._page, hit, hit.text))
        return await asyncio.shield(self._cleaning[key])

    def _page(self, hit: Hit, markdown: str) -> Page | None:
        text, links = read_markdown(markdown, hit.url)
        if why_junk(hit.title, text):
            return None
        page = Page(
            url=hit.url,
            title=_title(hit) or hit.url,
            text=text,
            provider=self.name,
            published_at=hit.published_at,
            type=hit.type,
            links=links,
            is_snippet=markdown != hit.text,
        )
        return with_card(page)


def _worth_reading(hits: Iterable[Hit], query: Query) -> list[Hit]:
    """Filtered before any is fetched, so that an excluded site is never contacted."""
    unique: dict[str, Hit] = {}
    for hit in hits:
        if _can_be_cited(hit.url) and admits(query, hit.url, hit.published_at):
            unique.setdefault(canonical_url(hit.url), hit)
    return list(unique.values())[: query.limit]


def _can_be_cited(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https", "mcp") and bool(parts.hostname) and url.isprintable()


def _title(hit: Hit) -> str:
    return shorten(" ".join(storable(hit.title).split()), _MAX_TITLE_CHARS)
