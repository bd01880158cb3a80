"""What providers are asked, what they return, and what a thread keeps of it."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from app.domain.notice import Notice
from app.domain.strings import Text

MAX_SOURCE_CHARS = 1_000_000  # of a web page. A document is kept whole.

SourceType = Literal["academic_paper", "official_doc", "news_article", "blog_post", "wikipedia", "forum", "other"]


class Span(NamedTuple):
    """`text[start:end]`, in code points."""

    start: int
    end: int


class Link(BaseModel):
    url: Text
    label: Text


class Page(BaseModel):
    """A web page or a document, as a provider read it.

    `text` is plain, with a line for each paragraph, list item or table row. A heading starts with `#`, and a table's
    rows are `| a | b |` with the header first.
    """

    url: Text
    title: Text
    text: Text
    provider: str
    published_at: date | None = None
    type: SourceType | None = None  # only where the provider knows better than the URL can tell
    links: list[Link] = []
    page_starts: list[int] = []  # for a PDF, where each of its pages starts in `text`
    first_page: int = 1
    is_snippet: bool = False  # the page could not be read, and this is what the search service showed of it
    warnings: list[Notice] = Field(default=[], exclude=True)  # of the parts of a fetched file that were not read

    def page_at(self, offset: int) -> int | None:
        return self.first_page + max(bisect_right(self.page_starts, offset) - 1, 0) if self.page_starts else None


class Source(Page):
    """The snapshot of a page that a thread stored. It never changes: a changed page is another snapshot."""

    id: str
    type: SourceType
    quality: float
    retrieved_at: datetime


@dataclass(frozen=True)
class Query:
    text: str
    limit: int = 5
    topic: Literal["general", "news", "finance"] = "general"
    allowed_domains: tuple[str, ...] = ()
    excluded_domains: tuple[str, ...] = ()
    published_after: date | None = None
    question: str = ""  # what the search is for
    documents: tuple[str, ...] = ()  # names or globs of the only files to search


@dataclass(frozen=True)
class Results:
    """Pages, best first, and what went wrong on the way without stopping the search."""

    pages: list[Page]
    warnings: list[Notice] = field(default_factory=list)
    fits: Mapping[str, float] = field(default_factory=dict)  # by URL, from 0 to 1, where the provider can tell


class Holdings(BaseModel):
    """What a run can search, as planners and readers are told it."""

    services: list[str] = []  # such as `web` and `arxiv`
    documents: int = 0  # the user's own
    cards: list[str] = []  # of the documents that match the question best
    names: list[str] = []  # of them all, unless they are too many


@dataclass(frozen=True)
class Candidate:
    """A page, a query that found it, how much its passages count, and what has been read of it."""

    page: Page
    query: str
    weight: float = 1
    skip: Sequence[Span] = ()
    is_asked_for: bool = False  # so its weak passages are read too, while there is room


class Pick(NamedTuple):
    candidate: int
    span: Span
