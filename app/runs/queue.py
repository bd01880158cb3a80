"""The queue is the threads whose status is `queued`. Tenants take turns at it, and a postponed run sits out.

A batch's runs go after the tenant's others, and never take the last of a tenant's or a worker's places.
"""

from sqlalchemy import bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from app.runs.locked import LockedThread, locking
from app.store.columns import Clock
from app.store.tables import threads
from app.store.tenants import lock_tenant

_TENANTS = threads.c.tenant == bindparam("tenant")
IS_DUE = threads.c.not_before <= Clock()
_IS_QUEUED, _IS_RUNNING = threads.c.status == "queued", threads.c.status == "running"
_IS_SINGLE = threads.c.batch_id.is_(None)
_BACKLOG = select(func.count()).where(_TENANTS, _IS_QUEUED, _IS_SINGLE)
_RUNNING, _RUNNING_IN_BATCHES = func.count().filter(_IS_RUNNING), func.count().filter(_IS_RUNNING, ~_IS_SINGLE)
_PLACES_TAKEN = select(func.count(), func.count(threads.c.batch_id)).where(_TENANTS, _IS_RUNNING)
_NEXT_TENANTS = (
    select(threads.c.tenant)
    .where(threads.c.status.in_(("queued", "running")), IS_DUE)
    .group_by(threads.c.tenant)
    .having(func.count() > _RUNNING, bindparam("limit") > _RUNNING)
    .having((func.count().filter(_IS_QUEUED, _IS_SINGLE) > 0) | (bindparam("batch_limit") > _RUNNING_IN_BATCHES))
    .order_by(_RUNNING, func.min(threads.c.status_since))
)
# By the thread's age, so that an answered or handed-over run does not go to the back.
_OLDEST = (
    locking(_TENANTS, _IS_QUEUED, IS_DUE).with_for_update(skip_locked=True).order_by(threads.c.created_at).limit(1)
)
_OLDEST_SINGLE = _OLDEST.where(_IS_SINGLE)


class NothingDue(Exception):
    """Other workers got there first."""


def batch_share(places: int) -> int:
    """How many of these places the runs of batches may hold."""
    return max(places * 3 // 4, 1)


async def backlog(connection: AsyncConnection, tenant: str) -> int:
    """Without the runs of batches, each of which queues only a few at a time."""
    return await connection.scalar(_BACKLOG, {"tenant": tenant}) or 0


async def tenants_due(connection: AsyncConnection, limit: int, batches: bool = True) -> list[str]:
    """Those with a run queued and fewer than `limit` running; the one with fewest running first."""
    return list(await connection.scalars(_NEXT_TENANTS, {"limit": limit, "batch_limit": batch_share(limit) * batches}))


async def lock_next(tenant: str, limit: int, batches: bool, connection: AsyncConnection) -> LockedThread:
    await lock_tenant(connection, tenant)
    running, in_batches = (await connection.execute(_PLACES_TAKEN, {"tenant": tenant})).one()
    if running >= limit:
        raise NothingDue
    try:
        return await LockedThread.find(_OLDEST_SINGLE, NothingDue(), connection, tenant=tenant)
    except NothingDue:
        if not batches or in_batches >= batch_share(limit):
            raise
    return await LockedThread.find(_OLDEST, NothingDue(), connection, tenant=tenant)
