"""The queue is the threads whose status is `queued`. Tenants take turns at it, and a postponed run sits out."""

from sqlalchemy import bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.thread import Status
from app.runs.locked import LockedThread, locking
from app.store.columns import Clock
from app.store.tables import threads
from app.store.tenants import lock_tenant

_TENANTS = threads.c.tenant == bindparam("tenant")
IS_DUE = threads.c.not_before <= Clock()
_COUNT = select(func.count()).where(_TENANTS, threads.c.status == bindparam("status"))
_RUNNING = func.count().filter(threads.c.status == "running")
_NEXT_TENANTS = (
    select(threads.c.tenant)
    .where(threads.c.status.in_(("queued", "running")), IS_DUE)
    .group_by(threads.c.tenant)
    .having(func.count() > _RUNNING, bindparam("limit") > _RUNNING)
    .order_by(_RUNNING, func.min(threads.c.status_since))
)
# By the thread's age, so that an answered or handed-over run does not go to the back of a batch.
_OLDEST = (
    locking(_TENANTS, threads.c.status == "queued", IS_DUE)
    .with_for_update(skip_locked=True)
    .order_by(threads.c.created_at)
    .limit(1)
)


class NothingDue(Exception):
    """Other workers got there first."""


async def count_runs(connection: AsyncConnection, tenant: str, status: Status) -> int:
    return await connection.scalar(_COUNT, {"tenant": tenant, "status": status}) or 0


async def tenants_due(connection: AsyncConnection, limit: int) -> list[str]:
    """Those with a run queued and fewer than `limit` running; the one with fewest running first."""
    return list(await connection.scalars(_NEXT_TENANTS, {"limit": limit}))


async def lock_next(tenant: str, limit: int, connection: AsyncConnection) -> LockedThread:
    await lock_tenant(connection, tenant)
    if await count_runs(connection, tenant, "running") >= limit:
        raise NothingDue
    return await LockedThread.find(_OLDEST, NothingDue(), connection, tenant=tenant)
