"""The way to the models: for a run, and for a call outside any."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

import structlog
from pydantic import BaseModel

from app.analysts.client.attempts import Attempts
from app.analysts.client.call import Answer, Call, OnText, Room, T, TextCall, Written
from app.analysts.client.endpoint import Endpoint, Models
from app.analysts.client.exchange import Exchange, JsonExchange, TextExchange
from app.domain.errors import ContentRefused, ModelError, ModelUnusable
from app.domain.ports import Meter, Reservation
from app.domain.usage import Allowance, Estimate, Role, Spent, Stage, Usage

R = TypeVar("R")

log = structlog.get_logger()


class ModelClient:
    """`ask` and `write` raise ModelError, ContentRefused, ModelUnusable or BudgetSpent."""

    def __init__(self, models: Models, meter: Meter) -> None:
        self._models = models
        self._meter = meter

    async def ask(self, call: Call[T]) -> Answer[T]:
        return await self._obtain(call.role, lambda endpoint: JsonExchange(call, endpoint.dialect))

    async def write(self, call: TextCall, on_text: OnText | None = None) -> Written:
        """`on_text` is called a few times a second at most, and lastly with the whole text."""
        return await self._obtain(call.role, lambda endpoint: TextExchange(call, endpoint.dialect, on_text))

    async def room(self, role: Role) -> Room:
        endpoint = self._models.serving(role)
        await endpoint.prepare()
        return endpoint.dialect.room

    async def _obtain(self, role: Role, begin: Callable[[Endpoint], Exchange[R]]) -> R:
        def at(endpoint: Endpoint) -> Awaitable[R]:
            return Attempts(begin(endpoint), endpoint, self._meter).result()

        first, fallback = self._models.serving(role), self._models.fallback.get(role)
        try:
            return await at(first)
        except (ModelError, ModelUnusable) as error:
            # A fallback is for outages. It must not hide a wrong setting, nor get round a filter.
            if fallback in (None, first) or not error.retryable or isinstance(error, ContentRefused):
                raise
            log.warning("model_fallback", role=role, reason=error.message)
        return await at(self._models.fallback[role])


class Unmetered:
    """The meter for calls outside any run: no budget, and no books."""

    @asynccontextmanager
    async def reserve(self, estimate: Estimate) -> AsyncIterator[Reservation]:
        yield _Granted(estimate.output_tokens)

    async def count_search(self) -> None:
        """There is no run to charge."""

    def left(self, stage: Stage) -> Allowance:
        return Allowance()

    def usage(self) -> Usage:
        return Usage()


@dataclass(frozen=True)
class _Granted:
    output_tokens: int

    def settle(self, spent: Spent | None) -> None:
        """There is no run to charge."""


class Probe(BaseModel):
    ok: bool


async def probe(models: Models, role: Role) -> str:
    """Make one tiny call to the role's model and one to its fallback, and say what answered. Raises as calls do."""
    call = Call(role, "planning", "You answer in JSON.", 'Reply with {"ok": true}.', [], "", 16, reply=Probe)
    found = []
    for endpoint in filter(None, (models.primary[role], models.fallback.get(role))):
        await Attempts(JsonExchange(call, endpoint.dialect), endpoint, Unmetered()).result()
        found.append(endpoint.describe())
    return "; fallback ".join(found)
