"""DuckDuckGo's HTML search, which needs no key."""

import asyncio
import re
from math import ceil

from app.domain.sources import Query
from app.pace import PaceStore
from app.providers.hits import Hit
from app.providers.services.endpoint import Endpoint, Profile
from app.providers.services.operators import period_since, with_sites
from app.settings.search import SearchSettings

_PROFILE = Profile(
    "DuckDuckGo",
    url_setting="RESEARCH_DUCKDUCKGO_URL",
    when_refused="it blocks heavy use, so set TAVILY_API_KEY, SERPAPI_API_KEY or SEARXNG_URL",
    concurrency=2,
    seconds_between_calls=0.75,
)
_NO_REGION = "wt-wt"
_BLOCKED = (202, 403)
_CAPTCHA = re.compile(r"""<form[^>]*\bid=["']?challenge-form""")  # which can come with a 200
_BLOCK_SECONDS = 600  # a block lifts only after a time with no requests, so trying again prolongs it


class DuckDuckGo:
    def __init__(self, settings: SearchSettings, paces: PaceStore) -> None:
        self._url = f"{settings.duckduckgo_url}/html/"
        self._timeout = ceil(settings.search_timeout)
        self.endpoint = Endpoint(_PROFILE, self._url, settings, paces)

    async def find(self, query: Query) -> list[Hit]:
        return await self.endpoint.call(lambda: asyncio.to_thread(self._ask, query))

    def _ask(self, query: Query) -> list[Hit]:
        # The engine is used directly: `DDGS` may turn to other engines, and reports a block as "no results".
        from ddgs.engines.duckduckgo import Duckduckgo
        from ddgs.exceptions import DDGSException, TimeoutException

        engine = Duckduckgo(timeout=self._timeout)
        period = period_since(query.published_after)
        form = engine.build_payload(with_sites(query), _NO_REGION, "moderate", period[0] if period else None)
        try:
            response = engine.http_client.post(self._url, data=form)
        except TimeoutException:
            raise TimeoutError from None
        except DDGSException:
            raise ConnectionError("the connection failed") from None
        if response.status_code in _BLOCKED or _CAPTCHA.search(response.text):
            message = f"DuckDuckGo has blocked this address, or wants a CAPTCHA solved; {_PROFILE.when_refused}."
            raise self.endpoint.rest(_BLOCK_SECONDS, message)
        if response.status_code != 200:
            raise self.endpoint.refusal(response.status_code)
        if not response.text.strip():
            raise ValueError("the reply is empty")
        results = engine.post_extract_results(engine.extract_results(response.text))
        return [Hit(result.href, result.title, result.body) for result in results]
