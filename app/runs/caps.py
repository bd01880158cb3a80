"""A key's monthly cap, which all its runs draw on. As with a budget, a call's worst case counts until it settles."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, or_, select

from app.domain.errors import CapReached, InvalidInput
from app.domain.events import WarningEvent
from app.domain.usage import Price, Role, Usage, dollars_of, tokens_of
from app.runs.admission import LEAST_TOKENS, token_price
from app.runs.locked import LockedThread
from app.store.keys import api_keys
from app.store.tables import runs, threads
from app.store.usage import spent_this_month
from app.tenants.keys import current_caller

# Locked, so that the key's runs reserve one at a time, on whichever workers they are.
_CAP = (
    select(*api_keys.c["monthly_tokens", "monthly_usd"])
    .where(api_keys.c.id == bindparam("key"))
    .where(or_(api_keys.c.monthly_tokens.is_not(None), api_keys.c.monthly_usd.is_not(None)))
    .with_for_update()
)
_OTHERS_IN_FLIGHT = select(*runs.c["usage", "usage_if_lost"]).where(
    threads.c.status == "running",
    threads.c.key_id == bindparam("key"),
    threads.c.id != bindparam("thread"),
    runs.c.id == threads.c.run_id,
    runs.c.usage_if_lost.is_not(None),
)
_EXPLANATION = WarningEvent(code="monthly_cap", message="The budget was what was left of this key's monthly cap.")


class Ceiling(NamedTuple):
    """The most that one run may have spent in all."""

    tokens: float = math.inf
    dollars: float = math.inf

    def less(self, tokens: float, dollars: float) -> "Ceiling":
        return Ceiling(self.tokens - tokens, self.dollars - dollars)


UNCAPPED = Ceiling()


async def ceiling_of(thread: LockedThread, usage: Usage) -> Ceiling:
    """What the run has spent, plus what its key has left. Under a cap it books `usage`, for other runs to see."""
    key = thread.key_id
    if key is None or not (cap := (await thread.connection.execute(_CAP, {"key": key})).first()):
        return UNCAPPED
    if tokens_of(usage):
        await thread.book(usage.model_dump())
    spent = await spent_this_month(thread.connection, key)
    whole = Ceiling(*(math.inf if most is None else most for most in cap))
    return whole.less(spent.tokens - tokens_of(usage), (spent.cost_usd or 0) - dollars_of(usage))


async def has_room(thread: LockedThread, usage: Usage, if_lost: Usage) -> tuple[bool, Ceiling]:
    """Whether the cap holds even if every call in flight, of any of the key's runs, uses all that it may."""
    await thread.connection.execute(_CAP, {"key": thread.key_id})
    # Read before the books: a run that ends between the two is then counted twice, and not missed.
    others = (await thread.connection.execute(_OTHERS_IN_FLIGHT, {"key": thread.key_id, "thread": thread.id})).all()
    free = ceiling = await ceiling_of(thread, usage)
    for row in others:
        settled, worst = Usage(**row.usage), Usage(**row.usage_if_lost)
        free = free.less(tokens_of(worst) - tokens_of(settled), dollars_of(worst) - dollars_of(settled))
    return tokens_of(if_lost) <= free.tokens and dollars_of(if_lost) <= free.dollars, ceiling


async def charge_caller(thread: LockedThread, prices: Mapping[Role, Price | None]) -> None:
    """Whoever queues a run pays for it from here on. With no request behind it, the thread's last key does."""
    if caller := current_caller.get():
        thread.key_id = caller.key_id
        thread.set(key_id=caller.key_id)
    left = await ceiling_of(thread, Usage())
    if left.dollars < math.inf and None in prices.values():
        cure = "Set RESEARCH_INPUT_PRICE and RESEARCH_OUTPUT_PRICE, or cap it in tokens."
        raise InvalidInput(
            f"This key has a cap in dollars, but a model has no known price. {cure}", code="unknown_price"
        )
    require_a_report(left, token_price(prices))


def require_a_report(left: Ceiling, token_price: float) -> None:
    """Raises CapReached unless what is left can pay for the smallest report."""
    if left.tokens < LEAST_TOKENS:
        amount = f"{max(left.tokens, 0):,.0f} tokens"
    elif left.dollars < LEAST_TOKENS * token_price or left.dollars <= 0:
        amount = f"${max(left.dollars, 0):.2g}"
    else:
        return
    now = datetime.now(UTC)
    renewal = (datetime(now.year, now.month, 1, tzinfo=UTC) + timedelta(days=32)).replace(day=1)
    raise CapReached(
        f"This key's monthly cap has {amount} left, too little for a report. It starts afresh on {renewal.date()}, "
        "and the operator can raise it with `deepresearch keys cap`.",
        retry_after=(renewal - now).total_seconds(),
    )


async def explain_budget(thread: LockedThread) -> None:
    """A caller who set no such budget should learn why the run warns of one."""
    warnings = (await thread.run()).warnings
    if any(warning["code"] == "budget" for warning in warnings) and _EXPLANATION.model_dump() not in warnings:
        thread.set_run(warnings=[*warnings, _EXPLANATION])
        thread.log(_EXPLANATION)
