"""A scheduled thread never ends, so what it need not keep is cleared away after each turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from sqlalchemy import Row, delete, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.events import SourceEvent
from app.domain.refresh import KIND
from app.runs.locked import LockedThread
from app.store import views
from app.store.shares import shares
from app.store.tables import calls, events, receipts, runs, sources, threads

QUIET_KEPT = 30  # refreshes that failed or found no change
MOST_AT_ONCE = 5_000


@dataclass(frozen=True)
class Excess:
    """It holds for as long as the thread has no further event."""

    last_event_id: int
    run_ids: list[str]
    source_ids: list[str]


async def count_runs(thread: LockedThread) -> int:
    return await thread.connection.scalar(select(func.count()).where(runs.c.thread_id == thread.id)) or 0


async def excess_of(connection: AsyncConnection, thread_id: str, retention_days: float | None) -> Excess:
    last_event_id = await connection.scalar(select(threads.c.last_event_id).where(threads.c.id == thread_id)) or 0
    query = select(*runs.c["id", "kind", "status", "is_aside", "created_at", "first_event_id"])
    query = query.add_columns(runs.c.report["sources"].label("cited"), runs.c.report["changes"].label("changes"))
    rows = (await connection.execute(query.where(runs.c.thread_id == thread_id).order_by(*views.MAIN_FIRST))).all()
    if not rows:
        return Excess(last_event_id, [], [])
    latest, reported = max(rows, key=lambda row: row.first_event_id), [row for row in rows if row.cited is not None]
    shared = select(shares.c.run_id).where(shares.c.thread_id == thread_id, shares.c.expires_at > datetime.now(UTC))
    old = {*_past_retention(rows, retention_days), *set(_quiet(rows)).difference(await connection.scalars(shared))}
    old -= {latest.id, *(row.id for row in reported[:1])}
    # A run that can still be retried may hold any snapshot in its checkpoint.
    kept = [row for row in rows if row.id not in old]
    unused = await _unused(connection, thread_id, kept) if latest.status == "completed" else []
    return Excess(last_event_id, sorted(old)[:MOST_AT_ONCE], unused[:MOST_AT_ONCE])


async def prune(thread: LockedThread, excess: Excess) -> None:
    """What the runs spent stays in the books."""
    if thread.last_event_id != excess.last_event_id:
        return
    for table, column, ids in (
        *((table, table.c.run_id, excess.run_ids) for table in (events, calls, receipts, shares)),
        (runs, runs.c.id, excess.run_ids),
        (sources, sources.c.id, excess.source_ids),
    ):
        if ids:
            await thread.connection.execute(delete(table).where(table.c.thread_id == thread.id, column.in_(ids)))


def _past_retention(rows: Sequence[Row[Any]], days: float | None) -> list[str]:
    return [row.id for row in rows if days and datetime.now(UTC) - row.created_at > timedelta(days=days)]


def _quiet(rows: Sequence[Row[Any]]) -> Iterator[str]:
    newest_first = sorted(rows, key=lambda row: -row.first_event_id)
    return islice((row.id for row in newest_first if row.kind == KIND and not row.changes), QUIET_KEPT, None)


async def _unused(connection: AsyncConnection, thread_id: str, kept: Sequence[Row[Any]]) -> list[str]:
    """The snapshots that no kept run quotes or names, and that the next refresh will not compare with."""
    used = {each["id"] for row in kept for each in row.cited or ()}
    used |= {each["earlier_source_id"] for row in kept for each in row.changes or ()}
    named = select(events.c.run_id, events.c.data["source_id"]).where(events.c.thread_id == thread_id)
    ids = {row.id for row in kept}
    used |= {key for run, key in await connection.execute(named.where(events.c.name == SourceEvent.name)) if run in ids}
    last = select(runs.c.memory["seen"]).where(runs.c.thread_id == thread_id, runs.c.memory.is_not(None))
    used.update((await connection.scalar(last.order_by(runs.c.first_event_id.desc()).limit(1)) or {}).values())
    return sorted(set(await connection.scalars(select(sources.c.id).where(sources.c.thread_id == thread_id))) - used)
