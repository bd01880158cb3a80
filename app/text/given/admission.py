"""A request to verify a text, as the run that does it."""

from collections.abc import Sequence

from pydantic import ValidationError

from app.domain.errors import InvalidInput, TooLarge
from app.domain.notice import Notice
from app.domain.report import TITLE_CHARS
from app.domain.request import ResearchRequest
from app.domain.thread import Task
from app.domain.verification import MAX_CITED, MAX_SENTENCES, MAX_TEXT_CHARS, Given, VerifyRequest
from app.text.given import GivenText, read_given
from app.text.given.wording import reasons_in
from app.text.inline import plain_text
from app.text.language import detect_language
from app.text.length import shorten


def as_run(request: VerifyRequest, warnings: Sequence[Notice] = ()) -> tuple[ResearchRequest, Task]:
    """Takes up to a second or two, so call it in a thread. Raises TooLarge or InvalidInput."""
    given = _within_limits(request.text)
    language = request.language or detect_language(" ".join(each.words for each in given.sentences[:200]))
    title = shorten(given.title or plain_text(given.sentences[0].words), TITLE_CHARS)
    links = [each.url for each in given.pointers if each.url]
    if request.providers == [] and not (request.urls or links):
        raise InvalidInput(
            "With no provider only links are read, and the text has none. Name a provider, or give `urls`."
        )
    fields = request.model_dump(exclude={"text"}) | {"language": language, "clarify": False}
    # A request with no provider must name a page.
    fields["urls"] = request.urls or (links[:1] if request.providers == [] else [])
    try:
        research = ResearchRequest(query=f"{reasons_in(language).title}: {title}", **fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"`{first['loc'][0]}`: {first['msg'].removeprefix('Value error, ')}") from None
    return research, Task(kind="verify", input=Given(text=request.text, warnings=list(warnings)).model_dump())


def _within_limits(text: str) -> GivenText:
    _check(len(text), MAX_TEXT_CHARS, "characters")
    given = read_given(text)
    if not given.sentences:
        raise InvalidInput(
            "The text has no sentence to check: it is empty, or only headings, code or a list of sources."
        )
    _check(len(given.sentences), MAX_SENTENCES, "sentences and rows")
    _check(len({each.work for each in given.pointers}), MAX_CITED, "cited sources")
    return given


def _check(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise TooLarge(f"The text has {count:,} {things}, over the limit of {limit:,}. Verify it in parts.")
