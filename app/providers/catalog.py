"""The providers that this process offers, the one that a request makes of them, and how that is told to an analyst."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from itertools import chain, zip_longest
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol

from app.documents.search import DocumentSearch, matching, unmatched
from app.domain.errors import InvalidInput
from app.domain.ports import Fetcher, Meter, Provider
from app.domain.request import ResearchRequest
from app.domain.sources import Holdings, Page, Query
from app.pace import LocalPaces, PaceStore
from app.providers.combining import Filtered, InOrder, Metered, SideBySide, WaitedFor
from app.providers.hits import SearchService, ServiceProvider
from app.providers.pages.fetcher import FetchOnce, WebFetcher
from app.providers.secrecy import keep_keys_out_of_http_logs
from app.providers.services.endpoint import Endpoint
from app.settings.search import SearchSettings
from app.text.cards import card_of

CARDS_SHOWN = 15
NAMES_CHARS = 4_000


if TYPE_CHECKING:
    from app.documents.library import Library


class _HttpService(SearchService, Protocol):
    endpoint: Endpoint


MOST_NAMES_COMPARED = 2_000
_HOW_TO_ENABLE = {
    "web": "set TAVILY_API_KEY, SERPAPI_API_KEY or SEARXNG_URL, or RESEARCH_WEB_SEARCH=duckduckgo",
    "docs": "set RESEARCH_DOCS_DIR",
}


@dataclass(frozen=True)
class ChosenShelf:
    services: list[str]
    folders: Sequence[DocumentSearch]
    patterns: tuple[str, ...]

    async def stored_since(self, moment: datetime) -> dict[str, datetime]:
        found = [await folder.stored_since(moment, self.patterns) for folder in self.folders]
        return {url: stored for each in found for url, stored in each.items()}

    async def holdings(self, question: str) -> Holdings:
        names = [name for folder in self.folders for name in matching(self.patterns, await folder.names())]
        query = Query(question, limit=CARDS_SHOWN, documents=self.patterns)
        found = [await folder.openings(query) for folder in self.folders]
        best = list(filter(None, chain.from_iterable(zip_longest(*found))))[:CARDS_SHOWN]
        return Holdings(
            services=self.services,
            documents=len(names),
            cards=list(map(card_of, best)),
            names=names if sum(map(len, names)) <= NAMES_CHARS else [],
        )

    async def named_in(self, words: str) -> list[Page]:
        return [page for folder in self.folders for page in await folder.named_in(words, self.patterns)]

    async def reopen(self, url: str) -> Page | None:
        for folder in self.folders:
            if folder.owns(url):
                return await folder.open(url)
        return None


class Catalog:
    def __init__(
        self,
        settings: SearchSettings,
        library: "Library",
        web: Mapping[str, SearchService],
        named: Mapping[str, SearchService],
    ) -> None:
        """`web` are the services behind that name, in order; `named` are searched only when a request names them."""
        self._settings = settings
        self._library = library
        self._folder = library.folder()
        self._web = web
        self._named = named
        self._fetcher = WebFetcher(settings)
        self._defaults = [name for name, present in (("web", web), ("docs", self._folder)) if present]

    def defaults(self) -> list[str]:
        """What a request that names no provider searches, for people to read."""
        return [f"web ({', '.join(self._web)})" if name == "web" else name for name in self._defaults]

    async def names(self, tenant: str) -> list[str]:
        return list(dict.fromkeys([*self._defaults, *self._named, *await self._library.collections(tenant)]))

    async def validate(self, tenant: str, request: ResearchRequest) -> None:
        shelf = await self.shelf(tenant, request)
        names = [name for folder in shelf.folders for name in await folder.names()] if request.documents else []
        for pattern in unmatched(request.documents, names):
            near = get_close_matches(pattern, names[:MOST_NAMES_COMPARED], n=3)
            hint = (
                f"Did you mean {' or '.join(near)}?" if near else "Give a file's name or path, or a glob such as *.pdf."
            )
            raise InvalidInput(f"`documents`: {pattern!r} matches no document. {hint}")

    async def shelf(self, tenant: str, request: ResearchRequest) -> ChosenShelf:
        folders = {name: self._documents_of(name, tenant) for name in await self._chosen(tenant, request)}
        services = [name for name, folder in folders.items() if folder is None]
        return ChosenShelf(services, list(filter(None, folders.values())), tuple(request.documents))

    async def provider(self, tenant: str, request: ResearchRequest, meter: Meter) -> Provider | None:
        """All that the request chose, as one provider for one run."""
        fetcher = FetchOnce(self._fetcher)
        chosen = {
            name: SideBySide([Metered(name, provider, meter) for provider in self._behind(name, tenant, fetcher)])
            for name in await self._chosen(tenant, request)
        }
        return Filtered(WaitedFor(chosen)) if chosen else None

    def fetcher(self) -> Fetcher:
        return self._fetcher

    def probes(self) -> dict[str, Provider]:
        """Each service that the operator configured, by itself."""
        services = {**self._web, **{name: self._named[name] for name in self._settings.mcp_servers}}
        return {name: ServiceProvider(name, service, self._fetcher) for name, service in services.items()}

    async def _chosen(self, tenant: str, request: ResearchRequest) -> list[str]:
        """A request that names documents and no provider searches wherever those are, and nothing else."""
        if request.providers is None and not request.documents:
            return self._defaults
        known = await self.names(tenant)
        if request.providers is None:
            folders = {name: folder for name in known if (folder := self._documents_of(name, tenant))}
            return [name for name, folder in folders.items() if matching(request.documents, await folder.names())]
        for name in request.providers:
            if name not in known:
                fault = f"is not configured: {_HOW_TO_ENABLE[name]}" if name in _HOW_TO_ENABLE else "is unknown"
                raise InvalidInput(f"The provider {name!r} {fault}. Known providers: {', '.join(known)}.")
        return list(dict.fromkeys(request.providers))

    def _documents_of(self, name: str, tenant: str) -> DocumentSearch | None:
        if name == "web" or name in self._named:
            return None
        return self._folder if name == "docs" else self._library.collection(tenant, name)

    def _behind(self, name: str, tenant: str, fetcher: Fetcher) -> list[Provider]:
        """The providers that a name stands for, each of which costs one search."""
        if name == "web":
            web: list[Provider] = [ServiceProvider(label, service, fetcher) for label, service in self._web.items()]
            return web if self._settings.web_mode == "merge" else [InOrder(web)]
        return [self._documents_of(name, tenant) or ServiceProvider(name, self._named[name], fetcher)]


@asynccontextmanager
async def open_catalog(
    settings: SearchSettings, library: "Library", paces: PaceStore | None = None
) -> AsyncIterator[Catalog]:
    """With no `paces`, the services' pace is this process's own."""
    paces = paces or LocalPaces()
    keep_keys_out_of_http_logs()
    web_names = settings.web_services or (() if library.folder() else ("duckduckgo",))
    async with AsyncExitStack() as stack:
        web: dict[str, SearchService] = {name: _open_service(name, settings, paces, stack) for name in web_names}
        named = {
            name: _open_service(name, settings, paces, stack)
            for name, offer in settings.services.items()
            if not offer.web
        }
        named |= {name: _open_mcp_server(name, settings, stack) for name in settings.mcp_servers}
        yield Catalog(settings, library, web, named)


def _open_service(name: str, settings: SearchSettings, paces: PaceStore, stack: AsyncExitStack) -> SearchService:
    kind = resolve_name(f"app.providers.services.{name}:{settings.services[name].class_name}")
    service: _HttpService = kind(settings, paces)
    stack.push_async_callback(service.endpoint.aclose)
    return service


def _open_mcp_server(name: str, settings: SearchSettings, stack: AsyncExitStack) -> SearchService:
    from app.providers.mcp.service import McpService  # the SDK takes over a second to import

    service = McpService(name, settings.mcp_servers[name], settings.search_timeout)
    stack.push_async_callback(service.connection.aclose)
    return service
