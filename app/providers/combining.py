"""Providers made of other providers."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from app.domain.errors import BudgetSpent, ProviderError
from app.domain.notice import Notice
from app.domain.ports import Meter, Provider
from app.domain.sources import Page, Query, Results
from app.domain.waiting import ProviderDown, current_run
from app.providers.filters import admits
from app.text.urls import canonical_url
from app.tracing import Attributes, span, wants_content

Outcome = Results | ProviderError | BudgetSpent


@dataclass(frozen=True)
class Metered:
    name: str
    provider: Provider
    meter: Meter

    async def search(self, query: Query) -> Results:
        await self.meter.count_search()
        about: Attributes = {"gen_ai.operation.name": "retrieval", "gen_ai.data_source.id": self.name}
        about["gen_ai.retrieval.query.text"] = query.text if wants_content() else None
        with span(f"retrieval {self.name}", about, "CLIENT"):
            try:
                results = await self.provider.search(query)
            except ProviderDown:
                self.meter.refund_search()  # or waiting for it would use up the budget
                raise
            about["deepresearch.results"] = len(results.pages)
            return results


@dataclass(frozen=True)
class Filtered:
    """Holds the pages to the query's filters. Reading a page can reveal its date, or a redirect to another domain."""

    provider: Provider

    async def search(self, query: Query) -> Results:
        results = await self.provider.search(query)
        return replace(results, pages=[page for page in results.pages if admits(query, page.url, page.published_at)])


@dataclass(frozen=True)
class InOrder:
    """Asks the next provider only when one fails or finds nothing."""

    providers: Sequence[Provider]

    async def search(self, query: Query) -> Results:
        outcomes = []
        for provider in self.providers:
            outcomes.append(outcome := await _attempt(provider, query))
            if isinstance(outcome, Results) and outcome.pages:
                break
        return _merge(outcomes)


@dataclass(frozen=True)
class SideBySide:
    providers: Sequence[Provider]

    async def search(self, query: Query) -> Results:
        return _merge(await _attempt_all(self.providers, query))


@dataclass(frozen=True)
class WaitedFor:
    """The providers that a request names, side by side. The run waits for any that is down."""

    providers: Mapping[str, Provider]

    async def search(self, query: Query) -> Results:
        relied_on = {name: _ReliedOn(name, provider) for name, provider in self.providers.items()}
        # One that was down goes first, so that the others are not paid each time that the run looks.
        down = filter(current_run.get().is_waiting_out, relied_on)
        outcomes = {name: await _attempt(relied_on[name], query) for name in down}
        others = [name for name in relied_on if name not in outcomes]
        outcomes.update(zip(others, await _attempt_all([relied_on[name] for name in others], query), strict=True))
        return _merge([outcomes[name] for name in relied_on])


@dataclass(frozen=True)
class _ReliedOn:
    name: str
    provider: Provider

    async def search(self, query: Query) -> Results:
        run = current_run.get()
        was_down = run.is_waiting_out(self.name)
        async with run.relying_on(self.name):
            try:
                results = await self.provider.search(query)
            except ProviderError as error:
                if not (was_down and error.retryable) or _is_a_limit(error):
                    raise
                if run.is_waiting_out(self.name):  # a new process would take it for a wrong address
                    raise ProviderDown(error.message) from None
                # It answers other queries again, so the fault is this one's.
                raise ProviderError(error.message, retryable=True) from None
        await run.answered(self.name)
        return results


def _is_a_limit(error: ProviderError) -> bool:
    return isinstance(error, ProviderDown) and (error.reason == "rate_limit" or bool(error.retry_after))


async def _attempt_all(providers: Sequence[Provider], query: Query) -> list[Outcome]:
    searches = [asyncio.create_task(_attempt(provider, query)) for provider in providers]
    try:
        return await asyncio.gather(*searches)
    finally:
        # A TaskGroup would do this too, but would hide a lost lease inside an exception group.
        for search in searches:
            search.cancel()


async def _attempt(provider: Provider, query: Query) -> Outcome:
    try:
        return await provider.search(query)
    except (ProviderError, BudgetSpent) as error:
        return error


def _merge(outcomes: Sequence[Outcome]) -> Results:
    """Whatever was found, with a warning for each failure. It raises only when no provider answered."""
    answers = [outcome for outcome in outcomes if isinstance(outcome, Results)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, ProviderError)]
    if answers:
        warnings = [Notice(code="provider_failed", message=failure.message) for failure in failures]
        warnings += chain.from_iterable(answer.warnings for answer in answers)
        fits = {url: fit for answer in answers for url, fit in answer.fits.items()}
        return Results(_interleave(answers), warnings, fits)
    if failures:
        message = " ".join(failure.message for failure in failures)
        if down := [failure for failure in failures if isinstance(failure, ProviderDown)]:
            soonest = min(down, key=lambda failure: failure.retry_after or 0)
            raise ProviderDown(message, soonest.reason, soonest.retry_after)
        raise ProviderError(message, retryable=any(failure.retryable for failure in failures))
    raise next(outcome for outcome in outcomes if isinstance(outcome, BudgetSpent))


def _interleave(answers: Sequence[Results]) -> list[Page]:
    """Every provider's best, then every second best. Of two readings of one page the fuller is kept."""
    pages: dict[str, Page] = {}
    for page in filter(None, chain.from_iterable(zip_longest(*(answer.pages for answer in answers)))):
        url = canonical_url(page.url)
        if url not in pages or len(page.text) > len(pages[url].text):
            pages[url] = page
    return list(pages.values())
