"""Look: the report's sources as they are now, and the searches for what is new."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from app.domain.errors import BudgetSpent, FetchError, PageRemoved, ProviderError
from app.domain.events import Event, PlanEvent, SearchEvent, SourceEvent, WarningEvent
from app.domain.notice import Failure
from app.domain.ports import Provider, Services
from app.domain.refresh import NOTHING_READ
from app.domain.sources import Holdings, Page, Query, Results, Source
from app.research.effort import effort_for
from app.research.jobs.refresh.state import RefreshState, earlier_report
from app.research.judging import in_time, warn
from app.research.researcher.search import query_for
from app.text.cards import name_of
from app.text.differences import wordings_in
from app.text.urls import host_of, is_document, source_id

SHELL_SHARE = 0.2  # of a page's sentences and length; a site that gives less has hidden the rest behind a script
MOST_NAMED_DOCUMENTS = 1_000
INDEXING_DELAY = timedelta(days=2)  # a search service may list a page this long after its date


async def reread(state: RefreshState, services: Services) -> None:
    """At first hand, since a search service's copy of a page may be weeks old."""
    watch = state.watch
    await services.events.enter("researching", "researching", brief=watch.brief)
    await services.events.emit("plan", PlanEvent(sub_questions=watch.sub_questions))
    await _look_at_the_shelf(state, services)
    cited = {source_id(each.url): each for each in await _reports_sources(services)}
    first_hand = [*services.job.request.urls, *(each.url for each in cited.values() if each.provider == "web")]
    watch.followed = {source_id(url): url for url in first_hand} | watch.followed
    urls = {address: each.url for address, each in cited.items() if _can_be_read(each, state.holdings)} | watch.followed
    pages = await asyncio.gather(*(_read(key, url, cited.get(key), state, services) for key, url in urls.items()))
    read = {address: page for address, page in zip(urls, pages, strict=True) if page}
    for address, source in zip(read, await services.sources.add(list(read.values())), strict=True):
        state.current[address], watch.followed[address] = source.id, urls[address]


async def _reports_sources(services: Services) -> list[Source]:
    """Without the results of its calculations, which come from nowhere else."""
    sources = await services.sources.get([each.id for each in earlier_report(services.job).sources])
    return [source for source in sources if source.provider != "calculation"]


async def _look_at_the_shelf(state: RefreshState, services: Services) -> None:
    shelf = services.tools.shelf
    state.holdings = Holdings(services=shelf.services)
    try:
        state.stored = await in_time(services, "research", lambda: shelf.stored_since(state.watch.since))
    except (ProviderError, BudgetSpent) as error:
        state.cut_short = Failure.of(error)


def _can_be_read(source: Source, holdings: Holdings) -> bool:
    """A named service, such as an MCP server, may show records whose addresses are closed to anyone else."""
    is_record = source.provider != "web" and source.provider in holdings.services
    return is_document(source.url) or (bool(host_of(source.url)) and not is_record)


async def _read(address: str, url: str, old: Source | None, state: RefreshState, services: Services) -> Page | None:
    reader = services.tools.shelf.reopen if is_document(url) else services.tools.fetcher.fetch
    is_followed = is_document(url) or address in state.watch.followed
    try:
        page = await in_time(services, "research", lambda: reader(url))
    except (FetchError, ProviderError, BudgetSpent) as error:
        if isinstance(error, PageRemoved):
            state.current[address] = None
        if isinstance(error, BudgetSpent):
            state.cut_short = Failure.of(error)
        state.unreachable[address] = error.message
        return None
    if page is None:
        state.current[address] = None
    elif old and not is_followed and await asyncio.to_thread(_is_shell, page, old):
        state.unreachable[address] = f"{url} shows little of its text to a reader without a browser."
        return None
    return page


def _is_shell(page: Page, old: Source) -> bool:
    if len(page.text) >= SHELL_SHARE * len(old.text):
        return False
    sentences = set(wordings_in(old.text))
    return len(sentences.intersection(wordings_in(page.text))) < SHELL_SHARE * len(sentences)


class Repeat(NamedTuple):
    sub_question: int
    query: Query


