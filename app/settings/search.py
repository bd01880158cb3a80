"""Web search, MCP servers and page fetching."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator
from pydantic_settings import NoDecode

from app.settings.base import ApiKey, Group
from app.settings.mcp_servers import McpServer, read_servers


@dataclass(frozen=True)
class Offers:
    """Marks the setting that offers a search service, and is all that registers one.

    The service is that class, in the file of `app/providers/services/` with its name in lower case. Web services are
    tried in the order of their settings. Any other is searched when a request names it.
    """

    class_name: str
    web: bool = False

    @property
    def name(self) -> str:
        return self.class_name.lower()


def _split_at_commas(value: Any) -> Any:
    return list(dict.fromkeys(value.lower().replace(",", " ").split())) if isinstance(value, str) else value


def _host(entry: str) -> str:
    """People paste a whole URL where its host is meant."""
    host = urlsplit(entry).netloc if "//" in entry else entry
    if not re.fullmatch(r"[\w.:\[\]-]+", host):
        raise ValueError("must list hosts, each with an optional port, such as wiki.internal,10.0.0.5:8080")
    return host


def _base_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http:// or https:// URL")
    return url.strip().rstrip("/")


def _list_web_services(schema: dict[str, Any]) -> None:
    schema["enum"] = list(dict.fromkeys(offer.name for offer in SearchSettings._offers().values() if offer.web))


WebService = Annotated[str, Field(json_schema_extra=_list_web_services)]
CommaSeparated = BeforeValidator(_split_at_commas)
BaseUrl = Annotated[str, AfterValidator(_base_url)]


class SearchSettings(Group):
    tavily_api_key: Annotated[ApiKey | None, Offers("Tavily", web=True)] = Field(
        None, validation_alias="TAVILY_API_KEY"
    )
    """Searches the web with Tavily."""
    tavily_base_url: Annotated[BaseUrl | None, Offers("Tavily", web=True)] = Field(
        None, validation_alias="TAVILY_BASE_URL"
    )
    """Another address for Tavily's API, such as a gateway."""
    searxng_url: Annotated[BaseUrl | None, Offers("Searxng", web=True)] = Field(
        None, validation_alias="SEARXNG_URL", repr=False
    )
    """Searches the web with this SearXNG instance, which must allow the `json` format."""
    serpapi_api_key: Annotated[ApiKey | None, Offers("SerpApi", web=True)] = Field(
        None, validation_alias="SERPAPI_API_KEY"
    )
    """Searches Google through SerpAPI."""
    serpapi_base_url: BaseUrl = Field("https://serpapi.com", validation_alias="SERPAPI_BASE_URL")
    """The address of SerpAPI."""
    duckduckgo_url: Annotated[BaseUrl, Offers("DuckDuckGo", web=True)] = "https://html.duckduckgo.com"
    """The address of DuckDuckGo's HTML search."""
    arxiv_url: Annotated[BaseUrl, Offers("Arxiv")] = "https://export.arxiv.org"
    """The address of arXiv's API."""
    wikipedia_url: Annotated[BaseUrl, Offers("Wikipedia")] = "https://{language}.wikipedia.org"
    """The address of Wikipedia; `{language}` stands for the query's language."""
    web_search: Annotated[tuple[WebService, ...], NoDecode, CommaSeparated] = ()
    """The services behind `web`, in order, from tavily, searxng, serpapi and duckduckgo. Default: those configured."""
    web_mode: Literal["fallback", "merge"] = "fallback"
    """`fallback` asks the next service when one fails or finds nothing; `merge` asks all side by side."""
    search_timeout: float = Field(30, gt=0)
    """Seconds to wait for one answer from a search service or an MCP server."""
    mcp_servers: Annotated[dict[str, McpServer], NoDecode, BeforeValidator(read_servers)] = Field({})
    """MCP servers to offer as providers: JSON in the `mcpServers` form, or the path of a file that holds it."""
    allow_hosts: Annotated[tuple[Annotated[str, AfterValidator(_host)], ...], NoDecode, CommaSeparated] = ()
    """Private hosts that page fetches and webhooks may reach, separated by commas; each is `host` or `host:port`."""
    fetch_timeout: float = Field(20, gt=0)
    """Seconds to download one page, with its redirects and robots.txt."""
    fetches_per_host: int = Field(3, ge=1)
    """Pages that one process downloads from one host at once."""
    contact: str | None = Field(None, pattern=r"^[!-~]+$")
    """An email address or URL for the User-Agent header. Wikipedia asks for one, and limits clients with none."""

    @property
    def services(self) -> dict[str, Offers]:
        """Those that have what they need, by name."""
        return {offer.name: offer for field, offer in self._offers().items() if getattr(self, field)}

    @property
    def web_services(self) -> tuple[str, ...]:
        """Those that the operator chose, in order. One that works with no setting is used only when it is listed."""
        optional = (field for field, about in type(self).model_fields.items() if about.default is None)
        offers = (self._offers().get(field) for field in optional if getattr(self, field))
        return self.web_search or tuple(dict.fromkeys(offer.name for offer in offers if offer and offer.web))

    @classmethod
    def _offers(cls) -> dict[str, Offers]:
        """By the setting that each marks."""
        fields = cls.model_fields.items()
        return {field: mark for field, about in fields for mark in about.metadata if isinstance(mark, Offers)}

    @field_validator("mcp_servers")
    @classmethod
    def _names_are_free(cls, servers: dict[str, McpServer]) -> dict[str, McpServer]:
        if taken := sorted(servers.keys() & BUILT_IN_PROVIDERS):
            raise ValueError(f"{taken[0]!r} is the name of a built-in provider; give the server another")
        return servers

    @model_validator(mode="after")
    def _listed_services_are_configured(self) -> Self:
        web = {field: offer.name for field, offer in self._offers().items() if offer.web}
        for service in self.web_search:
            if not (field := next((field for field, name in web.items() if name == service), None)):
                raise ValueError(
                    f"RESEARCH_WEB_SEARCH may list only {', '.join(map(repr, dict.fromkeys(web.values())))}"
                )
            if service not in self.services:
                variable = type(self).model_fields[field].validation_alias or f"RESEARCH_{field.upper()}"
                raise ValueError(f"RESEARCH_WEB_SEARCH lists {service}, but {variable} is not set")
        return self


BUILT_IN_PROVIDERS = ("web", "docs", *(offer.name for offer in SearchSettings._offers().values() if not offer.web))
