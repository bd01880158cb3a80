"""The arithmetic of what a run has spent."""

from app.domain.usage import Estimate, RoleUsage, Spent, Usage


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
