"""Tavily, which sends each page's text with the results."""

import httpx
from pydantic import BaseModel

from app.domain.sources import Query
from app.pace import PaceStore
from app.providers.filters import read_date
from app.providers.hits import Hit
from app.providers.services.endpoint import Endpoint, Profile
from app.settings.search import SearchSettings
from app.text.length import shorten

_PROFILE = Profile("Tavily", url_setting="TAVILY_BASE_URL", when_refused="check TAVILY_API_KEY")
_MAX_QUERY_CHARS = 400
_MAX_RESULTS = 20
_LONGEST_SDK_TIMEOUT = 120  # the endpoint keeps the real time limit


class _TavilyResult(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    raw_content: str | None = None
    published_date: str | None = None


class _TavilyReply(BaseModel):
    results: list[_TavilyResult]


async def _require_results(response: httpx.Response) -> None:
    """The SDK would turn any other JSON, such as a gateway's error, into a search that found nothing."""
    if response.is_success and b'"results"' not in await response.aread():
        raise ValueError("the reply has no results field")


class Tavily:
    def __init__(self, settings: SearchSettings, paces: PaceStore) -> None:
        from tavily import AsyncTavilyClient  # type: ignore[import-untyped]  # slow to import

        key = settings.tavily_api_key
        self.endpoint = Endpoint(_PROFILE, settings.tavily_base_url or "", settings, paces, key)
        self.endpoint.http.event_hooks["response"].append(_require_results)
        # The SDK's errors carry neither status nor Retry-After. With our client, the endpoint sees the reply first.
        self._client = AsyncTavilyClient(
            api_key=key.get_secret_value() if key else "",
            api_base_url=settings.tavily_base_url,
            client=self.endpoint.http,
        )

    async def find(self, query: Query) -> list[Hit]:
        reply = await self.endpoint.call(lambda: self._ask(query))
        return [
            Hit(
                url=result.url,
                title=result.title or "",
                snippet=result.content or "",
                text=result.raw_content or "",
                published_at=read_date(result.published_date),
            )
            for result in reply.results
            if result.url
        ]

    async def _ask(self, query: Query) -> _TavilyReply:
        from tavily.errors import TimeoutError as TavilyTimeout  # type: ignore[import-untyped]

        try:
            reply = await self._client.search(
                shorten(query.text, _MAX_QUERY_CHARS),
                topic=query.topic,
                max_results=min(query.limit, _MAX_RESULTS),
                include_raw_content="markdown",
                include_published_date=True,  # unasked, it dates only news
                include_domains=list(query.allowed_domains) or None,
                exclude_domains=list(query.excluded_domains) or None,
                start_date=query.published_after.isoformat() if query.published_after else None,
                timeout=_LONGEST_SDK_TIMEOUT,
            )
        except TavilyTimeout:
            raise ConnectionError("it timed out") from None
        return _TavilyReply.model_validate(reply)
