"""All that a tenant can do with its tables, and the work that keeps them moving. Every front end goes through here."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial

import structlog
from sqlalchemy import func, select

from app.domain.errors import InvalidInput, NotFound, RateLimited, Unavailable, UnusableSchema, WrongState
from app.domain.notice import Notice
from app.domain.request import MAX_QUERY_CHARS, Budget, ResearchRequest
from app.domain.table import GivenRow, ResearchTable, TablePage, TableRequest, TableStatus
from app.domain.thread import FINAL_STATUSES, Thread
from app.runs import caps
from app.runs.admission import Admission, token_price
from app.runs.backend import Backend, Changes
from app.runs.idempotency import Receipt
from app.runs.locked import LockedThread, locking
from app.runs.periodic import repeating
from app.runs.queue import batch_share
from app.store import table_rows as stored
from app.store.columns import Clock
from app.store.table_rows import research_tables, table_rows
from app.store.tables import runs, threads
from app.store.views import no_such
from app.tables.locked import LockedTable
from app.tenants.keys import current_caller

log = structlog.get_logger()

MAX_RUNNING_TABLES = 100
POLL_SECONDS = 2  # for rows that ended in a process which then died, or which runs none
WAIT_POLL_SECONDS = 0.25
EXPIRY_SECONDS = 10
_PATTERNS_AT_ONCE = 100
_THREADS_AT_ONCE = 100

_WITH_ENDED_ROWS = (
    select(table_rows.c.table_id)
    .join(runs, runs.c.id == table_rows.c.run_id)
    .where(table_rows.c.status == "started", runs.c.status.in_(FINAL_STATUSES))
    .distinct()
)


class Tables:
    def __init__(self, backend: Backend, admission: Admission) -> None:
        self._backend = backend
        self._database = backend.database
        self._admission = admission

    async def start(
        self, tenant: str, request: TableRequest, idempotency_key: str | None = None, warnings: Sequence[Notice] = ()
    ) -> ResearchTable:
        """`warnings` are of the file that the rows came from. A key is remembered with the first row's thread."""
        receipt = Receipt(self._database, tenant, idempotency_key, None, request)
        first = await receipt.once(partial(self._begin, tenant, request, receipt, warnings))
        async with self._database.read() as connection:
            table_id = await connection.scalar(select(threads.c.batch_id).where(threads.c.id == first.thread_id))
        return await self.get(tenant, str(table_id))

    async def get(
        self, tenant: str, table_id: str, wait: float = 0, offset: int = 0, limit: int | None = None
    ) -> ResearchTable:
        """`wait` holds the answer that many seconds at most, until the table has ended."""
        deadline = time.monotonic() + wait
        while (left := deadline - time.monotonic()) > 0 and await self._may_be_running(tenant, table_id):
            await asyncio.sleep(min(left, WAIT_POLL_SECONDS))
        return await self._database.query(stored.table, tenant, table_id, offset, limit)

    async def page(self, tenant: str, statuses: Sequence[TableStatus], limit: int, cursor: str | None) -> TablePage:
        return await self._database.query(stored.page, tenant, statuses, limit, cursor)

    async def cancel(self, tenant: str, table_id: str) -> ResearchTable:
        """Rows that have ended stay as they are."""
        await self._cancel(tenant, table_id)
        return await self.get(tenant, table_id)

    async def retry(self, tenant: str, table_id: str, budget: Budget | None = None) -> ResearchTable:
        """`budget` replaces the table's. What the table has spent counts against it."""
        if budget is not None:
            self._admission.check_budget(budget)
        async with self._changing(tenant, table_id) as (changes, table):
            if (status := table.row.status) in ("running", "completed"):
                raise WrongState(f"Only a failed, cancelled or incomplete table can be retried, and this is {status}.")
            await _check_backlog(changes, tenant)
            table.key_id = _callers_key() or table.key_id
            await table.reopen(budget)
            if not (started := await self._advance(table)):
                message = "What is left of the table's budget cannot pay for a row. Give a larger `budget`."
                raise InvalidInput(message, code="budget_too_small")
            await caps.charge_caller(started[0], self._admission.prices)
        return await self.get(tenant, table_id)

    async def delete(self, tenant: str, table_id: str) -> None:
        """With its rows' threads, a few at a time, so that no transaction is long. If cut off, it can be repeated."""
        await self._cancel(tenant, table_id, quietly=True)
        while await self._erase_some(tenant, table_id):
            pass

    @asynccontextmanager
    async def tending(self) -> AsyncIterator[None]:
        """Every worker does this."""
        async with (
            repeating(self.advance_all, POLL_SECONDS, self._backend.batch_moved),
            repeating(self.expire, EXPIRY_SECONDS),
        ):
            yield

    async def advance_all(self) -> None:
        async with self._database.read() as connection:
            due = list(await connection.scalars(_WITH_ENDED_ROWS))
        for table_id in due:
            running = (research_tables.c.id == table_id) & (research_tables.c.status == "running")
            try:
                async with self._backend.changing_many() as changes:
                    await self._advance(await LockedTable.find(changes, running, no_such("table", table_id)))
            except NotFound:
                continue
            except Unavailable:
                raise
            except Exception:  # a bug must stop its table, and no other
                log.exception("table not advanced", table_id=table_id)

    async def expire(self) -> None:
        if not (days := self._admission.settings.retention_days):
            return
        old = research_tables.c.status.in_(FINAL_STATUSES) & (research_tables.c.status_since < Clock() - days * 86_400)
        async with self._database.read() as connection:
            expired = (await connection.execute(select(*research_tables.c["tenant", "id"]).where(old))).all()
        for tenant, table_id in expired:
            with suppress(NotFound):
                await self.delete(tenant, table_id)

    async def _begin(self, tenant: str, request: TableRequest, receipt: Receipt, warnings: Sequence[Notice]) -> Thread:
        row_budget = await self._admit(tenant, request)
        async with self._backend.changing_many() as changes:
            await _check_backlog(changes, tenant)
            table = await LockedTable.create(changes, tenant, _callers_key(), request, row_budget, warnings)
            first, *_ = await self._advance(table)
            await caps.charge_caller(first, self._admission.prices)
            await receipt.keep(first)
            thread = await first.view()
        log.info("table started", tenant=tenant, table_id=table.id, rows=len(request.rows))
        return thread

    async def _admit(self, tenant: str, request: TableRequest) -> Budget:
        """Refuses what could only fail later. Gives the server's ceilings for one run."""
        if not self._admission.prices:
            raise InvalidInput("A table needs a model, and none is configured. Set RESEARCH_MODEL.")
        self._admission.check_budget(request.budget)
        await asyncio.to_thread(_check_questions, request)
        shared = request.request_for(GivenRow(input=request.rows[0].input), Budget())
        try:
            admitted = await self._admission.admit(
                tenant, shared.model_copy(update={"webhook_url": request.webhook_url})
            )
        except UnusableSchema as error:
            raise InvalidInput(f"`columns` {error.fault.replace('$.properties', '$')}") from None
        await self._check_documents(tenant, shared, request.rows)
        return admitted.budget

    async def _check_documents(self, tenant: str, shared: ResearchRequest, rows: list[GivenRow]) -> None:
        """Many patterns at a time and, only where that fails, one by one to name the row."""
        first_rows = {
            pattern: number for number, row in reversed(list(enumerate(rows, 1))) for pattern in row.documents
        }
        patterns = sorted(first_rows, key=first_rows.__getitem__)

        async def fault_of(documents: list[str]) -> str | None:
            try:
                await self._admission.check_providers(tenant, shared.model_copy(update={"documents": documents}))
            except InvalidInput as error:
                return error.message
            return None

        for start in range(0, len(patterns), _PATTERNS_AT_ONCE):
            some = patterns[start : start + _PATTERNS_AT_ONCE]
            for pattern in some if await fault_of(some) else ():
                if fault := await fault_of([pattern]):
                    raise InvalidInput(f"Row {first_rows[pattern]:,}: {fault}")

    async def _advance(self, table: LockedTable) -> list[LockedThread]:
        most_started = batch_share(self._admission.settings.tenant_runs)
        return await table.advance(most_started, token_price(self._admission.prices))

    async def _cancel(self, tenant: str, table_id: str, *, quietly: bool = False) -> None:
        async with self._changing(tenant, table_id) as (_, table):
            if quietly:
                table.options.webhook_url = None
            if table.row.status == "running":
                await table.cancel()

    async def _erase_some(self, tenant: str, table_id: str) -> bool:
        """Whether there may be more. The table itself goes last."""
        async with self._changing(tenant, table_id) as (changes, _):
            some = locking(threads.c.batch_id == table_id).order_by(threads.c.created_at.desc()).limit(_THREADS_AT_ONCE)
            found = await changes.lock_all(some)
            for thread in found:
                await thread.erase()
            if not found:
                await changes.connection.execute(research_tables.delete().where(research_tables.c.id == table_id))
        return bool(found)

    async def _may_be_running(self, tenant: str, table_id: str) -> bool:
        try:
            return await self._database.query(stored.is_running, tenant, table_id)
        except Unavailable:
            return True

    @asynccontextmanager
    async def _changing(self, tenant: str, table_id: str) -> AsyncIterator[tuple[Changes, LockedTable]]:
        async with self._backend.changing_many() as changes:
            yield changes, await LockedTable.find(changes, stored.owned(tenant, table_id), no_such("table", table_id))


def _callers_key() -> str | None:
    caller = current_caller.get()
    return caller.key_id if caller else None


def _check_questions(request: TableRequest) -> None:
    for number, row in enumerate(request.rows, 1):
        if len(request.question_for(row)) > MAX_QUERY_CHARS:
            raise InvalidInput(
                f"Row {number:,}: with its `input` filled in, `query` is over {MAX_QUERY_CHARS:,} characters."
            )


async def _check_backlog(changes: Changes, tenant: str) -> None:
    running = select(func.count()).where(research_tables.c.tenant == tenant, research_tables.c.status == "running")
    if (await changes.connection.scalar(running) or 0) >= MAX_RUNNING_TABLES:
        message = f"{MAX_RUNNING_TABLES} of your tables are already running. Try again when some have ended."
        raise RateLimited(message, retry_after=30, code="backlog_full")
