"""Open: fetches each link and finds each file or title that the text cites, and stores them as the thread's sources."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from hashlib import sha256
from urllib.parse import quote, urljoin, urlsplit

from app.domain.errors import BudgetSpent, FetchError, PageGone, ProviderError
from app.domain.events import PlanEvent, SourceEvent, WarningEvent
from app.domain.notice import Failure, Notice
from app.domain.plan import SubQuestion
from app.domain.ports import Services
from app.domain.sources import Page
from app.domain.verification import Given
from app.research.jobs.verify.state import Opened, Standing, VerifyState, given_of, halt_of, reasons_of
from app.research.judging import in_time
from app.research.researcher.links import is_allowed
from app.research.researcher.search import query_for
from app.text.given.pointers import Pointer
from app.text.length import shorten

MOST_AT_ONCE = 32
RESULTS = 8
QUERY_CHARS = 300


async def open_cited(state: VerifyState, services: Services) -> None:
    """After a retry, it also takes up again whatever was cut short."""
    given, request = await asyncio.to_thread(given_of, services), services.job.request
    await services.events.enter(f"researching:{services.job.retries}", "researching")
    await services.events.emit("plan", PlanEvent(sub_questions=[SubQuestion(question=request.query, queries=[])]))
    await _warn("file", Given.model_validate(services.job.task.input).warnings, services)
    pointers = {each.work: each for each in [*(Pointer(url, url=url) for url in request.urls), *given.pointers]}
    due = [each for work, each in pointers.items() if work not in state.opened or state.opened[work].halt]
    opened = await _open_all(due, services)
    opened |= await _open_beside(due, opened, services)
    for pointer in due:
        if (found := opened[pointer.work]).trouble and not pointer.is_passing:
            code = "dead_link" if found.is_dead else "citation_not_read"
            await _warn(pointer.work, [Notice(code=code, message=found.trouble)], services)
    for sentence in (each for each in given.sentences if not each.is_label):
        if sentence.number not in state.standings or halt_of(sentence, state):
            state.standings[sentence.number] = Standing()
    state.opened |= opened
    if state.outcome:
        await services.events.withdraw("not_checked")
    state.retries, state.outcome, state.round = services.job.retries, None, 0


async def _open_all(pointers: list[Pointer], services: Services) -> dict[str, Opened]:
    turns = asyncio.Semaphore(MOST_AT_ONCE)

    async def open_one(pointer: Pointer) -> tuple[str, Opened]:
        async with turns:
            try:
                return pointer.work, await (_fetch if pointer.url else _find)(pointer, services)
            except (BudgetSpent, ProviderError) as error:
                return pointer.work, Opened(halt=Failure.of(error))

    return dict(await asyncio.gather(*map(open_one, pointers)))


async def _open_beside(pointers: list[Pointer], opened: dict[str, Opened], services: Services) -> dict[str, Opened]:
    """A text that names a site's pages as files has the rest of them where a search found some."""
    files = [each for each in pointers if each.file and not each.is_passing]
    found = await services.sources.get([key for each in files for key in opened[each.work].sources])
    folders = Counter(urljoin(each.url, ".") for each in found if each.url.startswith("http"))
    if not folders:
        return {}
    [(folder, _)] = folders.most_common(1)
    links = {each.work: folder + quote(each.file_name) for each in files if opened[each.work].trouble}
    beside = await _open_all([Pointer(url, url=url) for url in links.values()], services)
    return {work: beside[url] for work, url in links.items() if not beside[url].trouble}


async def _fetch(pointer: Pointer, services: Services) -> Opened:
    reasons, request, url = reasons_of(services), services.job.request, pointer.url
    if not is_allowed(url, request):
        return Opened(trouble=reasons.blocked.format(cause=reasons.filtered.format(url=url)))
    try:
        page = await in_time(services, "research", partial(services.tools.fetcher.fetch, url))
    except PageGone as error:
        return Opened(trouble=reasons.dead.format(cause=error.message), is_dead=True)
    except FetchError as error:
        return Opened(trouble=reasons.blocked.format(cause=error.message))
    if not is_allowed(page.url, request):
        return Opened(trouble=reasons.blocked.format(cause=reasons.filtered.format(url=page.url)))
    if _depth(url) > 1 and not _depth(page.url):
        return Opened(trouble=reasons.dead.format(cause=reasons.moved.format(url=url)), is_dead=True)
    return await _store([page], services)


async def _find(pointer: Pointer, services: Services) -> Opened:
    reasons = reasons_of(services)
    if pointer.is_unlisted:
        return Opened(trouble=reasons.unlisted.format(cited=pointer.written), is_dead=True)
    if pages := await services.tools.shelf.named_in(pointer.work) or await _searched(pointer, services):
        return await _store(pages, services)
    return Opened(trouble=reasons.no_work.format(cited=pointer.work))


async def _searched(pointer: Pointer, services: Services) -> list[Page]:
    """The first result that has the cited name or title."""
    provider = services.tools.provider
    citing = next((each.words for each in given_of(services).sentences if pointer in each.cited), None)
    if provider is None or citing is None or pointer.is_passing:
        return []
    # A file's name is seldom in its text, but what it is cited for is.
    text = shorten(f"{pointer.written} {citing}" if pointer.file else pointer.written, QUERY_CHARS)
    query = replace(query_for(text, citing, services.job.request), limit=RESULTS)
    results = await in_time(services, "research", partial(provider.search, query))
    return [page for page in results.pages if pointer.names(page.url, page.title)][:1]


async def _store(pages: list[Page], services: Services) -> Opened:
    sources = await services.sources.add(pages)
    for page, each in zip(pages, sources, strict=True):
        about = {"source_id": each.id, "url": each.url, "title": each.title, "type": each.type}
        event = SourceEvent.model_validate({"sub_question": 0, "query": None} | about)
        await services.events.emit(f"open:{each.id}", event)
        await _warn(each.id, page.warnings, services)
    return Opened(sources=[each.id for each in sources])


async def _warn(key: str, warnings: Iterable[Notice], services: Services) -> None:
    if events := [WarningEvent(**dict(each)) for each in warnings]:
        await services.events.emit(f"warning:{sha256(key.encode()).hexdigest()[:16]}", *events)


def _depth(url: str) -> int:
    """A short link has one part, and may well be meant for a front page."""
    parts = urlsplit(url)
    return len(list(filter(None, [*parts.path.split("/"), parts.query])))
