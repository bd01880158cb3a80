"""The model calls that a thread's runs made, kept for some days."""

from collections.abc import Mapping
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import delete, select, tuple_
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.usage import ModelCall
from app.store.database import Database
from app.store.tables import calls, runs, threads
from app.store.views import no_such, owned

_EXPIRY_BATCH = 500


class StoredCall(ModelCall):
    id: str
    run_id: str


class CallPage(BaseModel):
    calls: list[StoredCall]
    next_cursor: str | None


async def add(
    database: Database, connection: AsyncConnection, thread_id: str, run_id: str, new: Mapping[str, ModelCall]
) -> None:
    """`new` is by id, which sorts as the calls ended. Adding one twice is harmless."""
    owner = {"thread_id": thread_id, "run_id": run_id}
    rows = [
        owner | {"id": key, "started_at": call.started_at, "data": call.model_dump(mode="json")}
        for key, call in new.items()
    ]
    await connection.execute(database.insert(calls).on_conflict_do_nothing(), rows)


async def page(
    connection: AsyncConnection, tenant: str, thread_id: str, run_id: str | None, after: str | None, limit: int
) -> CallPage:
    known = (await connection.scalars(select(runs.c.id).join(threads).where(owned(tenant, thread_id)))).all()
    if not known:
        raise no_such("thread", thread_id)
    if run_id and run_id not in known:
        raise no_such("run", run_id)
    query = select(calls).where(calls.c.thread_id == thread_id, calls.c.id > (after or ""))
    if run_id:
        query = query.where(calls.c.run_id == run_id)
    rows = (await connection.execute(query.order_by(calls.c.id).limit(limit + 1))).all()
    shown = [StoredCall(id=row.id, run_id=row.run_id, **row.data) for row in rows[:limit]]
    return CallPage(calls=shown, next_cursor=shown[-1].id if len(rows) > limit else None)


async def expire(database: Database, before: datetime) -> None:
    """In batches, so that no transaction keeps the runs waiting."""
    keys = calls.c["thread_id", "id"]
    batch = select(*keys).where(calls.c.started_at < before).limit(_EXPIRY_BATCH)
    while True:
        async with database.read() as connection:
            found = [tuple(row) for row in await connection.execute(batch)]
        if not found:
            return
        async with database.write() as connection:
            await connection.execute(delete(calls).where(tuple_(*keys).in_(found)))
