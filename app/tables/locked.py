"""A table whose row is locked. Its rows start and end in the same transaction as their threads, so none is lost or
started twice."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self
from uuid import uuid4

from pydantic_core import to_jsonable_python
from sqlalchemy import ColumnElement, Row, func, insert, select, update

from app.domain.errors import CapReached, NotFound
from app.domain.notice import Failure, Notice
from app.domain.report import Report
from app.domain.request import Budget
from app.domain.table import GivenRow, RowCounts, TableOptions, TableRequest, TableStatus, TableWebhookBody
from app.domain.thread import FINAL_STATUSES, Task
from app.domain.usage import Usage
from app.runs.backend import Changes
from app.runs.lifecycle import begin_run, move, retry_run
from app.runs.locked import LockedThread, locking
from app.runs.webhooks import post
from app.store.columns import Clock
from app.store.table_rows import count_rows, research_tables, table_rows
from app.store.tables import runs, threads
from app.tables.allowance import Amounts, SharedBudget
from app.tables.cells import cells_of

_CURE = "Retry the table with a larger `budget`."
_NO_BUDGET = Failure(code="budget", message=f"The table's budget ran out before this row. {_CURE}", retryable=False)
_NO_TIME = Failure(code="deadline", message=f"The table's time ran out before this row. {_CURE}", retryable=False)
_SHORTFALLS = ("budget", "deadline", "researcher_failed", "writer_failed", "check_failed")


class LockedTable:
    def __init__(self, changes: Changes, row: Row[Any]) -> None:
        self.row = row  # as it was when it was locked
        self.id: str = row.id
        self.options = TableOptions.model_validate(row.options)
        self.key_id: str | None = row.key_id
        self._changes = changes
        self._connection = changes.connection
        self._usage = Usage(**row.usage)
        self._retries: int = row.retries
        self._seconds: float = row.seconds + (row.now - row.status_since if row.status == "running" else 0)

    @classmethod
    async def find(cls, changes: Changes, which: ColumnElement[bool], missing: Exception) -> Self:
        query = select(research_tables, Clock().label("now")).where(which).with_for_update()
        if (row := (await changes.connection.execute(query)).first()) is None:
            raise missing
        return cls(changes, row)

    @classmethod
    async def create(
        cls,
        changes: Changes,
        tenant: str,
        key_id: str | None,
        request: TableRequest,
        row_budget: Budget,
        warnings: Sequence[Notice],
    ) -> Self:
        table_id, now = uuid4().hex, datetime.now(UTC)
        options = request.model_dump(mode="json", exclude={"rows"}, exclude_defaults=True)
        given = to_jsonable_python({"options": options, "row_budget": row_budget, "warnings": list(warnings)})
        about = {"id": table_id, "tenant": tenant, "key_id": key_id, "created_at": now, "updated_at": now}
        blank = {"status": "running", "status_since": Clock(), "seconds": 0, "retries": 0, "usage": {}}
        added = insert(research_tables).values(given | about | blank)
        added = added.returning(research_tables, research_tables.c.status_since.label("now"))
        table = cls(changes, (await changes.connection.execute(added)).one())
        waiting = {"table_id": table_id, "status": "waiting"}
        rows = [waiting | {"position": position, "given": dict(row)} for position, row in enumerate(request.rows)]
        await changes.connection.execute(insert(table_rows), rows)
        return table

    async def advance(self, most_started: int, token_price: float) -> list[LockedThread]:
        """Gather the rows that have ended, start those whose turn it is, and end the table after the last."""
        await self._gather()
        shared = SharedBudget.of(self.options.budget, self._usage, self._seconds, self.options.depth, token_price)
        for row in await self._rows("started"):
            shared.hold(row.allowance)
        waiting = await self._connection.scalar(select(func.count()).where(self._are("waiting"))) or 0
        started: list[LockedThread] = []
        for row in await self._rows("waiting", max(most_started - len(shared.held), 0)):
            if (allowance := shared.grant(waiting - len(started))) is None:
                break
            started.append(await self._start(row, allowance, shared))
        if not shared.held:
            await self._set_rows(self._are("waiting"), **_failed(_NO_TIME if shared.is_out_of_time else _NO_BUDGET))
            await self._end()
        return started

    async def cancel(self) -> None:
        for row in await self._rows("started"):
            thread = await self._thread_of(row)
            if thread and thread.row.status not in FINAL_STATUSES:
                await move(thread, "cancelled")
                await thread.save()
        await self._gather()
        await self._set_rows(self._are("waiting"), status="cancelled")
        await self._end(cancelled=True)

    async def reopen(self, budget: Budget | None) -> None:
        """Every row that is not complete waits for its turn again, and keeps its cells until it has others."""
        self.options.budget = budget or self.options.budget
        self._retries += 1
        await self._set_rows(self._are("failed", "incomplete", "cancelled"), status="waiting", error=None)
        await self._set(
            status="running",
            status_since=self.row.now,
            seconds=self._seconds,
            retries=self._retries,
            key_id=self.key_id,
            options=self.options.model_dump(mode="json", exclude_defaults=True),
        )

    async def _gather(self) -> None:
        query = select(*runs.c["status", "report", "warnings", "error", "usage"], table_rows.c.position)
        query = query.add_columns(table_rows.c.usage.label("counted")).join(runs, runs.c.id == table_rows.c.run_id)
        ended = await self._connection.execute(query.where(self._are("started"), runs.c.status.in_(FINAL_STATUSES)))
        for run in ended.all():
            self._usage = self._usage.plus(Usage(**run.usage), less=Usage(**run.counted or {}))
            error = run.error or (_shortfall(run.warnings) if run.status == "incomplete" else None)
            report = run.report and Report.model_validate(run.report)
            cells = report and cells_of(report, self.options.columns, error["message"] if error else None)
            await self._set_rows(self._at(run.position), status=run.status, usage=run.usage, cells=cells, error=error)
            if error and error["code"] == CapReached.code:  # every other row would meet it too
                await self._set_rows(self._are("waiting"), **_failed(error))
        await self._set(usage=self._usage.model_dump())

    async def _start(self, row: Row[Any], allowance: Amounts, shared: SharedBudget) -> LockedThread:
        """A row that has run before goes on from its checkpoint."""
        earlier = await self._thread_of(row)
        counted = row.usage if earlier else None
        budget = shared.budget_for(allowance, Usage(**counted or {}), Budget(**self.row.row_budget))
        request = self.options.request_for(GivenRow.model_construct(**row.given), budget)
        request.metadata = {"table_id": self.id, "row": row.position + 1}
        thread = earlier or await self._changes.lock(partial(LockedThread.create, self.row.tenant, request.query))
        thread.key_id = self.key_id
        thread.set(key_id=self.key_id, batch_id=self.id)
        await (retry_run(thread, request) if earlier else begin_run(thread, request, Task.of(request)))
        ids = {"thread_id": thread.id, "run_id": thread.run_id}
        await self._set_rows(self._at(row.position), status="started", allowance=allowance, usage=counted, **ids)
        return thread

    async def _thread_of(self, row: Row[Any]) -> LockedThread | None:
        """None too if a follow-up has taken the thread on to another run."""
        if row.thread_id is None:
            return None
        query = locking(threads.c.id == row.thread_id, threads.c.run_id == row.run_id)
        try:
            return await self._changes.lock(partial(LockedThread.find, query, NotFound("")))
        except NotFound:
            return None

    async def _end(self, *, cancelled: bool = False) -> None:
        counts = await count_rows(self._connection, self.id)
        status = "cancelled" if cancelled and counts.cancelled else _outcome(counts)
        await self._set(status=status, status_since=self.row.now, seconds=self._seconds)
        if url := self.options.webhook_url:
            news = {"type": f"table.{status}", "timestamp": self.row.now, "status": status, "counts": counts}
            body = TableWebhookBody.model_validate(news | {"table_id": self.id, "metadata": self.options.metadata})
            # A delivery belongs to a thread and an event. The first row has a thread, and no event's id is below 1.
            first = await self._connection.scalar(select(table_rows.c.thread_id).where(self._at(0)))
            await post(self._connection, self.row.tenant, url, (str(first), -self._retries), body)
            self._changes.has_webhook = True

    async def _rows(self, status: str, limit: int | None = None) -> Sequence[Row[Any]]:
        query = select(table_rows).where(self._are(status)).order_by(table_rows.c.position).limit(limit)
        return (await self._connection.execute(query)).all()

    def _are(self, *statuses: str) -> ColumnElement[bool]:
        return (table_rows.c.table_id == self.id) & table_rows.c.status.in_(statuses)

    def _at(self, position: int) -> ColumnElement[bool]:
        return (table_rows.c.table_id == self.id) & (table_rows.c.position == position)

    async def _set_rows(self, which: ColumnElement[bool], **values: Any) -> None:
        await self._connection.execute(update(table_rows).where(which), to_jsonable_python(values))

    async def _set(self, **values: Any) -> None:
        this = update(research_tables).where(research_tables.c.id == self.id)
        await self._connection.execute(this, values | {"updated_at": datetime.now(UTC)})


def _failed(error: Failure | dict[str, Any]) -> dict[str, Any]:
    return {"status": "failed", "error": error}


def _shortfall(warnings: list[dict[str, Any]]) -> dict[str, Any] | None:
    return next((each | {"retryable": True} for each in warnings if each["code"] in _SHORTFALLS), None)


def _outcome(counts: RowCounts) -> TableStatus:
    if counts.completed == counts.total:
        return "completed"
    return "incomplete" if counts.completed or counts.incomplete else "failed"
