"""What runs stand on. `app.backends` makes one for each deployment."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from sqlalchemy import Select
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.thread import FINAL_STATUSES
from app.pace import LocalPaces, PaceStore
from app.runs.locked import LockedThread
from app.runs.watchers import Watchers
from app.store.database import Database

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

    Saver = BaseCheckpointSaver[str]

Lock = Callable[[AsyncConnection], Awaitable[LockedThread]]


class Relay(Protocol):
    """Carries wake-ups to other processes. It never waits, and may lose one: everyone also polls the database."""

    def run_queued(self, run_id: str) -> None: ...

    def thread_changed(self, thread_id: str) -> None: ...


@dataclass
class Changes:
    """One transaction, and the threads that it has locked."""

    connection: AsyncConnection
    threads: list[LockedThread] = field(default_factory=list)
    has_webhook: bool = False  # besides theirs

    async def lock(self, lock: Lock) -> LockedThread:
        self.threads.append(await lock(self.connection))
        return self.threads[-1]

    async def lock_all(self, query: Select[Any]) -> list[LockedThread]:
        """`query` comes from `locking`."""
        found = [LockedThread(self.connection, row) for row in await self.connection.execute(query)]
        self.threads += found
        return found


@dataclass(frozen=True)
class Backend:
    database: Database
    saver_on: "Callable[[AsyncConnection], Awaitable[Saver]]"  # LangGraph's checkpointer, inside our transaction
    watchers: Watchers
    relay: Relay | None = None  # None: everything happens in this process
    paces: PaceStore = field(default_factory=LocalPaces)
    run_due: asyncio.Event = field(default_factory=asyncio.Event)
    webhook_due: asyncio.Event = field(default_factory=asyncio.Event)
    batch_moved: asyncio.Event = field(default_factory=asyncio.Event)  # a run of a batch has ended in this process

    @asynccontextmanager
    async def changing(self, lock: Lock) -> AsyncIterator[LockedThread]:
        """Change a thread in one transaction, then wake whoever waits for that."""
        async with self.changing_many() as changes:
            yield await changes.lock(lock)

    @asynccontextmanager
    async def changing_many(self) -> AsyncIterator[Changes]:
        async with self.database.write() as connection:
            changes = Changes(connection)
            yield changes
            for thread in changes.threads:
                await thread.save()
            for thread in changes.threads:
                if thread.erased or thread.moved_to == "completed":  # any other end can be retried
                    # SQLite's saver commits when it is done, so this comes last.
                    await (await self.saver_on(connection)).adelete_thread(thread.id)
        for thread in changes.threads:
            self._announce(thread)
        if changes.has_webhook or any(thread.has_webhook for thread in changes.threads):
            self.webhook_due.set()

    def _announce(self, thread: LockedThread) -> None:
        if thread.erased or thread.last_event_id > thread.row.last_event_id:
            self.watchers.wake(thread.id)
            if self.relay:
                self.relay.thread_changed(thread.id)
        if thread.moved_to == "queued":
            self.run_due.set()
            if self.relay:
                self.relay.run_queued(thread.run_id)
        if thread.row.batch_id and thread.moved_to in FINAL_STATUSES:
            self.batch_moved.set()
