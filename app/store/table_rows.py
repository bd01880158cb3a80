"""Where research tables and their rows are kept, and what a tenant can read of them."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Column, ColumnElement, Double, ForeignKey, Index, Integer, Row, Table, Text, func, select, tuple_
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.table import FoundCell, ResearchTable, RowCounts, TablePage, TableRow, TableStatus, TableSummary
from app.domain.usage import Usage
from app.store.columns import Json, Moment
from app.store.listing import cursor_at, position_of
from app.store.tables import metadata, runs
from app.store.views import no_such

research_tables = Table(
    "research_tables",
    metadata,
    Column("id", Text, primary_key=True),  # also the batch of its rows' threads
    Column("tenant", Text, nullable=False),
    Column("key_id", Text),  # the API key that pays
    Column("options", Json, nullable=False),
    Column("row_budget", Json, nullable=False),  # the server's ceilings for any one run
    Column("status", Text, nullable=False),
    Column("status_since", Double, nullable=False),
    Column("seconds", Double, nullable=False),  # running time before its last retry
    Column("retries", Integer, nullable=False),
    Column("usage", Json, nullable=False),  # the sum of its rows'
    Column("warnings", Json, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Index("research_tables_by_age", "tenant", "created_at", "id"),
    Index("research_tables_to_sweep", "status", "status_since"),
)

table_rows = Table(
    "table_rows",
    metadata,
    Column("table_id", Text, ForeignKey("research_tables.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("given", Json, nullable=False),
    Column("status", Text, nullable=False),  # `waiting`, `started`, or how its run ended
    Column("thread_id", Text),
    Column("run_id", Text),
    Column("allowance", Json),  # the part of the table's budget that it holds while it is started
    Column("usage", Json),  # what its run had spent when it last ended
    Column("cells", Json),
    Column("error", Json),
    Index("table_rows_by_status", "status", "table_id", "position"),
)

NOT_YET = "The row has not been researched yet."
_WITH_RUN = table_rows.outerjoin(runs, (runs.c.id == table_rows.c.run_id) & (table_rows.c.status == "started"))


def owned(tenant: str, table_id: str) -> ColumnElement[bool]:
    return (research_tables.c.id == table_id) & (research_tables.c.tenant == tenant)


async def is_running(connection: AsyncConnection, tenant: str, table_id: str) -> bool:
    return bool(await connection.scalar(select(research_tables.c.status == "running").where(owned(tenant, table_id))))


async def table(
    connection: AsyncConnection, tenant: str, table_id: str, offset: int = 0, limit: int | None = None
) -> ResearchTable:
    """The table is read before its rows, so one that has ended never shows a row that has not."""
    stored = (await connection.execute(select(research_tables).where(owned(tenant, table_id)))).first()
    if stored is None:
        raise no_such("table", table_id)
    summary = await _summary(connection, stored)
    query = select(table_rows, runs.c.status.label("run_status")).select_from(_WITH_RUN)
    query = query.where(table_rows.c.table_id == table_id, table_rows.c.position >= offset)
    rows = await connection.execute(query.order_by(table_rows.c.position).limit(limit))
    return ResearchTable(**dict(summary), rows=[_shown(row, summary.columns) for row in rows])


async def page(
    connection: AsyncConnection, tenant: str, statuses: Sequence[TableStatus], limit: int, cursor: str | None
) -> TablePage:
    age = research_tables.c["created_at", "id"]
    query = select(research_tables).where(research_tables.c.tenant == tenant)
    if statuses:
        query = query.where(research_tables.c.status.in_(statuses))
    if cursor:
        query = query.where(tuple_(*age) < position_of(cursor))
    found = (await connection.execute(query.order_by(*(each.desc() for each in age)).limit(limit + 1))).all()
    shown = [await _summary(connection, stored) for stored in found[:limit]]
    last = shown[-1] if len(found) > limit else None
    return TablePage(tables=shown, next_cursor=last and cursor_at(last.created_at, last.table_id))


async def count_rows(connection: AsyncConnection, table_id: str) -> RowCounts:
    query = select(table_rows.c.status, runs.c.status, func.count()).select_from(_WITH_RUN)
    query = query.where(table_rows.c.table_id == table_id).group_by(table_rows.c.status, runs.c.status)
    counts = RowCounts().model_dump()
    for own, runs_own, count in await connection.execute(query):
        counts[_status(own, runs_own)] += count
        counts["total"] += count
    return RowCounts(**counts)


async def _summary(connection: AsyncConnection, stored: Row[Any]) -> TableSummary:
    options = stored.options
    return TableSummary(
        **{name: getattr(stored, name) for name in ("status", "warnings", "created_at", "updated_at")},
        **{name: options.get(name, {}) for name in ("columns", "budget", "metadata")},
        table_id=stored.id,
        query=options.get("query", ""),
        counts=await count_rows(connection, stored.id),
        usage=await _usage(connection, stored),
    )


async def _usage(connection: AsyncConnection, stored: Row[Any]) -> Usage:
    """With what the started rows have spent so far."""
    query = select(runs.c.usage, table_rows.c.usage).select_from(_WITH_RUN)
    started = query.where(table_rows.c.table_id == stored.id, runs.c.id.is_not(None))
    usage = Usage(**stored.usage)
    for now, counted in await connection.execute(started) if stored.status == "running" else ():
        usage = usage.plus(Usage(**now), less=Usage(**counted or {}))
    return usage


def _status(own: str, runs_own: str | None) -> str:
    """A row whose run has ended is running until its cells are gathered."""
    if own == "started":
        return "queued" if runs_own == "queued" else "running"
    return "queued" if own == "waiting" else own


def _shown(row: Row[Any], columns: Iterable[str]) -> TableRow:
    reason = row.error["message"] if row.error else "The row was cancelled." if row.status == "cancelled" else NOT_YET
    return TableRow(
        input=row.given["input"],
        documents=row.given.get("documents", []),
        thread_id=row.thread_id,
        status=_status(row.status, row.run_status),
        error=row.error,
        cells=row.cells or dict.fromkeys(columns, FoundCell(reason=reason)),
    )
