"""A thread whose row is locked. Changes to it, to its latest run and to its log gather here, and commit as one."""

from datetime import UTC, datetime
from typing import Any, Self
from uuid import uuid4

from pydantic_core import to_jsonable_python
from sqlalchemy import ColumnElement, Row, Select, bindparam, delete, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.events import Event
from app.domain.thread import FINAL_STATUSES, Status, Thread
from app.domain.usage import Usage
from app.store import views
from app.store.columns import Clock
from app.store.tables import events, runs, threads
from app.store.usage import book

_LARGE = ("report", "replies", "input", "memory")
# Built once, since they run for every event.
_THREAD = select(threads, Clock().label("now"))
_RUN = select(*(column for column in runs.c if column.name not in _LARGE)).where(runs.c.id == bindparam("run"))
_UPDATE_THREAD = update(threads).where(threads.c.id == bindparam("thread"))
_UPDATE_RUN = update(runs).where(runs.c.id == bindparam("run"))
_ADD_EVENTS = insert(events)


def locking(*conditions: ColumnElement[bool]) -> Select[Any]:
    return _THREAD.where(*conditions).with_for_update()


class LockedThread:
    def __init__(self, connection: AsyncConnection, row: Row[Any]) -> None:
        self.connection = connection
        self.row = row  # as it was when it was locked
        self.id: str = row.id
        self.run_id: str = row.run_id
        self.key_id: str | None = row.key_id
        self.moved_to: Status | None = None
        self.last_event_id: int = row.last_event_id
        self.has_webhook = False
        self.erased = False
        self._events: list[dict[str, Any]] = []
        self.changes: dict[str, Any] = {}
        self.run_changes: dict[str, Any] = {}

    @classmethod
    async def find(cls, query: Select[Any], missing: Exception, connection: AsyncConnection, **values: str) -> Self:
        """`query` comes from `locking`."""
        row = (await connection.execute(query, values)).first()
        if row is None:
            raise missing
        return cls(connection, row)

    @classmethod
    async def create(cls, tenant: str, query: str, connection: AsyncConnection) -> Self:
        """A new thread, which `lifecycle.begin_run` completes."""
        now = datetime.now(UTC)
        values = {"id": uuid4().hex, "tenant": tenant, "query": query, "created_at": now, "updated_at": now}
        blank = {"last_event_id": 0, "run_id": "", "status": "", "status_since": 0, "kills": 0}
        added = await connection.execute(insert(threads).returning(*_THREAD.selected_columns), values | blank)
        return cls(connection, added.one())

    async def run(self) -> Row[Any]:
        """The latest run's row, without its large columns or any change not yet saved."""
        return (await self.connection.execute(_RUN, {"run": self.run_id})).one()

    def set(self, **values: Any) -> None:
        self.changes.update(values)

    def set_run(self, **values: Any) -> None:
        self.run_changes.update(to_jsonable_python(values))

    def log(self, *new: Event, key: str | None = None) -> None:
        for event in new:
            data = {"run_id": self.run_id, **event.model_dump(mode="json")}
            self.last_event_id += 1
            self._events.append({"id": self.last_event_id, "key": key, "name": event.name, "data": data})
            key = None

    async def save(self) -> None:
        now = datetime.now(UTC)
        if self._events:
            shared = {"thread_id": self.id, "run_id": self.run_id, "created_at": now}
            await self.connection.execute(_ADD_EVENTS, [event | shared for event in self._events])
            self.set(last_event_id=self.last_event_id, updated_at=now)
        if self.changes:
            await self.connection.execute(_UPDATE_THREAD, {"thread": self.id, **self.changes})
        if self.run_changes:
            await self.connection.execute(_UPDATE_RUN, {"run": self.run_id, **self.run_changes})
        self._events, self.changes, self.run_changes = [], {}, {}

    async def view(self) -> Thread:
        """The thread as this transaction leaves it."""
        await self.save()
        return await views.thread(self.connection, self.row.tenant, self.id)

    async def book(self, usage: dict[str, Any]) -> None:
        await book(self.connection, self.row.tenant, self.key_id, self.run_id, Usage(**usage))

    async def erase(self) -> None:
        """What it spent stays in the books."""
        if self.row.status not in FINAL_STATUSES:
            run = await self.run()
            await self.book(run.usage_if_lost or run.usage)
        await self.connection.execute(delete(threads).where(threads.c.id == self.id))
        self.erased = True
