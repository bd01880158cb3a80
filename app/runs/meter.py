"""The `Meter` port for one lease. A call's worst case is on record before it is made, so a crash cannot hide it."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, field

from app.domain.errors import BudgetSpent
from app.domain.events import UsageEvent
from app.domain.request import Budget
from app.domain.usage import (
    STAGE_SHARE,
    Allowance,
    Estimate,
    ModelCall,
    Spent,
    Stage,
    Usage,
    dollars_of,
    tokens_of,
    with_call,
)
from app.runs import caps, metrics
from app.runs.lease import Lease, is_cancelling
from app.runs.locked import LockedThread
from app.store import calls

CAP_WAIT_SECONDS = 0.25


class Stopwatch:
    """A run's running time, which leaves out its waits for services."""

    def __init__(self, earlier: float = 0) -> None:
        self._earlier = earlier  # under earlier leases
        self._started = self._stopped_at = time.monotonic()
        self._waited = 0.0
        self._waits = 0

    @property
    def seconds(self) -> float:
        return self.besides_this_lease + time.monotonic() - self._started

    @property
    def besides_this_lease(self) -> float:
        """For the run's row. Whoever ends the lease adds all of its time, so its waits come off here."""
        return self._earlier - self._waited - (time.monotonic() - self._stopped_at if self._waits else 0)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        if not self._waits:
            self._stopped_at = time.monotonic()
        self._waits += 1
        try:
            yield
        finally:
            self._waits -= 1
            if not self._waits:
                self._waited += time.monotonic() - self._stopped_at


@dataclass(eq=False)
class Hold:
    """The budget that one call holds."""

    estimate: Estimate
    output_tokens: int
    spent: Spent | None = field(init=False)  # the worst case, until the call settles
    call: ModelCall | None = None

    def __post_init__(self) -> None:
        price, input_tokens = self.estimate.price, self.estimate.input_tokens
        cost = price.most(input_tokens, self.output_tokens) if price else None
        self.spent = Spent(input_tokens, self.output_tokens, cost, estimated=True)

    def settle(self, spent: Spent | None, call: ModelCall | None = None) -> None:
        self.spent, self.call = spent, call


class LeasedMeter:
    def __init__(
        self, lease: Lease, budget: Budget, usage: Usage, seconds: float, token_price: float, keeps_calls: bool = False
    ) -> None:
        """`usage` and `seconds` are the earlier leases'. `token_price` serves until the run has a rate of its own."""
        self._lease = lease
        self._budget = budget
        self._usage = usage
        self.stopwatch = Stopwatch(seconds)
        self._keeps_calls = keeps_calls
        self._unsaved_calls: dict[str, ModelCall] = {}
        self._token_price = token_price
        self._holds: set[Hold] = set()
        self._freed = asyncio.Event()
        self._on_record: tuple[Usage, Usage] | None = None
        self._recording = asyncio.Lock()
        self._drawing_on_cap = asyncio.Lock()
        self.cap = caps.UNCAPPED  # as of the last write, since the key's other runs draw on it too

    @asynccontextmanager
    async def reserve(self, estimate: Estimate) -> AsyncIterator[Hold]:
        hold = await self._hold(estimate)
        called = False
        try:
            await self._record()
            called = True
            yield hold
        finally:
            self._release(hold, hold.spent if called else None)
            # A cancelled call's worst case stays on record.
            if called and not is_cancelling():
                await self._record()

    async def count_search(self) -> None:
        most = self._budget.max_searches
        if most and self._usage.searches >= most:
            raise BudgetSpent(f"The budget of {most:,} searches is spent.")
        self._usage = self._usage.model_copy(update={"searches": self._usage.searches + 1})
        metrics.SEARCHES.inc()
        await self._record()

    def refund_search(self) -> None:
        self._usage = self._usage.model_copy(update={"searches": self._usage.searches - 1})

    def left(self, stage: Stage) -> Allowance:
        """Calls in flight are not taken off, since `reserve` waits for them."""
        tokens, dollars = self._room(stage, self._usage)
        rate = dollars_of(self._usage) / (tokens_of(self._usage) or 1) or self._token_price
        tokens = min(tokens, dollars / rate if rate else math.inf)
        searches, seconds = self._budget.max_searches, self._budget.max_seconds
        return Allowance(
            tokens=None if tokens == math.inf else max(int(tokens), 0),
            searches=searches and max(searches - self._usage.searches, 0),
            seconds=seconds and max(seconds * STAGE_SHARE[stage] - self.stopwatch.seconds, 0),
        )

    def usage(self) -> Usage:
        return self._usage

    def usage_if_lost(self) -> Usage:
        usage = self._usage
        for hold in self._holds:
            usage = with_call(usage, hold.estimate, hold.spent)
        return usage

    async def close(self, thread: LockedThread) -> None:
        """The lease's last entry."""
        await self._save(thread, self._unsaved_calls, usage=self.usage_if_lost())

    @property
    def is_held_by_cap(self) -> bool:
        """Whether the key's cap, and not the request's budget, is the limit."""
        return self._ceiling() != self._asked_ceiling()

    async def _hold(self, estimate: Estimate) -> Hold:
        while True:
            async with nullcontext() if self.cap == caps.UNCAPPED else self._drawing_on_cap:
                hold = Hold(estimate, await self._grant(estimate))
                if self.cap == caps.UNCAPPED or await self._draw_on_cap(hold):
                    self._holds.add(hold)
                    return hold
                await asyncio.sleep(CAP_WAIT_SECONDS)

    async def _draw_on_cap(self, hold: Hold) -> bool:
        """Puts the call on record, unless other runs' calls hold the room that it needs."""
        async with self._recording:
            usage, if_lost = self._usage, with_call(self.usage_if_lost(), hold.estimate, hold.spent)

            async def change(thread: LockedThread) -> bool:
                fits, self.cap = await caps.has_room(thread, usage, if_lost)
                if fits:
                    thread.set_run(usage=usage, usage_if_lost=if_lost)
                return fits

            return await self._lease.write(change)

    async def _grant(self, estimate: Estimate) -> int:
        """The output limit, once no call in flight can raise it by ending."""
        while True:
            if self.left(estimate.stage).seconds == 0:
                raise BudgetSpent(f"The time for the {estimate.stage} stage is up.", reason="deadline")
            best = self._affordable(estimate, self._usage)
            if best < min(estimate.least_output_tokens, estimate.output_tokens):
                raise BudgetSpent(f"The budget for the {estimate.stage} stage cannot pay for another model call.")
            if self._affordable(estimate, self.usage_if_lost()) >= best:
                return best
            self._freed.clear()
            await self._freed.wait()

    def _affordable(self, estimate: Estimate, usage: Usage) -> int:
        """The most output tokens that the call can have on top of `usage`; negative if even its input is too much."""
        tokens, dollars = self._room(estimate.stage, usage)
        most = min(estimate.output_tokens, tokens - estimate.input_tokens)
        if dollars < math.inf:
            price = estimate.price
            if price is None or price.most(estimate.input_tokens, 0) > dollars:
                return -1
            if price.output:
                most = min(most, (dollars - price.most(estimate.input_tokens, 0)) / price.of(0, 1))
        return math.floor(most)

    def _room(self, stage: Stage, usage: Usage) -> tuple[float, float]:
        """Tokens and dollars."""
        tokens, dollars = self._ceiling()
        return tokens * STAGE_SHARE[stage] - tokens_of(usage), dollars * STAGE_SHARE[stage] - dollars_of(usage)

    def _ceiling(self) -> caps.Ceiling:
        return caps.Ceiling(*map(min, self._asked_ceiling(), self.cap))

    def _asked_ceiling(self) -> caps.Ceiling:
        return caps.Ceiling(self._budget.max_tokens or math.inf, self._budget.max_cost_usd or math.inf)

    def _release(self, hold: Hold, spent: Spent | None) -> None:
        self._holds.remove(hold)
        self._usage = with_call(self._usage, hold.estimate, spent)
        if hold.call and self._keeps_calls:
            self._unsaved_calls[f"{time.time_ns():016x}{len(self._unsaved_calls):04x}"] = hold.call
        self._freed.set()
        metrics.count_model_call(hold.estimate.role, spent)

    async def _record(self) -> None:
        """Branches that ask at the same moment share one write."""
        async with self._recording:
            ledger = usage, if_lost = self._usage, self.usage_if_lost()
            if ledger == self._on_record:
                return
            settled = self._on_record is not None and usage.model_calls > self._on_record[0].model_calls
            ended = dict(self._unsaved_calls)

            async def change(thread: LockedThread) -> None:
                await self._save(thread, ended, usage=usage, usage_if_lost=if_lost)
                if settled:
                    thread.log(UsageEvent(**dict(usage)))
                    self.cap = await caps.ceiling_of(thread, usage)

            await self._lease.write(change)
            self._on_record = ledger
            for key in ended:
                del self._unsaved_calls[key]

    async def _save(self, thread: LockedThread, ended: dict[str, ModelCall], **totals: Usage) -> None:
        thread.set_run(**totals, seconds=self.stopwatch.besides_this_lease)
        if ended:
            await calls.add(self._lease.backend.database, thread.connection, thread.id, thread.run_id, ended)
