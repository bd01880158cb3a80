"""Pages of a tenant's threads, newest first. Unless it is searched, a page costs the same however many there are."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Select, delete, exists, insert, select, tuple_, union_all
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.errors import InvalidInput
from app.domain.strings import storable
from app.domain.thread import Status, ThreadSummary
from app.store.columns import digest
from app.store.tables import labels, runs, threads
from app.store.views import SUMMARY


@dataclass(frozen=True)
class ThreadFilter:
    statuses: Sequence[Status] = ()
    created_after: datetime | None = None
    created_before: datetime | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    limit: int = 20
    cursor: str | None = None
    words: Sequence[str] = ()


class ThreadPage(BaseModel):
    threads: list[ThreadSummary]
    next_cursor: str | None


async def page(connection: AsyncConnection, tenant: str, wanted: ThreadFilter) -> ThreadPage:
    # One walk for each status: a single walk for several would have to sort all that match.
    walks = [_walk(tenant, wanted, status).subquery().select() for status in {*wanted.statuses} or [None]]
    query = SUMMARY.where(threads.c.id.in_(union_all(*walks)), runs.c.id == threads.c.run_id)
    rows = await connection.execute(query.order_by(threads.c.created_at.desc(), threads.c.id.desc()))
    found = [ThreadSummary(**row._mapping) for row in rows.fetchmany(wanted.limit + 1)]
    shown = found[: wanted.limit]
    last = shown[-1] if len(found) > len(shown) else None
    return ThreadPage(threads=shown, next_cursor=last and cursor_at(last.created_at, last.thread_id))


async def set_labels(
    connection: AsyncConnection, tenant: str, thread_id: str, created_at: datetime, metadata: Mapping[str, Any]
) -> None:
    await connection.execute(delete(labels).where(labels.c.thread_id == thread_id))
    rows = [{"thread_id": thread_id, "digest": one, "created_at": created_at} for one in _digests(tenant, metadata)]
    if rows:
        await connection.execute(insert(labels), rows)


def _walk(tenant: str, wanted: ThreadFilter, status: Status | None) -> Select[Any]:
    """The ids of the newest threads that match, read in the order of an index."""
    created_at, thread_id = threads.c["created_at", "id"]
    query = select(threads.c.id).where(threads.c.tenant == tenant, threads.c.batch_id.is_(None))
    if wanted.metadata:
        first, *others = _digests(tenant, wanted.metadata)
        created_at, thread_id = labels.c["created_at", "thread_id"]
        query = query.join(labels).where(labels.c.digest == first, *map(_has_label, others))
    if status:
        query = query.where(threads.c.status == status)
    if wanted.words:
        query = query.where(*map(_was_asked, wanted.words))
    if wanted.created_after:
        query = query.where(created_at > wanted.created_after)
    if wanted.created_before:
        query = query.where(created_at < wanted.created_before)
    if wanted.cursor:
        query = query.where(tuple_(created_at, thread_id) < position_of(wanted.cursor))
    return query.order_by(created_at.desc(), thread_id.desc()).limit(wanted.limit + 1)


def _was_asked(word: str) -> Any:
    """A pattern, since SQLite's LIKE ignores the case of ASCII letters only."""
    run = runs.alias()
    question = run.c.request["query"].as_string()
    return exists().where(run.c.thread_id == threads.c.id, question.regexp_match(f"(?i){re.escape(word)}"))


def _has_label(label: str) -> Any:
    other = labels.alias()
    return exists().where(other.c.thread_id == threads.c.id, other.c.digest == label)


def _digests(tenant: str, metadata: Mapping[str, Any]) -> list[str]:
    """A query string has only text, so the number 7 and the text "7" are one label."""
    return [
        digest(tenant, key, value if isinstance(value, str) else json.dumps(value)) for key, value in metadata.items()
    ]


def cursor_at(created_at: datetime, last_id: str) -> str:
    return base64.urlsafe_b64encode(f"{created_at.isoformat()} {last_id}".encode()).decode().rstrip("=")


def position_of(cursor: str) -> tuple[datetime, str]:
    try:
        created_at, thread_id = base64.urlsafe_b64decode(cursor + "==").decode().split(" ")
        return datetime.fromisoformat(created_at).astimezone(), storable(thread_id)
    except (ValueError, OverflowError):
        raise InvalidInput("`cursor` is not a `next_cursor` that this service gave.") from None
