"""Google, through SerpAPI."""

from typing import Literal

from pydantic import AliasPath, BaseModel, Field

from app.domain.sources import Query
from app.pace import PaceStore
from app.providers.filters import read_date, today
from app.providers.hits import Hit
from app.providers.services.endpoint import Endpoint, Profile
from app.providers.services.operators import with_sites
from app.settings.search import SearchSettings

_PROFILE = Profile("SerpAPI", url_setting="SERPAPI_BASE_URL", when_refused="check SERPAPI_API_KEY")


class _SerpResult(BaseModel):
    link: str | None = None
    title: str = ""
    snippet: str = ""
    date: str | None = None
    published_at: str | None = None


class _SerpReply(BaseModel):
    # A search that finds nothing has an `error` too, so only the status tells it from a failure.
    status: Literal["Success", "Error"] = Field(validation_alias=AliasPath("search_metadata", "status"))
    error: str = ""
    organic_results: list[_SerpResult] = []
    news_results: list[_SerpResult] = []


class SerpApi:
    def __init__(self, settings: SearchSettings, paces: PaceStore) -> None:
        self._url = f"{settings.serpapi_base_url}/search.json"
        self._key = settings.serpapi_api_key
        self.endpoint = Endpoint(_PROFILE, self._url, settings, paces, self._key)

    async def find(self, query: Query) -> list[Hit]:
        reply = await self.endpoint.call(lambda: self._ask(query))
        return [
            Hit(result.link, result.title, result.snippet, published_at=read_date(result.published_at or result.date))
            for result in reply.organic_results or reply.news_results
            if result.link
        ]

    async def _ask(self, query: Query) -> _SerpReply:
        params = {"engine": "google", "q": with_sites(query)}
        if query.topic == "news":
            params["tbm"] = "nws"
        if query.published_after:
            params["tbs"] = f"cdr:1,cd_min:{query.published_after:%m/%d/%Y},cd_max:{today():%m/%d/%Y}"
        response = await self.endpoint.http.get(
            self._url, params=params | {"api_key": self._key.get_secret_value() if self._key else ""}
        )
        reply = _SerpReply.model_validate(response.json())
        if reply.status == "Error":
            raise self.endpoint.refusal(503, reply.error)
        return reply
