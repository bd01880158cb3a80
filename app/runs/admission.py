"""Refusing at once what could only fail later, and settling a request's budget."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass

from app.cpu import OutOfTime, within_cpu
from app.domain.errors import InvalidInput, UnusableSchema
from app.domain.output_schema import Schema, check_schema
from app.domain.request import Budget, ResearchRequest
from app.domain.usage import Price, Role
from app.net import AddressRefused, check_url
from app.settings.runs import RunSettings

LEAST_TOKENS = 10_000
LEAST_SECONDS = 5
_SCHEMA_SECONDS = 2
_OUTPUT_PERCENT = 15  # of a run's tokens


def token_price(prices: Mapping[Role, Price | None]) -> float:
    """Dollars for one token, at a run's usual mix of input and output; 0 when no price is known."""
    known = [price.of(100 - _OUTPUT_PERCENT, _OUTPUT_PERCENT) / 100 for price in prices.values() if price]
    return sum(known) / (len(known) or 1)


@dataclass(frozen=True)
class Admission:
    settings: RunSettings
    prices: Mapping[Role, Price | None]  # empty when there is no model
    check_providers: Callable[[str, ResearchRequest], Awaitable[None]]
    allow_hosts: Collection[str]

    async def admit(self, tenant: str, request: ResearchRequest) -> ResearchRequest:
        """The request as it will run. Raises InvalidInput."""
        if request.output_schema is not None:
            await self._check_schema(request.output_schema)
        if request.webhook_url:
            self._check_webhook(request.webhook_url)
        budget = self._with_defaults(request.budget)
        self.check_budget(budget)
        await self.check_providers(tenant, request)
        return request.model_copy(update={"budget": budget})

    def check_budget(self, budget: Budget) -> None:
        """That it can be held, and can pay for a run."""
        _check_size(budget)
        if budget.max_cost_usd and self.prices:
            self._check_dollars(budget.max_cost_usd)

    async def _check_schema(self, schema: Schema) -> None:
        if not self.prices:
            raise InvalidInput("`output_schema` needs a model, and none is configured. Set RESEARCH_MODEL.")
        try:
            await within_cpu(_SCHEMA_SECONDS, check_schema, schema)
        except OutOfTime:
            raise UnusableSchema(f"takes over {_SCHEMA_SECONDS} seconds to check; simplify it") from None

    def _check_webhook(self, url: str) -> None:
        try:
            check_url(url, self.allow_hosts)
        except AddressRefused as refusal:
            raise InvalidInput(f"`webhook_url`: {refusal.message}.", code=refusal.code) from None

    def _with_defaults(self, asked: Budget) -> Budget:
        ceilings = {}
        for name, value in asked:
            most = getattr(self.settings.max_budget, name)
            if value and most and value > most:
                raise InvalidInput(f"`budget.{name}` may be at most {most:,} on this server.", code="budget_too_large")
            ceilings[name] = value or getattr(self.settings.default_budget, name) or most
        return Budget(**ceilings)

    def _check_dollars(self, dollars: float) -> None:
        if unpriced := [role for role, price in self.prices.items() if price is None]:
            raise InvalidInput(
                f"`budget.max_cost_usd` cannot be held: the {unpriced[0]}'s model has no known price. "
                "Set RESEARCH_INPUT_PRICE and RESEARCH_OUTPUT_PRICE, or use `budget.max_tokens`.",
                code="unknown_price",
            )
        least = LEAST_TOKENS * token_price(self.prices)
        if dollars < least:
            raise _too_small("max_cost_usd", f"about ${least:.2g} at this model's price")


def _check_size(budget: Budget) -> None:
    if budget.max_tokens and budget.max_tokens < LEAST_TOKENS:
        raise _too_small("max_tokens", f"{LEAST_TOKENS:,} tokens")
    if budget.max_seconds and budget.max_seconds < LEAST_SECONDS:
        raise _too_small("max_seconds", f"{LEAST_SECONDS} seconds")


def _too_small(name: str, least: str) -> InvalidInput:
    return InvalidInput(f"`budget.{name}` is too small for any report: the least is {least}.", code="budget_too_small")
