"""Wikipedia, in the query's language. Articles are fetched as pages, since the API's extracts leave out tables."""

from dataclasses import replace

from pydantic import AliasPath, BaseModel, Field

from app.domain.errors import ProviderError
from app.domain.sources import Query
from app.pace import PaceStore
from app.providers.hits import Hit
from app.providers.services.endpoint import Endpoint, Profile, Transient
from app.providers.services.operators import keywords
from app.settings.search import SearchSettings
from app.text.language import detect_language
from app.text.length import shorten

# Its etiquette asks for one request at a time.
_PROFILE = Profile(
    "Wikipedia",
    url_setting="RESEARCH_WIKIPEDIA_URL",
    when_refused="set RESEARCH_CONTACT to an email address or URL, as its User-Agent policy asks",
    concurrency=1,
)
# Wikimedia's limits, which count all its sites together.
_ANONYMOUS_CALLS_A_MINUTE = 10
_IDENTIFIED_CALLS_A_MINUTE = 200
_MAX_QUERY_CHARS = 300
_MAX_EXTRACTS = 20
_BUSY = ("ratelimited", "maxlag", "cirrussearch-too-busy-error", "cirrussearch-backend-error")
_SEARCH_WITH_INTRODUCTIONS = {
    "action": "query",
    "format": "json",
    "formatversion": "2",
    "generator": "search",
    "prop": "extracts|info",
    "exintro": "1",
    "explaintext": "1",
    "inprop": "url",
}


class _Article(BaseModel):
    index: int
    title: str
    fullurl: str
    extract: str = ""


class _Error(BaseModel):
    code: str
    info: str = ""


class _WikipediaReply(BaseModel):
    articles: list[_Article] = Field([], validation_alias=AliasPath("query", "pages"))
    error: _Error | None = None


class Wikipedia:
    def __init__(self, settings: SearchSettings, paces: PaceStore) -> None:
        self._url = f"{settings.wikipedia_url}/w/api.php"
        allowed = _IDENTIFIED_CALLS_A_MINUTE if settings.contact else _ANONYMOUS_CALLS_A_MINUTE
        self.endpoint = Endpoint(replace(_PROFILE, seconds_between_calls=60 / allowed), self._url, settings, paces)

    async def find(self, query: Query) -> list[Hit]:
        url = self._url.replace("{language}", detect_language(query.text).partition("-")[0])
        articles = await self.endpoint.call(lambda: self._ask(url, query.text, query.limit))
        if not articles and len(words := keywords(query)) > 1:
            # Its search wants every word in the article, which a long query seldom finds.
            articles = await self.endpoint.call(lambda: self._ask(url, " OR ".join(words), query.limit))
        return [Hit(article.fullurl, article.title, article.extract, type="wikipedia") for article in articles]

    async def _ask(self, url: str, text: str, limit: int) -> list[_Article]:
        search = {"gsrsearch": shorten(text, _MAX_QUERY_CHARS), "gsrlimit": str(min(limit, _MAX_EXTRACTS))}
        response = await self.endpoint.http.get(url, params=_SEARCH_WITH_INTRODUCTIONS | search)
        reply = _WikipediaReply.model_validate(response.json())
        if reply.error:
            failure = Transient if reply.error.code in _BUSY else ProviderError
            raise failure(f"Wikipedia did not search ({reply.error.code}: {reply.error.info}).")
        return sorted(reply.articles, key=lambda article: article.index)
