"""The way to the models: for a run, and for a call outside any."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from typing import TypeVar

import structlog
from pydantic import BaseModel, ValidationError

from app.analysts.client.attempts import Attempts
from app.analysts.client.call import Answer, Call, OnText, Room, T, TextCall, Written
from app.analysts.client.dialect import Dialect
from app.analysts.client.endpoint import ModelEndpoint, Models
from app.analysts.client.exchange import Exchange, JsonExchange, TextExchange
from app.domain.errors import ContentRefused, ModelError, ModelUnusable
from app.domain.ports import Meter, Reservation
from app.domain.usage import Allowance, Estimate, ModelCall, Role, Spent, Stage, Usage
from app.domain.waiting import current_run

R = TypeVar("R")

log = structlog.get_logger()


class ModelClient:
    """`ask` and `write` raise ModelError, ContentRefused, ModelUnusable or BudgetSpent, or postpone the run."""

    def __init__(self, models: Models, meter: Meter) -> None:
        self._models = models
        self._meter = meter

    async def ask(self, call: Call[T]) -> Answer[T]:
        key, run = call.digest(), current_run.get()
        with suppress(ValidationError):  # an upgrade in between may have changed the reply's type
            if kept := run.recall(key):
                return Answer(call.reply.model_validate_json(kept["value"]), kept["shown"])
        answer = await self._obtain(call.role, lambda dialect: JsonExchange(call, dialect))
        run.keep(key, {"value": answer.value.model_dump_json(by_alias=True), "shown": answer.shown})
        return answer

    async def write(self, call: TextCall, on_text: OnText | None = None) -> Written:
        """`on_text` is called a few times a second at most, and lastly with the whole text."""
        key, run = call.digest(), current_run.get()
        if kept := run.recall(key):
            if on_text is not None:
                await on_text(kept["text"])
            return Written(**kept)
        written = await self._obtain(call.role, lambda dialect: TextExchange(call, dialect, on_text))
        run.keep(key, asdict(written))
        return written

    async def room(self, role: Role) -> Room:
        endpoint = self._models.serving(role)
        async with current_run.get().relying_on(self._models.primary[role].service):
            await endpoint.prepare()
        return endpoint.dialect.room

    async def _obtain(self, role: Role, begin: Callable[[Dialect], Exchange[R]]) -> R:
        service = self._models.primary[role].service

        def at(endpoint: ModelEndpoint) -> Awaitable[R]:
            return Attempts(begin(endpoint.dialect), endpoint, self._meter, service).result()

        first, fallback = self._models.serving(role), self._models.fallback.get(role)
        async with current_run.get().relying_on(service):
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

    def refund_search(self) -> None:
        """Nor one to refund."""

    def left(self, stage: Stage) -> Allowance:
        return Allowance()

    def usage(self) -> Usage:
        return Usage()


@dataclass(frozen=True)
class _Granted:
    output_tokens: int

    def settle(self, spent: Spent | None, call: ModelCall | None = None) -> None:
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
