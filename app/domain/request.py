"""What a caller asks for."""

import json
from datetime import date
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from app.domain.languages import language_tag
from app.domain.output_schema import small_schema
from app.domain.sources import SourceType
from app.domain.strings import Storable

MAX_QUERY_CHARS = 20_000
MAX_METADATA_CHARS = 16_000
MAX_SUB_QUESTIONS = 20
MIN_WORDS, MAX_WORDS = 20, 30_000

Depth = Literal["quick", "standard", "deep"]
Mode = Literal["report", "answer"]
Topic = Literal["general", "news", "finance"]


def _http_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http:// or https:// URL")
    return url


def _domain(name: str) -> str:
    """People paste URLs and wildcards where a domain is meant."""
    host = (urlsplit(name if "//" in name else f"//{name}").hostname or "").removeprefix("*").strip(".")
    if not host or any(character.isspace() for character in host):
        raise ValueError("must be a domain, such as example.org")
    return host


Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUERY_CHARS), Storable]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2_000), Storable]
HttpUrl = Annotated[Line, AfterValidator(_http_url)]
Domain = Annotated[Line, AfterValidator(_domain)]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, given: Any) -> Any:
        """Many clients write null for each field that their caller left out."""
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None or name not in cls.model_fields}


class Budget(Input):
    """Ceilings for one run. Research stops early enough to pay for the report."""

    max_tokens: int | None = Field(None, gt=0, le=10**9)
    """Model tokens, in and out."""
    max_cost_usd: float | None = Field(None, gt=0, le=10**6)
    """Dollars spent on models."""
    max_searches: int | None = Field(None, gt=0, le=10**6)
    """Calls to providers."""
    max_seconds: float | None = Field(None, gt=0, le=10**7)
    """Running time, without the time queued, or waiting for an answer or a service."""


class ResearchRequest(Input):
    """A question, and how to research it. Only `query` is needed."""

    query: Prose
    """The question."""
    mode: Mode = "report"
    """`answer`: a few checked sentences, or only `data` where there is an `output_schema`. It never asks back."""
    clarify: bool = True
    """False: never ask, and state assumptions in the brief."""
    approve: list[Literal["plan", "findings"]] = Field([], max_length=2)
    """Where to wait for approval."""
    depth: Depth = "standard"
    """Presets for rounds, sources, reading budget and length."""
    max_rounds: int | None = Field(None, ge=1, le=20)
    """Search rounds for one sub-question."""
    max_sources: int | None = Field(None, ge=1, le=1_000)
    """Sources kept as evidence in the run."""
    language: Annotated[Line, AfterValidator(language_tag)] | None = None
    """The report's language, as a tag (`pt-BR`) or a name. Default: the query's."""
    words: int | None = Field(None, ge=MIN_WORDS, le=MAX_WORDS)
    """The report's length."""
    instructions: Prose | None = None
    """Audience, tone or outline."""
    providers: list[Line] | None = Field(None, max_length=50)
    """What to search: `web`, `docs`, `arxiv`, `wikipedia`, a collection or an MCP server. `[]` reads only `urls`."""
    documents: list[Line] = Field([], max_length=1_000)
    """Names or globs, such as `NIKE_*`: only these files of the folder and collections are searched."""
    urls: list[HttpUrl] = Field([], max_length=100)
    """Pages to read first."""
    allowed_domains: list[Domain] = Field([], max_length=300)
    """Keep only web pages from these domains and their subdomains."""
    excluded_domains: list[Domain] = Field([], max_length=150)
    """Leave out these domains and their subdomains."""
    published_after: date | None = None
    """Leave out pages known to be older."""
    required_source_types: list[SourceType] = Field([], max_length=7)
    """Kinds of source to look for. The report says when one was not found."""
    topic: Topic = "general"
    """Steers web search."""
    budget: Budget = Budget()
    output_schema: Annotated[dict[str, Any], Storable, AfterValidator(small_schema)] | None = None
    """A JSON Schema for `report.data`."""
    webhook_url: HttpUrl | None = None
    """Called when the thread needs input or ends."""
    metadata: Annotated[dict[str, Any], Storable] = {}
    """The caller's own labels."""

    @field_validator("metadata")
    @classmethod
    def _metadata_is_small(cls, metadata: dict[str, Any]) -> dict[str, Any]:
        if len(json.dumps(metadata, ensure_ascii=False, allow_nan=False)) > MAX_METADATA_CHARS:
            raise ValueError(f"may hold at most {MAX_METADATA_CHARS:,} characters of JSON")
        return metadata

    @model_validator(mode="after")
    def _has_something_to_read(self) -> Self:
        if self.providers == [] and not self.urls:
            raise ValueError("`providers: []` reads only `urls`, and none were given")
        return self

    @model_validator(mode="after")
    def _can_be_approved(self) -> Self:
        if self.approve and self.mode == "answer":
            raise ValueError("an answer has no plan or findings to `approve`")
        return self

    def followed_by(self, query: str, mode: Mode) -> Self:
        """These options for a further question. A report's shape is not that of an answer about it, or the reverse."""
        # Once there is a report, its `urls` are at hand, and matter only if they are all.
        urls = self.urls if self.providers == [] or self.mode == "answer" else []
        shape: dict[str, Any] = {} if mode == self.mode else {"approve": [], "words": None, "output_schema": None}
        return self.model_copy(update={"query": query, "mode": mode, "urls": urls, **shape})


class Retry(Input):
    budget: Budget | None = None
    """Replaces the run's budget. What the run has spent so far counts against it."""


class Reply(Input):
    """A message to a thread: an answer, a revision, an approval or a follow-up."""

    content: Prose | None = None
    """Answers a question, revises a plan, sends the researchers back or, after the end, asks a follow-up."""
    mode: Mode = "report"
    """Of a follow-up. `answer` replies in a few checked sentences, and leaves the thread's report in place."""
    approve: bool = False
    """Approves the plan or the findings."""
    sub_questions: list[Line] | None = Field(None, min_length=1, max_length=MAX_SUB_QUESTIONS)
    """The plan, edited. With `approve`, research starts on it at once."""
    in_reply_to: Line | None = None
    """The `pending.id` that this answers, or the `run_id` that it follows up. Refused if the thread has moved on."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.content or self.approve or self.sub_questions):
            raise ValueError("give `content`, `sub_questions` or `approve: true`")
        return self
