"""A follow-up's sources may have changed since the earlier report, whose evidence stands only where it still holds."""

import asyncio
import re
from dataclasses import replace

from app.domain.errors import BudgetSpent, FetchError, ProviderError
from app.domain.ports import Services
from app.domain.sources import Page, Source
from app.research.judging import in_time, warn
from app.research.state import Passage, State
from app.text.cards import name_of
from app.text.urls import is_document, source_id

_WORD = re.compile(r"[-−]?\d+(?:[.,]\d+)*|[^\W\d_]+")


async def reopen_documents(state: State, services: Services) -> None:
    """Before planning, since a planner that knows the old facts may see no need to read again."""
    for old in await _earlier_sources(state, services):
        if is_document(old.url):
            try:
                page = await services.tools.shelf.reopen(old.url)
            except ProviderError:  # the search will say why
                continue
            await _supersede(old, (await services.sources.add([page]))[0] if page else None, state, services)


async def fetch_pages_again(state: State, services: Services) -> None:
    """Those that were read from their own sites. A search service's text would differ from a fetched one anyway."""

    async def fetch(url: str) -> Page | None:
        try:
            return await in_time(services, "research", lambda: services.tools.fetcher.fetch(url))
        except (FetchError, BudgetSpent):  # a page that cannot be had now is not thereby gone
            return None

    urls = [old.url for old in await _earlier_sources(state, services) if old.provider == "web"]
    pages = await asyncio.gather(*(fetch(url) for url in urls if url not in services.job.request.urls))
    fetched = await services.sources.add([page for page in pages if page])
    await adopt_newer([*state.given, *(source.id for source in fetched)], state, services)


async def adopt_newer(ids: list[str], state: State, services: Services) -> None:
    """Lets these snapshots stand for the earlier report's of the same addresses."""
    if earlier := await _earlier_sources(state, services):
        known = {*state.superseded, *(old.id for old in earlier)}
        newer = {source_id(each.url): each for each in await services.sources.get(ids) if each.id not in known}
        for old in earlier:
            if (new := newer.get(source_id(old.url))) and not new.is_snippet:
                await _supersede(old, new, state, services)


def at_hand(state: State, services: Services) -> list[str]:
    """The earlier report's sources, as they are now."""
    earlier = services.job.earlier
    current = (state.superseded.get(each.id, each.id) for each in (earlier.sources if earlier else ()))
    return list(dict.fromkeys(filter(None, current)))


async def _earlier_sources(state: State, services: Services) -> list[Source]:
    earlier = services.job.earlier
    ids = [each.id for each in earlier.sources if each.id not in state.superseded] if earlier else []
    return await services.sources.get(ids)


async def _supersede(old: Source, new: Source | None, state: State, services: Services) -> None:
    if new and new.id == old.id:
        return
    state.superseded[old.id] = new.id if new else None
    words = _words(new.text) if new else ""
    lost = []
    for key, passage in state.evidence.items():
        if passage.source_id == old.id:
            quote = old.text[passage.start : passage.end]
            if new and (start := new.text.find(quote)) >= 0:
                state.evidence[key] = Passage(new.id, start, start + len(quote))
            elif _words(quote) not in words:
                lost.append(key)
    state.withdraw(lost)
    # A web page's menus and dates change all the time.
    if lost or (is_document(old.url) and words != _words(old.text)):
        await _tell(old, new, state, services)


async def _tell(old: Source, new: Source | None, state: State, services: Services) -> None:
    code, what = ("source_changed", "has changed") if new else ("source_removed", "has been removed")
    message = f"“{old.title}” ({name_of(old.url)}) {what} since the earlier report."
    state.assignment = replace(state.assignment, changes=[*state.assignment.changes, message])
    await warn(services, f"changed:{old.id}", code, message)


def _words(text: str) -> str:
    """So that another layout of the same text is no change."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "
