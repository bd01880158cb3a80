"""Asks for a judgement within the run's deadline, and says what happens when it cannot be had."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from app.domain.errors import BudgetSpent, ResearchError
from app.domain.events import WarningEvent
from app.domain.notice import Failure
from app.domain.ports import Analyst, Services
from app.domain.thread import StopReason
from app.domain.usage import Allowance, Stage

T = TypeVar("T")

# The steps after the last call need no model, but they too must end before the deadline.
CLOSING_SECONDS = 0.7


@dataclass(frozen=True)
class Judged(Generic[T]):
    value: T
    halt: Failure | None = None  # why the extractive analyst stood in for the model


async def in_time(services: Services, stage: Stage, call: Callable[[], Awaitable[T]]) -> T:
    """Raises BudgetSpent when the stage's time runs out."""
    seconds = services.meter.left(stage).seconds
    if seconds is None:
        return await call()
    if seconds > CLOSING_SECONDS:
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline:
                watch = asyncio.create_task(_expire(deadline, services, stage))
                try:
                    return await call()
                finally:
                    watch.cancel()
    raise BudgetSpent("The time budget ran out", reason="deadline")


async def _expire(deadline: asyncio.Timeout, services: Services, stage: Stage) -> None:
    """The run's clock stops while it waits for a service, so the moment cannot be fixed beforehand."""
    while (seconds := (services.meter.left(stage).seconds or 0) - CLOSING_SECONDS) > 0:
        await asyncio.sleep(max(seconds, 0.05))
    deadline.reschedule(0)


async def judge(
    services: Services,
    stage: Stage,
    ask: Callable[[Analyst], Awaitable[T]],
    stand_in_for: tuple[type[ResearchError], ...] = (),
) -> Judged[T]:
    """The analyst's judgement; the extractive analyst's, which is free, if there is no budget for it."""
    tools = services.tools
    excused: tuple[type[ResearchError], ...] = (BudgetSpent, *stand_in_for)
    try:
        if analysts_allowance(services, stage).seconds is None:
            return Judged(await ask(tools.analyst))
        return Judged(await in_time(services, stage, lambda: ask(tools.analyst)))
    except excused as error:
        return Judged(await ask(tools.extractive), Failure.of(error))


def analysts_allowance(services: Services, stage: Stage) -> Allowance:
    return services.tools.analyst.bound_by(services.meter.left(stage))


def budget_reason(codes: Iterable[str | None]) -> StopReason | None:
    """Which ceiling these codes name, if any. The deadline outranks the others."""
    named = set(codes)
    return "deadline" if "deadline" in named else "budget" if "budget" in named else None


def is_budget(halt: Failure | None) -> bool:
    return halt is not None and budget_reason([halt.code]) is not None


async def warn(services: Services, key: str, code: str, message: str) -> None:
    await services.events.emit(f"warning:{key}", WarningEvent(code=code, message=message))
