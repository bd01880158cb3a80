"""Listing and sweeping on PostgreSQL, with few stored threads and with many."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from sqlalchemy import text
from structlog.testing import capture_logs

from app.domain.request import ResearchRequest
from app.runs.queue import tenants_due
from app.runs.sweeper import Sweeper
from app.runs.threads import ThreadFilter
from app.settings import Settings
from app.store.columns import digest
from app.wiring import Service, migrate, open_service
from evals.standin import StandIn
from evals.workload.stage import production

FEW = 1_000
TENANT = "archive"
REPEATS = 31
NOISE_SECONDS = 0.002
_EPOCH = datetime.now(UTC) - timedelta(days=30)

Operation = Callable[[], Awaitable[object]]

# Copies of one real thread's rows, a second apart. The oldest 30 are the failed ones and carry the rare label, which
# is the worst place for a walk from the newest. Events, sources and reports are left out: nothing here reads them.
_COPIES = (
    """INSERT INTO threads SELECT (jsonb_populate_record(threads, jsonb_build_object(
        'id', md5(n::text), 'run_id', md5(n::text), 'created_at', :epoch + n * interval '1 s',
        'status', CASE WHEN n <= 30 THEN 'failed' WHEN n % 50 = 0 THEN 'needs_input' ELSE 'completed' END
    ))).* FROM threads, generate_series(1, :count) n""",
    """INSERT INTO runs SELECT copy.* FROM runs, threads, jsonb_populate_record(
        runs, jsonb_build_object('id', threads.run_id, 'thread_id', threads.id, 'status', threads.status)
    ) copy WHERE threads.id <> runs.thread_id""",
    "INSERT INTO labels SELECT id, :common, created_at FROM threads",
    "INSERT INTO labels SELECT id, :rare, created_at FROM threads WHERE status = 'failed'",
    "ANALYZE",
)


def measure_archive(many: int) -> list[str]:
    """Gives the operations that became more than twice as slow."""
    with StandIn() as standin, production(standin.environment) as (deployment, postgres, _):
        timings = []
        for count in (FEW, many):
            with postgres.database() as url, capture_logs():
                deployment.environment["DATABASE_URL"] = url
                timings.append(asyncio.run(_time_all(deployment.settings(retention_days=365), count)))
    before, after = timings
    print(f"{'Median ms, with threads:':36}{FEW:9,}{many:9,}")
    for name in before:
        print(f"{name:36}{1000 * before[name]:9.1f}{1000 * after[name]:9.1f}")
    return [f"Slower with many threads: {name}" for name in before if after[name] > 2 * before[name] + NOISE_SECONDS]


async def _time_all(settings: Settings, count: int) -> dict[str, float]:
    await migrate(settings)
    async with open_service(settings, "api") as service:
        await _store(service, count)
        pages = await _filters(service, count)
        lists = {f"List {name}": partial(_list, service, wanted) for name, wanted in pages.items()}
        return {name: await _median(operation) for name, operation in (lists | _chores(service)).items()}


async def _store(service: Service, count: int) -> None:
    original = await service.threads.start(TENANT, ResearchRequest(query="How do advisory locks work?"))
    await service.threads.cancel(TENANT, original.thread_id)
    labels = {"common": digest(TENANT, "team", "all"), "rare": digest(TENANT, "batch", "first")}
    async with service.database.write() as connection:
        for statement in _COPIES:
            await connection.execute(text(statement), {"epoch": _EPOCH, "count": count - 1, **labels})


async def _filters(service: Service, count: int) -> dict[str, ThreadFilter]:
    early, middle = (_EPOCH + timedelta(seconds=seconds) for seconds in (100, count / 2))
    deep = (await service.threads.page(TENANT, ThreadFilter(created_before=early))).next_cursor
    return {
        "the newest": ThreadFilter(),
        "by a common status": ThreadFilter(statuses=["completed"]),
        "by a rare status": ThreadFilter(statuses=["failed"]),
        "by two statuses": ThreadFilter(statuses=["failed", "completed"]),
        "by time": ThreadFilter(created_after=early, created_before=middle),
        "by common metadata": ThreadFilter(metadata={"team": "all"}),
        "by rare metadata": ThreadFilter(metadata={"batch": "first"}),
        "by common and rare metadata": ThreadFilter(metadata={"team": "all", "batch": "first"}),
        "by metadata and a rare status": ThreadFilter(statuses=["failed"], metadata={"team": "all"}),
        "from a cursor near the end": ThreadFilter(cursor=deep),
    }


def _chores(service: Service) -> dict[str, Operation]:
    sweeper = Sweeper(service.backend, service.settings)
    return {
        "Sweep leases": sweeper.sweep_leases,
        "Sweep by age": sweeper.sweep_by_age,
        "Look for queued runs": partial(service.database.query, tenants_due, service.settings.tenant_runs),
    }


async def _list(service: Service, wanted: ThreadFilter) -> None:
    if len((await service.threads.page(TENANT, wanted)).threads) != wanted.limit:
        raise RuntimeError(f"{wanted} did not fill a page, so its time would mean nothing")


async def _median(operation: Operation) -> float:
    seconds = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        await operation()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)
