"""The `Waiter` for one lease: says what the run waits for, and postpones it while a service is down or taken."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NoReturn

import structlog
from sqlalchemy import Row

from app.domain.errors import LeaseLost
from app.domain.events import StatusEvent
from app.domain.waiting import LongLine, Postponed, Reason, ServiceDown, Waiter, Waiting
from app.pace import LONGEST_HOLD_SECONDS
from app.runs.lease import Lease, is_cancelling
from app.runs.lifecycle import move
from app.runs.locked import LockedThread
from app.runs.meter import Stopwatch

log = structlog.get_logger()

ANNOUNCE_AFTER_SECONDS = 3
QUIET_SECONDS = 1  # for the steps whose calls have just ended to reach their checkpoints
FIRST_DELAY_SECONDS = 2
LONGEST_DELAY_SECONDS = 30
OUT_OF_LINE_SECONDS = 10  # for other runs to take the worker; the place in line goes by age, and is not lost
DELAY_SHARE = 0.2  # of the outage so far: how much of its end may go unnoticed


class LeasedWaiter(Waiter):
    hold_seconds = LONGEST_HOLD_SECONDS

    def __init__(
        self, lease: Lease, run: Row[Any], replies: dict[str, Any], stopwatch: Stopwatch, outage_seconds: float
    ) -> None:
        self._lease = lease
        self._began: float = run.created_at.timestamp()
        self._stopwatch = stopwatch
        self._allowance = outage_seconds  # for each service, in all
        self._left: dict[str, float] = {}  # of that, for the services that have come back
        self._ends_for: set[str] = set()  # the services for which this lease is being given up
        self._outages = {each.service: each for each in map(Waiting.model_validate, run.outages or [])}
        self._short_waits: list[Waiting] = []  # those that have lasted
        self._earlier_replies = replies
        self._replies: dict[str, Any] = {}
        self._calls = 0
        self._last_call_ended = 0.0
        self._delay = 0.0
        self._is_postponed = False

    @property
    def began(self) -> float:
        return self._began

    @asynccontextmanager
    async def waiting(self, service: str, reason: Reason, message: str) -> AsyncIterator[None]:
        wait = Waiting(service=service, reason=reason, message=message, since=datetime.now(UTC))
        announcing = asyncio.create_task(self._announce_if_it_lasts(wait))
        try:
            with self._stopwatch.stopped():
                yield
        finally:
            announcing.cancel()
            if wait in self._short_waits:
                self._short_waits.remove(wait)
                if not is_cancelling():
                    await self._publish()

    @asynccontextmanager
    async def relying_on(self, service: str) -> AsyncIterator[None]:
        try:
            with self._calling():
                yield
        except ServiceDown as error:
            await self._wait_out(service, error)
            raise
        except LongLine as line:
            wait = Waiting(service=service, reason="rate_limit", message=str(line), since=datetime.now(UTC))
            self._short_waits.append(wait)
            await self._postpone(OUT_OF_LINE_SECONDS)

    def is_waiting_out(self, service: str) -> bool:
        return service in self._outages

    async def answered(self, service: str) -> None:
        if service in self._outages and service not in self._ends_for:
            self._left[service] = _left_of(self._outages.pop(service))
            await self._publish()

    def keep(self, key: str, reply: Any) -> None:
        self._replies[key] = reply

    def recall(self, key: str) -> Any:
        return self._earlier_replies.get(key)

    async def requeue(self, thread: LockedThread) -> None:
        """Give up the worker: at once for a hand-over, and for a while if the run was postponed."""
        thread.set_run(replies=self._earlier_replies | self._replies)
        await move(thread, "queued", delay=self._delay)
        if self._delay:
            log.warning("run postponed", seconds=round(self._delay), services=list(self._outages))

    @contextmanager
    def _calling(self) -> Iterator[None]:
        if self._is_postponed:
            raise Postponed
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1
            self._last_call_ended = time.monotonic()

    async def _wait_out(self, service: str, error: ServiceDown) -> None:
        """Raises Postponed, or returns if the wait would be too long."""
        now, earlier = datetime.now(UTC), self._outages.get(service)
        left = _left_of(earlier) if earlier else self._left.get(service, self._allowance)
        if left <= (error.retry_after or 0):
            await self._publish()
            return
        since, until = (earlier.since, earlier.until) if earlier else (now, now + timedelta(seconds=left))
        outage = Waiting(service=service, reason=error.reason, message=error.message, since=since, until=until)
        usual = min(max(DELAY_SHARE * (self._allowance - left), FIRST_DELAY_SECONDS), LONGEST_DELAY_SECONDS)
        self._ends_for.add(service)
        self._outages[service] = outage
        await self._postpone(max(error.retry_after or 0, min(usual * random.uniform(0.8, 1), left)))

    async def _postpone(self, seconds: float) -> NoReturn:
        self._delay = max(self._delay, seconds)
        with self._stopwatch.stopped():
            await self._publish()
            await self._let_calls_end()
        self._is_postponed = True
        raise Postponed

    async def _let_calls_end(self) -> None:
        """An exception in one branch cancels the others, and with them whatever they are paying for."""
        while self._calls or time.monotonic() - self._last_call_ended < QUIET_SECONDS:
            await asyncio.sleep(QUIET_SECONDS / 10)

    async def _announce_if_it_lasts(self, wait: Waiting) -> None:
        await asyncio.sleep(ANNOUNCE_AFTER_SECONDS)
        self._short_waits.append(wait)
        with suppress(LeaseLost):
            await self._publish()

    async def _publish(self) -> None:
        async def change(thread: LockedThread) -> None:
            run = await thread.run()
            outages = [each for each in self._outages.values() if _left_of(each) > 0]
            waiting = next(iter([*outages, *self._short_waits]), None)
            thread.set_run(outages=list(self._outages.values()))
            if _gist(waiting) != _gist(run.waiting and Waiting.model_validate(run.waiting)):
                thread.set_run(waiting=waiting)
                thread.log(StatusEvent(status="running", phase=run.phase, waiting=waiting))

        await self._lease.write(change)


def _left_of(outage: Waiting) -> float:
    return (outage.until - datetime.now(UTC)).total_seconds() if outage.until else 0


def _gist(waiting: Waiting | None) -> object:
    """Branches that wait for the same thing are one piece of news."""
    return waiting and (waiting.service, waiting.reason, waiting.until)
