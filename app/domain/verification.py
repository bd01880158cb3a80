"""Verifying someone else's text: what is asked, and what an analyst is shown and decides."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from app.domain.judgements import Excerpt
from app.domain.notice import Notice
from app.domain.request import Budget, Domain, HttpUrl, Input, Line, Topic
from app.domain.strings import Storable

MAX_TEXT_CHARS = 200_000
MAX_SENTENCES = 3_000
MAX_CITED = 500  # links and files


class VerifyOptions(Input):
    """Where to look, and how much to spend."""

    providers: list[Line] | None = Field(None, max_length=50)
    """What to search: `web`, `docs`, `arxiv`, `wikipedia`, a collection or an MCP server. `[]` reads only links."""
    documents: list[Line] = Field([], max_length=1_000)
    """Names or globs, such as `NIKE_*`: only these files of the folder and collections are read."""
    urls: list[HttpUrl] = Field([], max_length=100)
    """Pages to check against, besides those that the text cites."""
    allowed_domains: list[Domain] = Field([], max_length=300)
    """Read only web pages from these domains and their subdomains."""
    excluded_domains: list[Domain] = Field([], max_length=150)
    """Leave out these domains and their subdomains."""
    published_after: date | None = None
    """Leave out search results known to be older."""
    topic: Topic = "general"
    """Steers web search."""
    language: Line | None = None
    """The language of the reasons. Default: the text's."""
    budget: Budget = Budget()
    webhook_url: HttpUrl | None = None
    """Called when the thread ends."""
    metadata: Annotated[dict[str, Any], Storable] = Field({})
    """The caller's own labels."""


class VerifyRequest(VerifyOptions):
    """A text whose claims are to be checked. Only `text` is needed."""

    text: Annotated[str, Storable]
    """Markdown or plain text, with its links, footnotes or list of sources. At most 200,000 characters."""


class Given(BaseModel):
    """A verification's input."""

    text: str
    warnings: list[Notice] = []  # of the parts of its file that were not read


@dataclass(frozen=True)
class Allegation:
    """A sentence of the given text that may be a claim, with the ids of the passages found for it."""

    number: int
    text: str
    setting: str  # the headings above it
    lead: str  # what it follows on from
    cites: list[str]  # as the text has them
    cited: list[str]  # passages of those sources
    others: list[str]
    working: list[str]  # each `figure = formula` that the text itself gives for it
    note: str = ""  # why it is asked about again


@dataclass(frozen=True)
class Verifying:
    today: date
    language: str
    around: dict[int, str]  # the sentences that these may build on, by number, the likeliest first
    allegations: list[Allegation]
    evidence: list[Excerpt]


class Decision(BaseModel):
    """`unchecked` is for what could not be decided, and `wrong_source` for what only another source supports."""

    verdict: Literal["no_claim", "supported", "wrong_source", "partial", "contradicted", "not_found", "unchecked"]
    reason: str = ""
    evidence: list[str] = []
    premises: list[int] = []  # the sentences of the text that it follows from
    working: list[str] = []  # each `figure = formula`
    says: str = ""  # words of the evidence that go against it
    queries: list[str] = []  # that may settle it
    is_by_words: bool = False  # so its meaning was not checked

    @property
    def has_failed(self) -> bool:
        return self.verdict in ("partial", "contradicted", "not_found")
