"""Schedules. A turn starts and the next is set in one transaction under the thread's lock, so it fires once."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from math import floor
from typing import Any

import structlog
from sqlalchemy import ColumnElement, Row, delete, select, update

from app.domain.errors import InvalidInput, NotFound, RateLimited, ResearchError, Unavailable, WrongState
from app.domain.events import WarningEvent
from app.domain.notice import Notice
from app.domain.refresh import NOTHING_READ
from app.domain.schedule import Schedule, ScheduleRequest
from app.domain.thread import FINAL_STATUSES, Thread
from app.monitors.pruning import count_runs, excess_of, prune
from app.monitors.refreshes import Footing, Refreshes, is_free, require_a_question
from app.runs.backend import Backend
from app.runs.events import keep_warnings
from app.runs.locked import LockedThread
from app.runs.periodic import repeating
from app.runs.threads import Threads, refuse_if_in_batch
from app.runs.webhooks import post_webhook
from app.settings.runs import RunSettings
from app.store.columns import Clock
from app.store.keys import api_keys
from app.store.tables import runs, schedules, threads
from app.tenants.keys import current_caller

log = structlog.get_logger()

POLL_SECONDS = 1
_BATCH = 100

_IS_DUE = schedules.c.due_at <= Clock()
_HAS_ENDED = schedules.c.run_id.is_not(None) & threads.c.status.in_(FINAL_STATUSES)
# The warnings of a turn that could not look at everything, or could not work in what it found.
_FAILING = (NOTHING_READ, "refresh_cut_short", "budget", "deadline", "writer_failed", "check_failed")
_REVOKED = Notice(code="key_revoked", message="The API key that set the schedule has been revoked.")
# Built once, since every worker asks all day.
_ANY_WORK = select(schedules.c.thread_id).join(threads).where(_HAS_ENDED | _IS_DUE).limit(1)


class Schedules:
    def __init__(self, backend: Backend, threads: Threads, refreshes: Refreshes, settings: RunSettings) -> None:
        self._database = backend.database
        self._threads = threads
        self._refreshes = refreshes
        self._settings = settings

    async def set(self, tenant: str, thread_id: str, asked: ScheduleRequest) -> Thread:
        """The caller's key pays for its turns. Sending the same interval again does not put the next one off."""
        self._check_interval(asked.every_hours)
        await self._check_thread(tenant, thread_id, asked)
        async with self._threads.changing(tenant, thread_id) as thread:
            refuse_if_in_batch(thread, "Repeat")
            if full := await self._fullness(thread):
                raise WrongState(full.message, code=full.code)
            old = await _row(thread)
            goes_on = old and old.due_at and old.shown["every_hours"] == asked.every_hours
            due_at = old.due_at if old and goes_on else thread.row.now + asked.every_hours * 3600
            caller = current_caller.get()
            values = _stored(Schedule(**dict(asked)), due_at) | {"key_id": caller.key_id if caller else thread.key_id}
            insert = self._database.insert(schedules).values(thread_id=thread_id, **values)
            await thread.connection.execute(insert.on_conflict_do_update(index_elements=["thread_id"], set_=values))
            return await thread.view()

    async def remove(self, tenant: str, thread_id: str) -> None:
        """A refresh that is under way goes on."""
        async with self._threads.changing(tenant, thread_id) as thread:
            await thread.connection.execute(delete(schedules).where(schedules.c.thread_id == thread_id))

    @asynccontextmanager
    async def keeping(self) -> AsyncIterator[None]:
        """Every worker does."""
        async with repeating(self.take_turns, POLL_SECONDS):
            yield

    async def take_turns(self) -> None:
        async with self._database.read() as connection:
            if not await connection.scalar(_ANY_WORK):
                return
        await self._for_each(_HAS_ENDED, self._settle)
        await self._for_each(_IS_DUE, self._take_turn)

    async def _for_each(self, wanted: ColumnElement[bool], act: Callable[[Row[Any]], Awaitable[None]]) -> None:
        query = select(schedules, threads.c.tenant).join(threads).where(wanted).order_by(schedules.c.due_at)
        async with self._database.read() as connection:
            rows = (await connection.execute(query.limit(_BATCH))).all()
        for row in rows:
            with suppress(NotFound):  # deleted meanwhile
                await act(row)

    async def _take_turn(self, seen: Row[Any]) -> None:
        footing = await self._footing(seen)
        async with self._threads.changing(seen.tenant, seen.thread_id) as thread:
            row = await _row(thread)
            # Another worker, or the caller, may have come first.
            if not row or (row.due_at, row.shown) != (seen.due_at, seen.shown):
                return
            if row.run_id and thread.row.status in FINAL_STATUSES:  # the last turn is settled first
                return
            schedule = Schedule.model_validate(row.shown)
            await _save(thread, _stored(schedule, due_at := _next_turn(row.due_at, schedule, thread.row.now)))
            if thread.row.status not in FINAL_STATUSES or (
                isinstance(footing, Footing) and not is_free(thread, footing)
            ):
                log.info("turn skipped, since the thread is busy", thread_id=thread.id)
            elif reason := await _revocation(thread, row.key_id) or await self._fullness(thread):
                await _stop(thread, schedule, reason)
            elif refusal := footing if isinstance(footing, Notice) else await self._queue(thread, footing, row.key_id):
                await self._count(thread, schedule, due_at, refusal)

    async def _footing(self, row: Row[Any]) -> Footing | Notice:
        try:
            return await self._refreshes.prepare(row.tenant, row.thread_id, Schedule.model_validate(row.shown))
        except (Unavailable, NotFound):
            raise
        except ResearchError as error:
            return Notice(code=error.code, message=error.message)

    async def _queue(self, thread: LockedThread, footing: Footing, key_id: str | None) -> Notice | None:
        """Gives the reason if the turn was refused."""
        thread.key_id = key_id
        try:
            await self._refreshes.queue(thread, footing)
        except (RateLimited, InvalidInput) as error:
            return Notice(code=error.code, message=error.message)
        thread.set(key_id=key_id)
        await _save(thread, {"run_id": thread.run_id})
        log.info("turn queued", tenant=thread.row.tenant, thread_id=thread.id, run_id=thread.run_id)
        return None

    async def _settle(self, seen: Row[Any]) -> None:
        """Counts how a turn ended, and clears away what the thread need not keep."""
        excess = await self._database.query(excess_of, seen.thread_id, self._settings.retention_days)
        async with self._threads.changing(seen.tenant, seen.thread_id) as thread:
            row = await _row(thread)
            if not row or row.run_id != seen.run_id or thread.row.status not in FINAL_STATUSES:
                return
            await _save(thread, {"run_id": None})
            ended = select(*runs.c["status", "error", "warnings"]).where(runs.c.id == row.run_id)
            run = (await thread.connection.execute(ended)).one()
            await prune(thread, excess)
            if row.due_at and run.status != "cancelled":
                await self._count(thread, Schedule.model_validate(row.shown), row.due_at, _failure_of(run))

    async def _count(self, thread: LockedThread, schedule: Schedule, due_at: float, failure: Notice | None) -> None:
        schedule.failures, schedule.last_failure = schedule.failures + 1 if failure else 0, failure
        if failure and schedule.failures >= self._settings.schedule_failures:
            message = f"{schedule.failures} turns in a row failed. The last: {failure.message}"
            await _stop(thread, schedule, Notice(code="repeated_failures", message=message))
        else:
            await _save(thread, _stored(schedule, due_at))

    async def _fullness(self, thread: LockedThread) -> Notice | None:
        if await count_runs(thread) < (most := self._settings.schedule_runs):
            return None
        message = f"The thread holds {most:,} runs (RESEARCH_SCHEDULE_RUNS). Ask its question in a new thread."
        return Notice(code="thread_full", message=message)

    def _check_interval(self, hours: float) -> None:
        if (days := self._settings.retention_days) and hours >= days * 24:
            raise InvalidInput(
                f"`every_hours` must be under {days * 24:g}: this server deletes a thread {days:g} days after it ends."
            )

    async def _check_thread(self, tenant: str, thread_id: str, asked: ScheduleRequest) -> None:
        """One whose run is under way can be scheduled too. Its turns are skipped until it has ended."""
        thread = await self._threads.get(tenant, thread_id)
        if thread.status in FINAL_STATUSES:
            await self._refreshes.prepare(tenant, thread_id, asked)
        else:
            require_a_question(thread.kind)
            await self._refreshes.admit(tenant, await self._threads.request_of(tenant, thread.run_id), asked)


