"""The right to execute a run. Every write checks it, so a worker that has lost it can change nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar
from uuid import uuid4

from sqlalchemy import bindparam, update
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.errors import LeaseLost, Unavailable
from app.runs.backend import Backend
from app.runs.lifecycle import move
from app.runs.locked import LockedThread, locking
from app.runs.queue import lock_next
from app.store.columns import Clock
from app.store.database import Database, uninterrupted
from app.store.tables import threads

T = TypeVar("T")

HEARTBEAT_SECONDS = 1  # also how soon a cancel stops the calls in flight
RETRY_SECONDS = 0.5

_FENCE = locking(threads.c.id == bindparam("thread"), threads.c.lease == bindparam("token"))
_RENEW = (
    update(threads)
    .where(threads.c.id.in_(bindparam("threads")), threads.c.lease.in_(bindparam("tokens")))
    .values(renewed_at=Clock())
    .returning(threads.c.lease)
)


class Lease:
    """Reads and writes wait out a database outage, so the graph never sees one."""

    def __init__(self, backend: Backend, thread: LockedThread) -> None:
        self.backend = backend
        self.tenant: str = thread.row.tenant
        self.thread_id = thread.id
        self.is_in_batch = thread.row.batch_id is not None
        self.run_id = thread.run_id
        self.token = uuid4().hex
        # The run's branches would all wait for the thread's row anyway. Here they do so without a connection each.
        self._writing = asyncio.Lock()

    @classmethod
    async def claim(cls, backend: Backend, tenant: str, limit: int, batches: bool = True) -> Self:
        """Take the tenant's next run, or raise NothingDue."""
        async with backend.changing(partial(lock_next, tenant, limit, batches)) as thread:
            lease = cls(backend, thread)
            await move(thread, "running")
            thread.set(lease=lease.token, renewed_at=thread.row.now)
        return lease

    async def read(self, query: Callable[[AsyncConnection], Awaitable[T]]) -> T:
        return await _persist(lambda: self.backend.database.query(query))

    async def write(self, change: Callable[[LockedThread], Awaitable[T]]) -> T:
        """Raises LeaseLost. `change` must be safe to repeat: an outage can hide that it committed."""
        fence = partial(LockedThread.find, _FENCE, LeaseLost(), thread=self.thread_id, token=self.token)

        async def attempt() -> T:
            async with self._writing, self.backend.changing(fence) as thread:
                return await change(thread)

        return await _persist(lambda: uninterrupted(attempt()))


async def renew(database: Database, leases: Collection[Lease]) -> list[Lease]:
    """One statement for all of a worker's leases. Gives those that are lost."""
    values = {"threads": [lease.thread_id for lease in leases], "tokens": [lease.token for lease in leases]}
    async with database.write() as connection:
        held = set(await connection.scalars(_RENEW, values))
    return [lease for lease in leases if lease.token not in held]


def is_cancelling() -> bool:
    """A task that is being cancelled must not wait for the database."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


async def _persist(attempt: Callable[[], Awaitable[T]]) -> T:
    while True:
        with suppress(Unavailable):
            return await attempt()
        await asyncio.sleep(RETRY_SECONDS)
