"""Tidying what no request will: silent workers' runs, unanswered questions, old threads and calls."""

import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import structlog
from sqlalchemy import ColumnElement, select

from app.domain.errors import Unavailable
from app.domain.notice import Failure
from app.domain.thread import FINAL_STATUSES
from app.runs import metrics
from app.runs.backend import Backend
from app.runs.lease import HEARTBEAT_SECONDS
from app.runs.lifecycle import move
from app.runs.locked import LockedThread, locking
from app.runs.periodic import repeating
from app.runs.queue import NothingDue
from app.settings.runs import RunSettings
from app.store import calls
from app.store.columns import Clock
from app.store.tables import threads

log = structlog.get_logger()

MAX_KILLS = 4
LEASE_SWEEP_SECONDS = 2  # above a heartbeat, so that workers can renew between two sweeps
AGE_SWEEP_SECONDS = 10
_BATCH = 500

_CRASHED = Failure(
    code="worker_crashed",
    message=f"{MAX_KILLS} workers in a row died on this run before it got any further. They may be short of memory.",
    retryable=True,
)


class Sweeper:
    """Every worker has one."""

    def __init__(self, backend: Backend, settings: RunSettings) -> None:
        self._backend = backend
        self._settings = settings
        self._silent = (threads.c.status == "running") & (threads.c.renewed_at < Clock() - settings.lease_seconds)
        self._last_contact: float | None = None
        self._outage_ended = 0.0

    @asynccontextmanager
    async def sweeping(self) -> AsyncIterator[None]:
        async with repeating(self.sweep_leases, LEASE_SWEEP_SECONDS), repeating(self.sweep_by_age, AGE_SWEEP_SECONDS):
            yield

    async def sweep_leases(self) -> None:
        """Nobody can renew a lease during an outage, so the first sweep after one, or after starting, only looks."""
        try:
            silent = await self._find(self._silent)
        except Unavailable:
            self._last_contact = -math.inf
            raise
        if await self._kept_contact() and silent:
            await self._backend.database.end_stalled_sessions()  # a frozen worker may hold its threads' locks
            await self._sweep(self._silent, self._take_over)

    async def sweep_by_age(self) -> None:
        unanswered = threads.c.status_since < Clock() - self._settings.answer_hours * 3600
        await self._sweep((threads.c.status == "needs_input") & unanswered, self._expire)
        if days := self._settings.retention_days:
            old = (threads.c.status_since < Clock() - days * 86_400) & threads.c.batch_id.is_(None)  # it goes whole
            await self._sweep(threads.c.status.in_(FINAL_STATUSES) & old, LockedThread.erase)
        await calls.expire(self._backend.database, datetime.now(UTC) - timedelta(days=self._settings.call_days))

    async def _kept_contact(self) -> bool:
        """A database that hangs gives no error, so a long gap between two answers is an outage too."""
        last, now = self._last_contact, time.monotonic()
        lapsed = last is not None and now - last > self._settings.lease_seconds - HEARTBEAT_SECONDS
        if lapsed:
            async with self._backend.database.read() as connection:
                self._outage_ended = (await connection.execute(select(Clock()))).scalar_one()
        self._last_contact = now
        return last is not None and not lapsed

    async def _find(self, due: ColumnElement[bool]) -> list[str]:
        async with self._backend.database.read() as connection:
            return list(await connection.scalars(select(threads.c.id).where(due).limit(_BATCH)))

    async def _sweep(self, due: ColumnElement[bool], act: Callable[[LockedThread], Awaitable[None]]) -> None:
        for thread_id in await self._find(due):
            still_due = locking(threads.c.id == thread_id, due).with_for_update(skip_locked=True)
            with suppress(NothingDue):
                async with self._backend.changing(partial(LockedThread.find, still_due, NothingDue())) as thread:
                    await act(thread)

    async def _take_over(self, thread: LockedThread) -> None:
        kills = thread.row.kills + (thread.row.renewed_at > self._outage_ended)
        thread.set(kills=kills)
        if kills >= MAX_KILLS:
            await move(thread, "failed", error=_CRASHED)
        else:
            await move(thread, "queued")
        metrics.TAKEOVERS.inc()
        log.warning("lease ran out", thread_id=thread.id, run_id=thread.run_id, kills=kills, status=thread.moved_to)

    async def _expire(self, thread: LockedThread) -> None:
        message = f"Nobody answered within {self._settings.answer_hours:g} hours. Retry the thread to be asked again."
        await move(thread, "failed", error=Failure(code="expired", message=message, retryable=True))
        log.info("question expired", thread_id=thread.id, run_id=thread.run_id)
