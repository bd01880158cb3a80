"""arXiv. A result is the paper's abstract, with a link to its full text for the reader to follow."""

import re
from xml.etree import ElementTree

from app.domain.errors import ProviderError
from app.domain.sources import Query
from app.pace import PaceStore
from app.providers.filters import read_date
from app.providers.hits import Hit
from app.providers.services.endpoint import Endpoint, Profile
from app.providers.services.operators import keywords
from app.settings.search import SearchSettings

# Its terms of use allow one connection, and one request every three seconds.
_PROFILE = Profile(
    "arXiv",
    url_setting="RESEARCH_ARXIV_URL",
    when_refused="it blocks addresses that ask too often, so try later",
    concurrency=1,
    seconds_between_calls=3,
    throttles_with=406,
)
_ATOM = "{http://www.w3.org/2005/Atom}"
_MAX_AUTHORS = 10


class Arxiv:
    def __init__(self, settings: SearchSettings, paces: PaceStore) -> None:
        self._url = f"{settings.arxiv_url}/api/query"
        self.endpoint = Endpoint(_PROFILE, self._url, settings, paces)

    async def find(self, query: Query) -> list[Hit]:
        if not keywords(query):
            return []
        feed = await self.endpoint.call(lambda: self._ask(query))
        return [_hit(entry) for entry in feed.iterfind(f"{_ATOM}entry")]

    async def _ask(self, query: Query) -> ElementTree.Element:
        params = {"search_query": _expression(query), "max_results": str(query.limit), "sortBy": "relevance"}
        response = await self.endpoint.http.get(self._url, params=params)
        try:
            feed = ElementTree.fromstring(response.content)
        except ElementTree.ParseError as error:
            raise ValueError("the reply is not XML") from error
        if feed.tag != f"{_ATOM}feed":
            raise ValueError("the reply is not an Atom feed")
        return feed


def _expression(query: Query) -> str:
    """Any of the words, since few abstracts hold them all; sorting by relevance puts those that do first."""
    any_word = " OR ".join(f"all:{word}" for word in keywords(query))
    if query.published_after:
        return f"({any_word}) AND submittedDate:[{query.published_after:%Y%m%d}0000 TO 299912312359]"
    return any_word


def _hit(entry: ElementTree.Element) -> Hit:
    url, title, abstract = _field(entry, "id"), _field(entry, "title"), _field(entry, "summary")
    if "/api/errors" in url:
        raise ProviderError(f"arXiv rejected the search ({abstract}).")
    authors = [_field(author, "name") for author in entry.iterfind(f"{_ATOM}author")]
    byline = ", ".join(authors[:_MAX_AUTHORS]) + (" et al." if len(authors) > _MAX_AUTHORS else "")
    pdfs = [f"[Full text (PDF)]({link.get('href')})" for link in entry.iterfind(f"{_ATOM}link[@title='pdf']")]
    return Hit(
        url=re.sub(r"^http://arxiv\.org/", "https://arxiv.org/", url),
        title=title,
        text="\n".join([f"# {title}", byline, abstract, *pdfs]),
        published_at=read_date(_field(entry, "published")),
        type="academic_paper",
    )


def _field(element: ElementTree.Element, name: str) -> str:
    return " ".join(element.findtext(f"{_ATOM}{name}", "").split())
