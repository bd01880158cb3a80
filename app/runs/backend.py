"""What runs stand on. `app.backends` makes one for each deployment."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from sqlalchemy.ext.asyncio import AsyncConnection

from app.pace import LocalPaces, PaceStore
from app.runs.locked import LockedThread
from app.runs.watchers import Watchers
from app.store.database import Database

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

    Saver = BaseCheckpointSaver[str]


class Relay(Protocol):
    """Carries wake-ups to other processes. It never waits, and may lose one: everyone also polls the database."""

    def run_queued(self, run_id: str) -> None: ...

    def thread_changed(self, thread_id: str) -> None: ...


@dataclass(frozen=True)
class Backend:
    database: Database
    saver_on: "Callable[[AsyncConnection], Awaitable[Saver]]"  # LangGraph's checkpointer, inside our transaction
    watchers: Watchers
    relay: Relay | None = None  # None: everything happens in this process
    paces: PaceStore = field(default_factory=LocalPaces)
    run_due: asyncio.Event = field(default_factory=asyncio.Event)
    webhook_due: asyncio.Event = field(default_factory=asyncio.Event)

    @asynccontextmanager
    async def changing(self, lock: Callable[[AsyncConnection], Awaitable[LockedThread]]) -> AsyncIterator[LockedThread]:
        """Change a thread in one transaction, then wake whoever waits for that."""
        async with self.database.write() as connection:
            thread = await lock(connection)
            yield thread
            await thread.save()
            if thread.erased or thread.moved_to == "completed":  # any other end can be retried
                # SQLite's saver commits when it is done, so this comes last.
                await (await self.saver_on(connection)).adelete_thread(thread.id)
        self._announce(thread)

    def _announce(self, thread: LockedThread) -> None:
        if thread.erased or thread.last_event_id > thread.row.last_event_id:
            self.watchers.wake(thread.id)
            if self.relay:
                self.relay.thread_changed(thread.id)
        if thread.moved_to == "queued":
            self.run_due.set()
            if self.relay:
                self.relay.run_queued(thread.run_id)
        if thread.has_webhook:
            self.webhook_due.set()
