"""Dispatch: starts a wave, giving each researcher that has leads its share of what is left."""

import asyncio

from app.domain.errors import BudgetSpent, FetchError
from app.domain.ports import Services
from app.domain.sources import Page
from app.research.effort import LEAST_STEP_CHARS, effort_for
from app.research.judging import analysts_allowance, in_time, warn
from app.research.state import Inquiry, Share, State
from app.research.versions import at_hand, fetch_pages_again

FIRST_WAVE_SHARE = 0.9  # of the run's reading; the rest is for the gaps
FEW_DOCUMENTS = 12


async def dispatch(state: State, services: Services) -> None:
    state.wave += 1
    state.stop_reason = None
    await services.events.enter(f"researching:{state.wave}", "researching")
    if not state.given:
        state.given = await _read_given_pages(state, services)
    if state.wave == 1 and state.plan.sub_questions:
        await fetch_pages_again(state, services)
    for index, sub_question in enumerate(state.plan.sub_questions):
        if index not in state.inquiries:
            state.inquiries[index] = Inquiry.starting(index, sub_question, state.assignment)
    _equip([inquiry for inquiry in state.in_plan_order if inquiry.has_leads], state, services)


def _equip(setting_out: list[Inquiry], state: State, services: Services) -> None:
    tokens, searches = analysts_allowance(services, "research").tokens, services.meter.left("research").searches
    sources, among = sources_left(state, services), len(setting_out)
    chars = int(chars_left(state, services) * (FIRST_WAVE_SHARE if state.wave == 1 else 1))
    most_chars = effort_for(services.job.request).inquiry_chars
    for place, inquiry in enumerate(setting_out):
        _brief(inquiry, state, services)
        # Whatever is left, one that is sent out can take a look, and a new one a second.
        least_chars = LEAST_STEP_CHARS * (1 if inquiry.steps else 3)
        inquiry.share = Share(
            sources=len(inquiry.sources) + max(_share(sources, place, among), 1),
            chars=max(min(chars // among, most_chars - inquiry.chars_read), least_chars),
            tokens=None if tokens is None else _share(tokens, place, among),
            searches=None if searches is None else _share(searches, place, among),
        )


def _brief(inquiry: Inquiry, state: State, services: Services) -> None:
    names = state.holdings.names if len(state.holdings.names) <= FEW_DOCUMENTS else []
    inquiry.wave, inquiry.assignment = state.wave, state.assignment
    inquiry.holdings = state.holdings.model_copy(update={"cards": [], "names": names})
    inquiry.given, inquiry.at_hand = state.given, at_hand(state, services)
    inquiry.others = [
        f"{other.sub_question.question} {other.reflection or other.facts[0].statement}"
        for other in state.in_plan_order
        if other is not inquiry and other.facts
    ]


def sources_left(state: State, services: Services) -> int:
    """An earlier run's sources are not this run's to count."""
    kept = {passage.source_id for passage in state.evidence.values()}
    kept = kept.difference(at_hand(state, services), state.superseded)
    return effort_for(services.job.request, state.sent_back).sources - len(kept)


def chars_left(state: State, services: Services) -> int:
    read = sum(inquiry.chars_read for inquiry in state.in_plan_order)
    return effort_for(services.job.request, state.sent_back).run_chars - read


def _share(total: int, place: int, among: int) -> int:
    return total // among + (place < total % among)


async def _read_given_pages(state: State, services: Services) -> list[str]:
    async def fetch(number: int, url: str) -> Page | None:
        try:
            page = await in_time(services, "research", lambda: services.tools.fetcher.fetch(url))
        except (FetchError, BudgetSpent) as error:
            await warn(services, f"url:{state.wave}:{number}", error.code, error.message)
            state.unreadable.append(error.message)
            return None
        for place, warning in enumerate(page.warnings):
            await warn(services, f"url:{state.wave}:{number}:{place}", warning.code, warning.message)
        return page

    state.unreadable = []
    urls = dict.fromkeys(services.job.request.urls)
    pages = await asyncio.gather(*(fetch(number, url) for number, url in enumerate(urls)))
    return [source.id for source in await services.sources.add([page for page in pages if page])]