async def search_again(state: RefreshState, services: Services) -> None:
    """The queries that the report was made from, and each sub-question's first for what is recent."""
    provider, cited = services.tools.provider, {source_id(each.url): each for each in await _reports_sources(services)}
    unread = [address for address in cited if not state.current.get(address) and address not in state.watch.followed]
    if provider and (state.holdings.services or state.stored):
        repeats = _repeats(unread, state, services)
        errors = await _search(repeats, "again", provider, state, services)
        # They come second, so that a budget that paid for the report's searches pays for the others.
        await _search(_recent(repeats, state), "recent", provider, state, services)
        state.cut_short = state.cut_short or next(iter(errors), None)
    await _tell_of_the_unread({address: each.title for address, each in cited.items()}, state, services)


def _repeats(unread: list[str], state: RefreshState, services: Services) -> list[Repeat]:
    """A later query was for some detail, and is worth its price only as the way to a source."""
    request, watch = services.job.request, state.watch
    needed = {watch.found_by.get(address) for address in unread}
    # New documents are searched by themselves, since the old ones might keep them out of the results.
    names = tuple(map(name_of, state.stored)) if len(state.stored) <= MOST_NAMED_DOCUMENTS else ()
    queries = {
        text: Repeat(index, query_for(text, each.question, request))
        for index, each in enumerate(watch.sub_questions)
        for place, text in enumerate(each.queries)
        if place < effort_for(request).queries or text in needed
    }
    return [Repeat(index, replace(query, documents=names or query.documents)) for index, query in queries.values()]


def _recent(repeats: list[Repeat], state: RefreshState) -> list[Repeat]:
    day = state.watch.day - INDEXING_DELAY
    firsts = dict(reversed(repeats)) if state.holdings.services else {}
    return [
        Repeat(index, replace(query, published_after=day))
        for index, query in sorted(firsts.items())
        if not query.published_after or query.published_after < day
    ]


async def _search(
    repeats: list[Repeat], key: str, provider: Provider, state: RefreshState, services: Services
) -> list[Failure]:
    async def ask(query: Query) -> Results | Failure:
        try:
            return await in_time(services, "research", lambda: provider.search(query))
        except (ProviderError, BudgetSpent) as error:
            return Failure.of(error)

    outcomes = await asyncio.gather(*(ask(each.query) for each in repeats))
    events = [event for pair in zip(repeats, outcomes, strict=True) for event in await _note(*pair, state, services)]
    await services.events.emit(f"search:{key}", *events)
    return [each for each in outcomes if isinstance(each, Failure)]


async def _note(repeat: Repeat, outcome: Results | Failure, state: RefreshState, services: Services) -> list[Event]:
    index, text = repeat.sub_question, repeat.query.text
    if isinstance(outcome, Failure):
        return [SearchEvent(sub_question=index, round=1, query=text, results=0, error=outcome.message)]
    events: list[Event] = [SearchEvent(sub_question=index, round=1, query=text, results=len(outcome.pages))]
    events += [WarningEvent(**dict(each)) for each in outcome.warnings]
    for source in await services.sources.add([page for page in outcome.pages if _may_be_news(page, state)]):
        address = source_id(source.url)
        if address not in state.watch.seen and not state.current.get(address):
            about = source.model_dump(include={"url", "title", "type"})
            events.append(SourceEvent(sub_question=index, query=text, source_id=source.id, **about))
        state.current[address] = state.current.get(address) or source.id
        state.found.setdefault(text, []).append(source.id)
        state.watch.found_by[address] = text
    return events


def _may_be_news(page: Page, state: RefreshState) -> bool:
    """A service's copy or snippet may be older than what was read before, and would then undo a change."""
    address, watch = source_id(page.url), state.watch
    if is_document(page.url):
        return page.url in state.stored and not state.current.get(address)
    if address in watch.followed or (page.is_snippet and address in watch.seen):
        return False
    return all(source_id(url) != address for url in watch.followed.values())


async def _tell_of_the_unread(titles: dict[str, str], state: RefreshState, services: Services) -> None:
    copied = [title for address, title in titles.items() if address in state.unreachable and state.current.get(address)]
    if copied:
        message = "These could not be read at their own sites, so a search service's copies were compared"
        await warn(services, "copies", "source_second_hand", f"{message}: {'; '.join(copied)}.")
    missed = [address for address in {**titles, **state.unreachable} if address not in state.current]
    for address in missed:
        cause = state.unreachable.get(address, f"No search led to “{titles.get(address)}” this time.")
        stands = " What the report took from it stands, unchecked." * (address in titles)
        await warn(services, f"unread:{address}", "source_unreachable", f"{cause.rstrip('.')}.{stands}")
    if missed and not state.current:
        await warn(services, NOTHING_READ, NOTHING_READ, "No source could be read, so nothing is known of any change.")