def _next_turn(due_at: float, schedule: Schedule, now: float) -> float:
    """It keeps its time of day. Turns that were missed are skipped, and so is one that would follow too closely."""
    seconds = schedule.every_hours * 3600
    return due_at + seconds * (floor((now - due_at) / seconds + 0.5) + 1)


def _failure_of(run: Row[Any]) -> Notice | None:
    if run.error:
        return Notice(**run.error)
    troubles = [each for each in run.warnings if each["code"] in _FAILING]
    return Notice(**troubles[0]) if troubles else None


async def _revocation(thread: LockedThread, key_id: str | None) -> Notice | None:
    revoked_at = await thread.connection.scalar(select(api_keys.c.revoked_at).where(api_keys.c.id == key_id))
    return _REVOKED if revoked_at else None


async def _stop(thread: LockedThread, schedule: Schedule, reason: Notice) -> None:
    schedule.stopped = reason
    await _save(thread, _stored(schedule, None))
    warning = WarningEvent(code="schedule_stopped", message=f"The schedule has stopped. {reason.message}")
    await keep_warnings(thread, [warning])
    thread.log(warning)
    run = await thread.run()
    if url := schedule.webhook_url or run.request.get("webhook_url"):
        await post_webhook(thread, url, run.metadata, "schedule_stopped", run.status)
    log.warning("schedule stopped", tenant=thread.row.tenant, thread_id=thread.id, code=reason.code)


async def _row(thread: LockedThread) -> Row[Any] | None:
    return (await thread.connection.execute(select(schedules).where(schedules.c.thread_id == thread.id))).first()


async def _save(thread: LockedThread, values: dict[str, Any]) -> None:
    await thread.connection.execute(update(schedules).where(schedules.c.thread_id == thread.id).values(values))


def _stored(schedule: Schedule, due_at: float | None) -> dict[str, Any]:
    schedule.next_at = datetime.fromtimestamp(due_at, UTC) if due_at else None
    return {"shown": schedule.model_dump(mode="json"), "due_at": due_at}
