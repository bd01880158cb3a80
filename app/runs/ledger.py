"""The arithmetic of what a run has spent."""

from collections.abc import Iterable
from typing import TypeVar

from app.domain.usage import Estimate, RoleUsage, Spent, Usage

Name = TypeVar("Name", bound=str)

_COST_DIGITS = 10  # finer than any token's price, and coarser than the noise in a sum of floats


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
    roles, models = _added(usage.roles, estimate.role, call), _added(usage.models, estimate.model, call)
    estimated = usage.estimated or spent.estimated
    total = dict(_total(roles.values()))
    return Usage(**total, searches=usage.searches, estimated=estimated, roles=roles, models=models)


def _added(parts: dict[Name, RoleUsage], name: Name, call: RoleUsage) -> dict[Name, RoleUsage]:
    return parts | {name: _total([parts[name], call] if name in parts else [call])}


def _total(parts: Iterable[RoleUsage]) -> RoleUsage:
    """One unknown cost makes the total unknown."""
    total = RoleUsage(cost_usd=0)
    for part in parts:
        total.model_calls += part.model_calls
        total.input_tokens += part.input_tokens
        total.output_tokens += part.output_tokens
        total.cost_usd = None if total.cost_usd is None or part.cost_usd is None else total.cost_usd + part.cost_usd
    total.cost_usd = total.cost_usd and round(total.cost_usd, _COST_DIGITS)
    return total
