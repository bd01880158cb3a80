"""The `Events` port for one lease."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select

from app.domain.events import Event, PlanEvent, StatusEvent, WarningEvent
from app.domain.strings import storable
from app.domain.thread import Phase
from app.runs import metrics
from app.runs.lease import Lease
from app.runs.locked import LockedThread
from app.store.columns import digest
from app.store.tables import events

_BY_KEY = select(events.c.id).where(events.c.run_id == bindparam("run"), events.c.key == bindparam("key"))


async def log_once(thread: LockedThread, key: str, new: Sequence[Event]) -> None:
    if not await _is_logged(thread, key):
        thread.log(*new, key=digest(key))


class LeasedEvents:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease

    async def emit(self, key: str, *events: Event) -> None:
        async def change(thread: LockedThread) -> list[Event]:
            if await _is_logged(thread, key):
                return []
            new = await keep_warnings(thread, events)
            for event in new:
                if isinstance(event, PlanEvent):
                    thread.set_run(plan=event)
            thread.log(*new, key=digest(key))
            thread.set(kills=0)  # the run is getting somewhere, so it is not what killed the workers before
            return new

        for event in await self._lease.write(change) if events else ():
            if isinstance(event, WarningEvent):
                metrics.WARNINGS.labels(event.code).inc()

    async def enter(self, key: str, phase: Phase, *, brief: str | None = None) -> None:
        async def change(thread: LockedThread) -> None:
            if await _is_logged(thread, key):
                return
            if brief is not None:
                thread.set_run(brief=storable(brief))
            if (run := await thread.run()).phase != phase:
                thread.set_run(phase=phase)
                thread.log(StatusEvent(status="running", phase=phase, waiting=run.waiting), key=digest(key))

        await self._lease.write(change)

    async def withdraw(self, *codes: str) -> None:
        async def change(thread: LockedThread) -> None:
            thread.set_run(warnings=[each for each in (await thread.run()).warnings if each["code"] not in codes])

        await self._lease.write(change)


async def _is_logged(thread: LockedThread, key: str) -> bool:
    return await thread.connection.scalar(_BY_KEY, {"run": thread.run_id, "key": digest(key)}) is not None


async def keep_warnings(thread: LockedThread, events: Sequence[Event]) -> list[Event]:
    """Add the warnings to the run. Gives the events, less the warnings that it has already."""
    if not any(isinstance(event, WarningEvent) for event in events):
        return list(events)
    warnings = (await thread.run()).warnings
    new = []
    for event in events:
        if isinstance(event, WarningEvent):
            if event.model_dump() in warnings:
                continue
            warnings.append(event.model_dump())
        new.append(event)
    thread.set_run(warnings=warnings)
    return new
