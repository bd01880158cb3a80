"""Prometheus metrics. Counters belong to the process that executes runs; gauges are read from the database."""

from typing import get_args

from prometheus_client import Counter, Gauge, Histogram
from sqlalchemy import case, func, select

from app.domain.errors import Unavailable
from app.domain.thread import Status
from app.domain.usage import Role, Spent
from app.runs.queue import IS_DUE
from app.store.columns import Clock
from app.store.database import Database
from app.store.tables import threads

DATABASE_UP = Gauge("deepresearch_database_up", "1 if the database answered this scrape")
QUEUE_DEPTH = Gauge("deepresearch_queue_depth", "Runs that wait for a worker")
QUEUE_AGE = Gauge("deepresearch_queue_age_seconds", "How long the oldest queued run has waited")
POSTPONED = Gauge("deepresearch_postponed_runs", "Queued runs that wait for a service, and not for a worker")
RUNS = Gauge("deepresearch_runs", "Stored threads, by the status of their latest run", ["status"])

ACTIVE_RUNS = Gauge("deepresearch_worker_runs", "Runs that this process is executing")
LEASES_ENDED = Counter("deepresearch_leases_ended", "Runs that left this process, by how", ["outcome"])
LEASE_SECONDS = Histogram(
    "deepresearch_lease_seconds",
    "How long a run stayed in this process",
    buckets=(1, 5, 15, 30, 60, 120, 300, 900, 3600),
)
TAKEOVERS = Counter("deepresearch_takeovers", "Runs that this process took from a silent worker")
MODEL_CALLS = Counter("deepresearch_model_calls", "Model calls, paid for or refused", ["role", "outcome"])
TOKENS = Counter("deepresearch_tokens", "Model tokens", ["role", "direction"])
COST = Counter("deepresearch_cost_usd", "Dollars spent on models with a known price", ["role"])
SEARCHES = Counter("deepresearch_searches", "Calls to providers")
WARNINGS = Counter("deepresearch_warnings", "Warnings given to runs", ["code"])
WEBHOOKS = Counter("deepresearch_webhooks", "Attempts to deliver a webhook", ["outcome"])

_DUE_SINCE = case((threads.c.not_before > 0, threads.c.not_before), else_=threads.c.status_since)
_BY_STATUS = select(
    threads.c.status,
    func.count().label("runs"),
    func.count().filter(IS_DUE).label("due"),
    (Clock() - func.min(_DUE_SINCE).filter(IS_DUE)).label("age"),
).group_by(threads.c.status)


def count_model_call(role: Role, spent: Spent | None) -> None:
    MODEL_CALLS.labels(role, "paid" if spent else "refused").inc()
    if spent:
        TOKENS.labels(role, "input").inc(spent.input_tokens)
        TOKENS.labels(role, "output").inc(spent.output_tokens)
        if spent.cost_usd is not None:
            COST.labels(role).inc(spent.cost_usd)


async def refresh_gauges(database: Database) -> None:
    """During an outage they keep their last values, so that the counters can still be served."""
    try:
        async with database.read() as connection:
            found = {row.status: row for row in await connection.execute(_BY_STATUS)}
    except Unavailable:
        DATABASE_UP.set(0)
        return
    DATABASE_UP.set(1)
    for status in get_args(Status):
        RUNS.labels(status).set(found[status].runs if status in found else 0)
    queued = found.get("queued")
    QUEUE_DEPTH.set(queued.due if queued else 0)
    POSTPONED.set(queued.runs - queued.due if queued else 0)
    QUEUE_AGE.set(queued.age if queued and queued.due else 0)
