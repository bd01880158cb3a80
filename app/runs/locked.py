"""A thread whose row is locked. Every status change and every event goes through here, and commits as one."""

from datetime import UTC, datetime
from typing import Any, Self
from urllib.parse import urlsplit
from uuid import uuid4

from pydantic_core import to_jsonable_python
from sqlalchemy import ColumnElement, Row, Select, bindparam, delete, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.events import Event, MessageEvent, StatusEvent, UsageEvent
from app.domain.notice import Failure
from app.domain.request import ResearchRequest
from app.domain.thread import Pending, Status, Thread
from app.domain.usage import Usage
from app.domain.webhook import WebhookBody
from app.store import views
from app.store.columns import Clock
from app.store.listing import set_labels
from app.store.tables import events, outbox, runs, threads

# Built once, since they run for every event.
_THREAD = select(threads, Clock().label("now"))
_RUN = select(*(column for column in runs.c if column.name != "report")).where(runs.c.id == bindparam("run"))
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
        self.moved_to: Status | None = None
        self.last_event_id: int = row.last_event_id
        self.has_webhook = False
        self.erased = False
        self._events: list[dict[str, Any]] = []
        self._thread_changes: dict[str, Any] = {}
        self._run_changes: dict[str, Any] = {}

    @classmethod
    async def find(cls, query: Select[Any], missing: Exception, connection: AsyncConnection, **values: str) -> Self:
        """`query` comes from `locking`."""
        row = (await connection.execute(query, values)).first()
        if row is None:
            raise missing
        return cls(connection, row)

    @classmethod
    async def create(cls, tenant: str, query: str, connection: AsyncConnection) -> Self:
        """A new thread, which `begin_run` completes."""
        now = datetime.now(UTC)
        values = {"id": uuid4().hex, "tenant": tenant, "query": query, "created_at": now, "updated_at": now}
        blank = {"last_event_id": 0, "run_id": "", "status": "", "status_since": 0, "kills": 0}
        added = await connection.execute(insert(threads).returning(*_THREAD.selected_columns), values | blank)
        return cls(connection, added.one())

    async def run(self) -> Row[Any]:
        """The latest run's row, without its report or any change not yet saved."""
        return (await self.connection.execute(_RUN, {"run": self.run_id})).one()

    def set(self, **values: Any) -> None:
        self._thread_changes.update(values)

    def set_run(self, **values: Any) -> None:
        self._run_changes.update(to_jsonable_python(values))

    def log(self, *new: Event, key: str | None = None) -> None:
        for event in new:
            data = {"run_id": self.run_id, **event.model_dump(mode="json")}
            self.last_event_id += 1
            self._events.append({"id": self.last_event_id, "key": key, "name": event.name, "data": data})
            key = None

    async def begin_run(self, request: ResearchRequest) -> None:
        self.run_id = uuid4().hex
        self.log(MessageEvent(role="user", content=request.query))
        run = {
            "id": self.run_id,
            "thread_id": self.id,
            "first_event_id": self.last_event_id,
            "created_at": datetime.now(UTC),
            "request": request.model_dump(mode="json", exclude_defaults=True),
            "metadata": request.metadata,
            "usage": Usage().model_dump(),
        }
        blank = {"status": "queued", "phase": "scoping", "warnings": [], "seconds": 0, "retries": 0}
        await self.connection.execute(insert(runs), run | blank)
        await set_labels(self.connection, self.row.tenant, self.id, self.row.created_at, request.metadata)
        self.set(run_id=self.run_id, kills=0)
        await self.move("queued")

    async def move(self, status: Status, *, pending: Pending | None = None, error: Failure | None = None) -> None:
        run = await self.run()
        if self.row.lease:
            self._end_lease(run)
        self.moved_to = status
        self.set(status=status, status_since=self.row.now)
        self.set_run(status=status, pending=pending, error=error)
        self.log(StatusEvent(status=status, phase=run.phase, pending=pending, error=error))
        if status not in ("queued", "running") and (url := run.request.get("webhook_url")):
            await self._post_webhook(url, run.metadata)

    async def save(self) -> None:
        now = datetime.now(UTC)
        if self._events:
            shared = {"thread_id": self.id, "run_id": self.run_id, "created_at": now}
            await self.connection.execute(_ADD_EVENTS, [event | shared for event in self._events])
            self.set(last_event_id=self.last_event_id, updated_at=now)
        if self._thread_changes:
            await self.connection.execute(_UPDATE_THREAD, {"thread": self.id, **self._thread_changes})
        if self._run_changes:
            await self.connection.execute(_UPDATE_RUN, {"run": self.run_id, **self._run_changes})
        self._events, self._thread_changes, self._run_changes = [], {}, {}

    async def view(self) -> Thread:
        """The thread as this transaction leaves it."""
        await self.save()
        return await views.thread(self.connection, self.row.tenant, self.id)

    async def erase(self) -> None:
        await self.connection.execute(delete(threads).where(threads.c.id == self.id))
        self.erased = True

    def _end_lease(self, run: Row[Any]) -> None:
        """A holder that leaves by itself has just set the usage and the time. For any other, assume the worst."""
        usage = self._run_changes.get("usage") or run.usage_if_lost or run.usage
        last_alive = self._thread_changes.get("renewed_at", self.row.renewed_at)
        self.set_run(usage=usage, usage_if_lost=None, seconds=run.seconds + last_alive - self.row.status_since)
        self.set(lease=None, renewed_at=None)
        self.log(UsageEvent(**usage))

    async def _post_webhook(self, url: str, metadata: dict[str, Any]) -> None:
        about = {"thread_id": self.id, "event_id": self.last_event_id}
        news = {"type": f"thread.{self.moved_to}", "timestamp": self.row.now, "status": self.moved_to}
        body = WebhookBody.model_validate(about | news | {"run_id": self.run_id, "metadata": metadata})
        delivery = {"tenant": self.row.tenant, "url": url, "host": _host(url), "attempts": 0, "due_at": self.row.now}
        await self.connection.execute(insert(outbox), about | delivery | {"payload": body.model_dump(mode="json")})
        self.has_webhook = True


def _host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2].lower()
