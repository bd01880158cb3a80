"""What a run spends."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeVar

from pydantic import BaseModel

Role = Literal["planner", "reader", "writer", "checker"]
ROLES: tuple[Role, ...] = ("planner", "reader", "writer", "checker")
Name = TypeVar("Name", bound=str)

COST_DIGITS = 10  # finer than any token's price, and coarser than the noise in a sum of floats

Stage = Literal["planning", "research", "report"]
# How much of each ceiling a run may have used by the end of a stage. The rest is held back for the later ones.
STAGE_SHARE: dict[Stage, float] = {"planning": 0.3, "research": 0.6, "report": 1.0}


class RoleUsage(BaseModel):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None  # null where a price is unknown


class Usage(RoleUsage):
    searches: int = 0
    estimated: bool = False  # some token counts are estimates: the endpoint sent none, or a worker died mid-call
    roles: dict[Role, RoleUsage] = {}
    models: dict[str, RoleUsage] = {}

    def plus(self, now: "Usage", less: "Usage") -> "Usage":
        """With what one run has spent `now`, `less` what was counted of it before."""
        return Usage(
            **dict(_sum(self, now, less)),
            searches=self.searches + now.searches - less.searches,
            estimated=self.estimated or now.estimated,
            roles=_sums(self.roles, now.roles, less.roles),
            models=_sums(self.models, now.models, less.models),
        )


def _sum(total: RoleUsage, now: RoleUsage, less: RoleUsage) -> RoleUsage:
    """One unknown cost makes the sum unknown."""
    costs = [each.cost_usd for each in (total, now) if each.model_calls]
    cost = sum(filter(None, costs)) - (less.cost_usd or 0)
    return RoleUsage(
        model_calls=total.model_calls + now.model_calls - less.model_calls,
        input_tokens=total.input_tokens + now.input_tokens - less.input_tokens,
        output_tokens=total.output_tokens + now.output_tokens - less.output_tokens,
        cost_usd=round(cost, COST_DIGITS) if costs and None not in costs else None,
    )


def _sums(*usages: dict[Name, RoleUsage]) -> dict[Name, RoleUsage]:
    names = dict.fromkeys(name for usage in usages for name in usage)
    return {name: _sum(*(usage.get(name, RoleUsage()) for usage in usages)) for name in names}


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens."""

    input: float
    output: float
    cache_read: float | None = None  # of input; None where it is the usual price
    cache_write: float | None = None

    def of(self, input_tokens: int, output_tokens: int, cache_read: int = 0, cache_write: int = 0) -> float:
        """The cache's counts are part of `input_tokens`."""
        cached = [(self.cache_read, cache_read), (self.cache_write, cache_write)]
        difference = sum((price - self.input) * tokens for price, tokens in cached if price is not None)
        return (self.input * input_tokens + difference + self.output * output_tokens) / 1e6

    def most(self, input_tokens: int, output_tokens: int) -> float:
        return max(self.of(input_tokens, output_tokens), self.of(input_tokens, output_tokens, 0, input_tokens))


@dataclass(frozen=True)
class Estimate:
    """The most that a model call can use. It is still worth making with `least_output_tokens`."""

    role: Role
    stage: Stage
    input_tokens: int
    output_tokens: int
    least_output_tokens: int
    price: Price | None
    model: str


@dataclass(frozen=True)
class Spent:
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    estimated: bool = False


class ChatMessage(BaseModel):
    role: str
    content: str


class ModelCall(BaseModel):
    """One attempt that got a reply, usable or not."""

    step: str
    role: Role
    model: str
    messages: list[ChatMessage]
    reply: str
    finish_reason: str | None
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    started_at: datetime
    seconds: float


@dataclass(frozen=True)
class Allowance:
    """What a stage may still use; None is no limit. `tokens` also reflects a dollar budget, at the run's own rate."""

    tokens: int | None = None
    searches: int | None = None
    seconds: float | None = None


def tokens_of(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens


def dollars_of(usage: Usage) -> float:
    return sum(role.cost_usd or 0 for role in usage.roles.values())


def with_call(usage: Usage, estimate: Estimate, spent: Spent | None) -> Usage:
    if spent is None:
        return usage
    call = RoleUsage(
        model_calls=1, input_tokens=spent.input_tokens, output_tokens=spent.output_tokens, cost_usd=spent.cost_usd
    )
    roles, models = {estimate.role: call}, {estimate.model: call}
    return usage.plus(Usage(**dict(call), roles=roles, models=models, estimated=spent.estimated), less=Usage())
