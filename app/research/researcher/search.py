"""Search: runs the step's queries side by side, fetches the links to follow, and stores what comes back."""

import asyncio
from dataclasses import dataclass, field

from app.domain.errors import BudgetSpent, FetchError, ProviderError, ResearchError
from app.domain.events import Event, SearchEvent, SourceEvent, WarningEvent
from app.domain.notice import Failure
from app.domain.ports import Provider, Services
from app.domain.request import ResearchRequest
from app.domain.sources import Query, Results, Source
from app.research.effort import effort_for
from app.research.judging import in_time
from app.research.researcher.links import is_allowed
from app.research.state import Inquiry

PLACE_DAMPING = 0.2


@dataclass(frozen=True)
class Search:
    query: str | None  # None for a followed link
    results: Results = field(default_factory=lambda: Results([]))
    error: ResearchError | None = None


async def search(inquiry: Inquiry, services: Services) -> None:
    moves = inquiry.moves
    moves.queries = moves.queries[: effort_for(services.job.request).queries]
    inquiry.steps += 1
    inquiry.rounds += bool(moves.queries)
    inquiry.tried += moves.queries
    provider = services.tools.provider
    calls = [_search(text, inquiry, provider, services) for text in _pay_for_queries(inquiry)] if provider else []
    searches = await asyncio.gather(*calls, *(_follow(url, services) for url in moves.follow))
    sources = iter(await services.sources.add([page for each in searches for page in each.results.pages]))
    events: list[Event] = []
    for each in searches:
        events += _note(each, [next(sources) for _ in each.results.pages], inquiry)
    _note_errors([each for each in searches if each.query], inquiry)
    if events:
        await services.events.emit(inquiry.key("search"), *events)


def query_for(text: str, question: str, request: ResearchRequest) -> Query:
    return Query(
        text=text,
        question=question,
        limit=effort_for(request).results,
        topic=request.topic,
        allowed_domains=tuple(request.allowed_domains),
        excluded_domains=tuple(request.excluded_domains),
        published_after=request.published_after,
        documents=tuple(request.documents),
    )


def fits_of(results: Results) -> list[float]:
    """Where the provider cannot tell how well a page fits, its place among the results must."""
    return [results.fits.get(page.url, 1 / (1 + PLACE_DAMPING * place)) for place, page in enumerate(results.pages)]


def _pay_for_queries(inquiry: Inquiry) -> list[str]:
    share, queries = inquiry.share, inquiry.moves.queries
    if share.searches is None:
        return queries
    paid = queries[: share.searches]
    share.searches -= len(paid)
    if len(paid) < len(queries):
        inquiry.halt = Failure.of(BudgetSpent("The budget for searches ran out"))
        inquiry.lose_step().moves.queries += queries[len(paid) :]
    return paid


async def _search(text: str, inquiry: Inquiry, provider: Provider, services: Services) -> Search:
    query = query_for(text, inquiry.sub_question.question, services.job.request)
    try:
        return Search(text, await in_time(services, "research", lambda: provider.search(query)))
    except (ProviderError, BudgetSpent) as error:
        return Search(text, error=error)


async def _follow(url: str, services: Services) -> Search:
    try:
        page = await in_time(services, "research", lambda: services.tools.fetcher.fetch(url))
    except (FetchError, BudgetSpent) as error:
        return Search(None, error=error)
    request = services.job.request
    too_old = request.published_after and page.published_at and page.published_at < request.published_after
    # A redirect may have led out of the allowed domains.
    return Search(None, Results([page] if is_allowed(page.url, request) and not too_old else [], page.warnings))


def _note(done: Search, sources: list[Source], inquiry: Inquiry) -> list[Event]:
    """Remember which words found each source, and tell the stream."""
    events: list[Event] = [WarningEvent(code=each.code, message=each.message) for each in done.results.warnings]
    error = done.error.message if done.error else None
    if done.query:
        place = {"sub_question": inquiry.index, "round": inquiry.rounds}
        events.append(SearchEvent(**place, query=done.query, results=len(sources), error=error))
    if done.error and not isinstance(done.error, BudgetSpent):
        events.append(WarningEvent(code=done.error.code, message=done.error.message))
    empty = [each.message for each in done.results.warnings if each.code == "no_documents"]
    inquiry.empty += [message for message in empty if message not in inquiry.empty]
    found = {key for fits in inquiry.results.values() for key in fits}
    events += [source_event(source, inquiry, done.query) for source in sources if source.id not in found]
    inquiry.met += [key for key in dict.fromkeys(source.id for source in sources) if key not in inquiry.met]
    fits = inquiry.results.setdefault(done.query or inquiry.sub_question.question, {})
    fits.update(zip((source.id for source in sources), fits_of(done.results), strict=True))
    return events


def source_event(source: Source, inquiry: Inquiry, query: str | None) -> SourceEvent:
    about = source.model_dump(include={"url", "title", "type"})
    return SourceEvent(sub_question=inquiry.index, query=query, source_id=source.id, **about)


def _note_errors(searches: list[Search], inquiry: Inquiry) -> None:
    """A researcher stops when the budget does, or when none of a round's searches could be made."""
    errors = [each.error for each in searches if each.error]
    inquiry.searches_answered += len(searches) - len(errors)
    spent = [error for error in errors if isinstance(error, BudgetSpent)]
    if spent or (errors and len(errors) == len(searches)):
        inquiry.halt = Failure.of((spent or errors)[0])
        inquiry.lose_step().moves.queries += [each.query for each in searches if each.error and each.query]
