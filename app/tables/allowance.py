"""One budget for many runs. A row is granted a part before it starts, and gives back what it did not use.

Each run's own meter holds it to its part, so the table's budget holds as surely as a run's, through any crash.
"""

from dataclasses import dataclass, field
from typing import Self

from app.domain.request import Budget, Depth
from app.domain.usage import Usage, dollars_of, tokens_of
from app.runs.admission import LEAST_SECONDS, LEAST_TOKENS

# What few rows need more than. A small budget finishes some rows, and does not spoil them all.
_AMPLE_TOKENS: dict[Depth, int] = {"quick": 30_000, "standard": 80_000, "deep": 250_000}
_AMPLE_SEARCHES: dict[Depth, int] = {"quick": 6, "standard": 16, "deep": 48}

Amounts = dict[str, float]  # by the names of a `Budget`, for those that the table limits


def amounts_of(usage: Usage) -> Amounts:
    return {"max_tokens": tokens_of(usage), "max_cost_usd": dollars_of(usage), "max_searches": usage.searches}


@dataclass
class SharedBudget:
    """What is left of a table's budget, beyond what its started rows hold."""

    free: Amounts
    seconds: float | None  # rows share these without using them up
    ample: Amounts
    least: Amounts
    held: list[Amounts] = field(default_factory=list)

    @classmethod
    def of(cls, budget: Budget, usage: Usage, seconds: float, depth: Depth, token_price: float) -> Self:
        def amounts(tokens: int, searches: int) -> Amounts:
            return {"max_tokens": tokens, "max_cost_usd": tokens * token_price, "max_searches": searches}

        free = {name: most - spent for name, spent in amounts_of(usage).items() if (most := getattr(budget, name))}
        left = budget.max_seconds and budget.max_seconds - seconds
        return cls(free, left, amounts(_AMPLE_TOKENS[depth], _AMPLE_SEARCHES[depth]), amounts(LEAST_TOKENS, 1))

    def hold(self, allowance: Amounts) -> None:
        self.held.append(allowance)
        self.free = {name: free - allowance.get(name, 0) for name, free in self.free.items()}

    def grant(self, rows_waiting: int) -> Amounts | None:
        """An ample part, or an even one if that is more. Less is granted only when no row can give any back."""
        enough = self.ample if self.held else self.least
        if self.is_out_of_time or any(free < enough[name] or free <= 0 for name, free in self.free.items()):
            return None
        allowance = {name: min(free, max(self.ample[name], free / rows_waiting)) for name, free in self.free.items()}
        self.hold(allowance)
        return allowance

    @property
    def is_out_of_time(self) -> bool:
        return self.seconds is not None and self.seconds < LEAST_SECONDS

    def budget_for(self, allowance: Amounts, spent: Usage, ceilings: Budget) -> Budget:
        """A run's budget counts what it spent before a retry. The server's `ceilings` for one run still hold."""
        wanted = {name: amount + amounts_of(spent)[name] for name, amount in allowance.items()}
        wanted |= {"max_seconds": self.seconds} if self.seconds else {}
        limits = {name: min(filter(None, [wanted.get(name), ceiling]), default=None) for name, ceiling in ceilings}
        whole = {name: int(most) for name in ("max_tokens", "max_searches") if (most := limits[name])}
        return Budget(**limits | whole)
