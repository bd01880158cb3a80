"""A SearXNG instance."""

from pydantic import BaseModel, Field

from app.domain.errors import ProviderError
from app.domain.sources import Query
from app.pace import PaceStore
from app.providers.filters import read_date
from app.providers.hits import Hit
from app.providers.services.endpoint import Endpoint, Profile
from app.providers.services.operators import period_since, with_sites
from app.settings.search import SearchSettings

_PROFILE = Profile(
    "SearXNG",
    url_setting="SEARXNG_URL",
    when_refused="add `json` to `search.formats` in its settings.yml, and check SEARXNG_URL",
    concurrency=8,
)


class _SearxngResult(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    published: str | None = Field(None, alias="publishedDate")


class _SearxngReply(BaseModel):
    results: list[_SearxngResult]
    unresponsive_engines: list[tuple[str, str]] = []


class Searxng:
    def __init__(self, settings: SearchSettings, paces: PaceStore) -> None:
        self._url = f"{(settings.searxng_url or '').removesuffix('/search')}/search"
        self.endpoint = Endpoint(_PROFILE, self._url, settings, paces)

    async def find(self, query: Query) -> list[Hit]:
        reply = await self.endpoint.call(lambda: self._ask(query))
        if reply.unresponsive_engines and not reply.results:
            # It answers 200 even when every engine has blocked it, which is not the same as finding nothing.
            engines = ", ".join(f"{engine}: {reason}" for engine, reason in reply.unresponsive_engines)
            raise ProviderError(f"SearXNG got no results, and some of its engines failed ({engines}).", retryable=True)
        return [
            Hit(result.url, result.title or "", result.content or "", published_at=read_date(result.published))
            for result in reply.results
            if result.url
        ]

    async def _ask(self, query: Query) -> _SearxngReply:
        params = {
            "q": with_sites(query),
            "format": "json",
            "categories": "news" if query.topic == "news" else "general",
        }
        if period := period_since(query.published_after):
            params["time_range"] = period
        response = await self.endpoint.http.get(self._url, params=params)
        return _SearxngReply.model_validate(response.json())
