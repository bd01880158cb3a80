"""Following a thread as it changes, without holding a connection in between."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import Row, bindparam, select

from app.domain.errors import Unavailable
from app.domain.events import LoggedEvent, StatusEvent
from app.domain.thread import FINAL_STATUSES, Status
from app.runs.backend import Backend
from app.store.database import uninterrupted
from app.store.tables import events, runs, threads
from app.store.views import no_such

_BATCH = 200
_READERS = 3  # a burst of news for a thousand streams leaves the other connections to requests
_RETRY_SECONDS = 1
_LARGEST_ID = 2**31 - 1

# One statement gives the status and the events, so the two agree. A thread with nothing new gives one row of nulls.
_NEW = (events.c.thread_id == threads.c.id) & (events.c.id > bindparam("after"))
_KIND = select(runs.c.kind).where(runs.c.id == events.c.run_id).correlate(events).scalar_subquery().label("kind")
_LOG = (
    select(threads.c.last_event_id, *events.c["id", "name", "data", "created_at"], _KIND)
    .where(threads.c.id == bindparam("thread"), threads.c.tenant == bindparam("tenant"))
    .order_by(events.c.id)
    .limit(_BATCH)
)
_THREAD_LOG = _LOG.add_columns(threads.c.status).select_from(threads.outerjoin(events, _NEW))
_RUN_LOG = (
    _LOG.add_columns(runs.c.status)
    .select_from(threads.join(runs).outerjoin(events, _NEW & (events.c.run_id == runs.c.id)))
    .where(runs.c.id == bindparam("run"))
)


class Subject(NamedTuple):
    """A thread, or one of its runs."""

    tenant: str
    thread: str
    run: str | None = None


class Streams:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._readers = asyncio.Semaphore(_READERS)
        self._due: dict[tuple[Subject, int], asyncio.Task[Sequence[Row[Any]]]] = {}  # reads that have not begun

    async def follow(self, subject: Subject, after: int) -> AsyncIterator[LoggedEvent]:
        """The events after `after`, until a final status, or until the thread is deleted."""
        after = min(after, _LARGEST_ID)
        with self._backend.watchers.watch(subject.thread) as watch:
            if not (rows := await self._read(subject, after)):
                raise no_such("thread", subject.thread)
            while rows:
                for row in rows:
                    if row.id is not None:
                        yield LoggedEvent(row.id, row.name, _data_of(row))
                        after = row.id
                if len(rows) < _BATCH:
                    if rows[0].status in FINAL_STATUSES:
                        return
                    await watch.past(rows[0].last_event_id)
                rows = await self._read(subject, after)

    async def wait_for(self, statuses: Collection[Status], subject: Subject, seconds: float) -> None:
        with self._backend.watchers.watch(subject.thread) as watch, suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while (rows := await self._read(subject, _LARGEST_ID)) and rows[0].status not in statuses:
                    await watch.past(rows[0].last_event_id)

    async def _read(self, subject: Subject, after: int) -> Sequence[Row[Any]]:
        """Streams at the same place share a read, but never one that has begun: it could miss their news."""
        while True:
            if (subject, after) not in self._due:
                self._due[subject, after] = asyncio.create_task(self._read_in_turn(subject, after))
            with suppress(Unavailable):
                return await uninterrupted(self._due[subject, after])
            await asyncio.sleep(_RETRY_SECONDS)

    async def _read_in_turn(self, subject: Subject, after: int) -> Sequence[Row[Any]]:
        query, values = _RUN_LOG if subject.run else _THREAD_LOG, subject._asdict() | {"after": after}
        async with self._readers:
            del self._due[subject, after]
            async with self._backend.database.read() as connection:
                return (await connection.execute(query, values)).all()


def _data_of(row: Row[Any]) -> dict[str, Any]:
    is_status = row.name == StatusEvent.name
    return {**row.data, **({"created_at": row.created_at.isoformat(), "kind": row.kind} if is_status else {})}
