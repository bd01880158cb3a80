"""A search by itself: what is asked, and the passages that come back."""

from datetime import date

from pydantic import BaseModel, Field

from app.domain.notice import Notice
from app.domain.request import Domain, Input, Line, Prose, ResearchRequest, Topic

DEFAULT_CHARS = 18_000


class SearchRequest(Input):
    """What a researcher with this sub-question and these queries is first shown. Only `query` is needed."""

    query: Prose
    """The question."""
    queries: list[Line] = Field([], max_length=10)
    """Keywords to search for. Default: the question."""
    providers: list[Line] | None = Field(None, min_length=1, max_length=50)
    """What to search: `web`, `docs`, `arxiv`, `wikipedia`, a collection or an MCP server."""
    documents: list[Line] = Field([], max_length=1_000)
    """Names or globs, such as `NIKE_*`: only these files of the folder and collections are searched."""
    max_chars: int = Field(DEFAULT_CHARS, ge=1, le=200_000)
    """The most that the passages' texts may total."""
    allowed_domains: list[Domain] = Field([], max_length=300)
    """Keep only web pages from these domains and their subdomains."""
    excluded_domains: list[Domain] = Field([], max_length=150)
    """Leave out these domains and their subdomains."""
    published_after: date | None = None
    """Leave out pages known to be older."""
    topic: Topic = "general"
    """Steers web search."""

    def as_research(self) -> ResearchRequest:
        return ResearchRequest(**self.model_dump(exclude={"queries", "max_chars"}))


class FoundPassage(BaseModel):
    """A piece of a long table, list or block of code starts with the header or the lead-in that it needs."""

    url: str
    title: str
    section: str | None
    page: int | None
    file: str | None = None  # in an archive or a message, the one whose page it is
    ocr: bool = False  # it was read by OCR, so a figure may be misread
    text: str


class SearchResults(BaseModel):
    passages: list[FoundPassage]
    """Best first."""
    warnings: list[Notice] = []
