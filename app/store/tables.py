"""The tables of threads and runs. Deleting a thread's row deletes all that it stored."""

from typing import Any

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, MetaData, Table, Text, false, text

from app.store.columns import Json, Moment

metadata = MetaData()

# For listings, which leave out the threads of batches and must not have to walk past them.
_SINGLE: dict[str, Any] = dict.fromkeys(("sqlite_where", "postgresql_where"), text("batch_id IS NULL"))


def _thread_id(*, primary_key: bool = False) -> Column[str]:
    owner = ForeignKey("threads.id", ondelete="CASCADE")
    return Column("thread_id", Text, owner, primary_key=primary_key, nullable=False)


tenants = Table(
    "tenants",
    metadata,
    Column("name", Text, primary_key=True),
    Column("webhook_secret", Text, nullable=False),
)

# A thread has one live run at most, so this row is that run's lock, lease and place in the queue.
threads = Table(
    "threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("query", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Column("last_event_id", Integer, nullable=False),
    Column("run_id", Text, nullable=False),  # the latest run
    Column("status", Text, nullable=False),  # the latest run's, repeated here for the indexes
    Column("status_since", Double, nullable=False),
    Column("lease", Text),
    Column("renewed_at", Double),
    Column("kills", Integer, nullable=False),  # workers that died since the run last made progress
    Column("not_before", Double, nullable=False, server_default="0"),  # when a postponed run is due
    Column("key_id", Text),  # the API key that last queued a run here, and pays for it
    Column("batch_id", Text),  # the larger job that started it, and that lists, retries and deletes it
    Index("threads_by_batch", "batch_id"),
    Index("single_threads_by_age", "tenant", "created_at", "id", **_SINGLE),
    Index("single_threads_by_status", "tenant", "status", "created_at", "id", **_SINGLE),
    Index("threads_by_status", "tenant", "status", "created_at", "id"),
    Index("threads_to_sweep", "status", "status_since"),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    _thread_id(),
    Column("first_event_id", Integer, nullable=False),  # the message that started it
    Column("created_at", Moment, nullable=False),
    Column("request", Json, nullable=False),
    Column("kind", Text, nullable=False, server_default="report"),  # these three are a `Task`
    Column("input", Json),
    Column("is_aside", Boolean, nullable=False, server_default=false()),
    Column("metadata", Json, nullable=False),
    Column("status", Text, nullable=False),
    Column("phase", Text, nullable=False),
    Column("pending", Json),
    Column("reply", Json),
    Column("brief", Text),
    Column("plan", Json),
    Column("report", Json),
    Column("memory", Json),  # what its job leaves to its next run
    Column("stop_reason", Text),
    Column("warnings", Json, nullable=False),
    Column("error", Json),
    Column("usage", Json, nullable=False),
    Column("usage_if_lost", Json),  # `usage` and the reservations of the calls in flight
    Column("seconds", Double, nullable=False),  # running time under earlier leases
    Column("retries", Integer, nullable=False),
    Column("waiting", Json),
    Column("outages", Json),  # every service that it has waited for, and that has not answered since
    Column("replies", Json),  # what it had paid for when it last gave up a worker
    Index("runs_by_thread", "thread_id", "first_event_id"),
)

events = Table(
    "events",
    metadata,
    _thread_id(primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("run_id", Text, nullable=False),
    Column("key", Text),  # on the first event of a step that may be replayed
    Column("name", Text, nullable=False),
    Column("data", Json, nullable=False),
    Column("created_at", Moment, nullable=False),
    Index("events_by_key", "run_id", "key", unique=True),
)

sources = Table(
    "sources",
    metadata,
    _thread_id(primary_key=True),
    Column("id", Text, primary_key=True),
    Column("snapshot", Json, nullable=False),
)

calls = Table(
    "calls",
    metadata,
    _thread_id(primary_key=True),
    Column("id", Text, primary_key=True),
    Column("run_id", Text, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("data", Json, nullable=False),
    Index("calls_by_age", "started_at"),
)

# One row for each entry of a thread's metadata, so that filtering by it needs no scan.
labels = Table(
    "labels",
    metadata,
    _thread_id(primary_key=True),
    Column("digest", Text, primary_key=True),  # of tenant, key and value
    Column("created_at", Moment, nullable=False),  # the thread's
    Index("labels_by_age", "digest", "created_at", "thread_id"),
)

# What each Idempotency-Key was first used for.
receipts = Table(
    "receipts",
    metadata,
    Column("key", Text, primary_key=True),  # a digest of tenant and key
    Column("fingerprint", Text, nullable=False),
    _thread_id(),
    Column("run_id", Text, nullable=False),
    Index("receipts_by_thread", "thread_id"),
)

# Changed only under its thread's lock.
schedules = Table(
    "schedules",
    metadata,
    _thread_id(primary_key=True),
    Column("shown", Json, nullable=False),
    Column("due_at", Double),  # null once it has stopped
    Column("key_id", Text),  # the API key that set it, and pays for its turns
    Column("run_id", Text),  # a turn whose end has not been counted yet
    Index("schedules_by_time", "due_at"),
    Index("schedules_by_run", "run_id"),
)

outbox = Table(
    "outbox",
    metadata,
    _thread_id(primary_key=True),
    Column("event_id", Integer, primary_key=True, autoincrement=False),
    Column("tenant", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("host", Text, nullable=False, server_default=""),  # with its port
    Column("payload", Json, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", Double, nullable=False),
    Index("outbox_by_time", "due_at"),
)
