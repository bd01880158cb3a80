"""What a tenant can read of one thread. Another tenant's is not found."""

from typing import Any

from sqlalchemy import ColumnElement, Row, Select, bindparam, select
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.errors import NotFound, WrongState
from app.domain.report import Report
from app.domain.request import ResearchRequest
from app.domain.sources import Source
from app.domain.thread import Message, Thread
from app.store.tables import events, runs, schedules, sources, threads

SUMMARY = select(
    *runs.c["thread_id", "kind", "metadata", "status", "phase", "pending", "waiting"],
    *runs.c["stop_reason", "warnings", "error", "usage"],
    runs.c.id.label("run_id"),
    *threads.c["query", "created_at", "updated_at", "last_event_id"],
    select(schedules.c.shown).where(schedules.c.thread_id == threads.c.id).scalar_subquery().label("schedule"),
)
_WHOLE = SUMMARY.add_columns(*runs.c["request", "brief", "plan", "report"]).where(
    threads.c.tenant == bindparam("tenant")
)
MAIN_FIRST = (runs.c.is_aside, runs.c.first_event_id.desc())
_LATEST = _WHOLE.where(threads.c.id == bindparam("id"), runs.c.id == threads.c.run_id)
_AS_OF_RUN = _WHOLE.where(runs.c.id == bindparam("id"), threads.c.id == runs.c.thread_id)


def no_such(kind: str, name: str) -> NotFound:
    return NotFound(f"There is no {kind} {name[:80]!r}.")


def owned(tenant: str, thread_id: str) -> ColumnElement[bool]:
    return (threads.c.id == thread_id) & (threads.c.tenant == tenant)


async def thread(connection: AsyncConnection, tenant: str, thread_id: str) -> Thread:
    row = await _one(connection, _LATEST, no_such("thread", thread_id), tenant=tenant, id=thread_id)
    return Thread(**row._mapping)


async def thread_as_of(connection: AsyncConnection, tenant: str, run_id: str) -> Thread:
    row = await _one(connection, _AS_OF_RUN, no_such("run", run_id), tenant=tenant, id=run_id)
    return Thread(**row._mapping)


async def request(connection: AsyncConnection, tenant: str, run_id: str) -> ResearchRequest:
    query = select(runs.c.request).join(threads).where(runs.c.id == run_id, threads.c.tenant == tenant)
    row = await _one(connection, query, no_such("run", run_id))
    return ResearchRequest.model_validate(row.request)


async def main_run(connection: AsyncConnection, tenant: str, thread_id: str) -> str:
    """The latest run, unless that is an aside and the thread has a report for it to leave in place."""
    counts = (runs.c.id == threads.c.run_id) | runs.c.report.is_not(None)
    query = select(runs.c.id).join(threads).where(owned(tenant, thread_id), counts)
    query = query.order_by(runs.c.is_aside & runs.c.report.is_(None), *MAIN_FIRST).limit(1)
    return str((await _one(connection, query, no_such("thread", thread_id))).id)


async def report(connection: AsyncConnection, tenant: str, thread_id: str, run_id: str | None) -> Report:
    run_id = run_id or await main_run(connection, tenant, thread_id)
    query = select(*runs.c["status", "report"]).join(threads).where(owned(tenant, thread_id), runs.c.id == run_id)
    row = await _one(connection, query, no_such("run", run_id))
    if row.report is None:
        raise WrongState(f"This run has no report: its status is {row.status}.", code="no_report")
    return Report.model_validate(row.report)


async def source(connection: AsyncConnection, tenant: str, thread_id: str, source_id: str) -> Source:
    query = select(sources.c.snapshot).join(threads).where(owned(tenant, thread_id), sources.c.id == source_id)
    row = await _one(connection, query, NotFound(f"There is no source {source_id[:80]!r} in that thread."))
    return Source.model_validate(row.snapshot)


async def messages(connection: AsyncConnection, tenant: str, thread_id: str, until: int | None = None) -> list[Message]:
    """The conversation is the log's `message` events, up to the event `until`."""
    query = select(events).join(threads).where(owned(tenant, thread_id), events.c.name == "message")
    if until is not None:
        query = query.where(events.c.id <= until)
    rows = (await connection.execute(query.order_by(events.c.id))).all()
    if not rows:  # every thread starts with one
        raise no_such("thread", thread_id)
    return [Message(id=f"m{row.id}", created_at=row.created_at, **row.data) for row in rows]


async def _one(connection: AsyncConnection, query: Select[Any], missing: NotFound, **values: str) -> Row[Any]:
    row = (await connection.execute(query, values)).first()
    if row is None:
        raise missing
    return row
