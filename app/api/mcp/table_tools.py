"""The tools for tables. A docstring here is what the calling model reads."""

from typing import Annotated, Any

from fastapi import Request
from mcp.server.mcpserver import Context
from pydantic import BaseModel, Field

from app.api.mcp.tools import calling, request_of, with_fields_of
from app.api.parameters import possible_id
from app.api.waiting import MAX_WAIT_SECONDS, until_shutdown
from app.domain.request import Budget
from app.domain.table import MAX_ROWS, ResearchTable, RowCounts, TableRequest, TableRow, TableStatus, TableSummary
from app.tables.service import Tables

_NEXT: dict[TableStatus, str] = {
    "running": "Call get_table, with `wait_seconds`.",
    "completed": "Every row is complete.",
    "incomplete": "Some rows have an `error`. retry_table runs those again.",
    "failed": "Each row's `error` says why. retry_table runs them again.",
    "cancelled": "retry_table runs the rows that are left.",
}


class TableProgress(BaseModel):
    table_id: str
    status: TableStatus
    counts: RowCounts
    next_step: str


class SomeRows(TableProgress):
    rows: list[TableRow]
    next_offset: int | None = Field(description="Where further rows start, if there are any.")


@with_fields_of(TableRequest, without=("mode", "clarify", "approve", "words", "output_schema"))
async def start_table(context: Context[Any, Request], **fields: Any) -> TableProgress:
    """Find the same facts about each of many subjects. Every cell gets a checked quote, or the reason that it is empty.

    Returns at once, with the table's id. Give a row `documents` when only those files are about its subject.
    """
    with calling(context) as (_, tenant):
        return _progress(await _tables(context).start(tenant, TableRequest.model_validate(fields)))


async def get_table(
    context: Context[Any, Request],
    table_id: str,
    wait_seconds: Annotated[
        float, Field(ge=0, le=MAX_WAIT_SECONDS, description="The longest to wait for its end.")
    ] = 0,
    offset: Annotated[int, Field(ge=0, le=MAX_ROWS, description="Rows to skip.")] = 0,
    limit: Annotated[int, Field(ge=0, le=200, description="The most rows to give.")] = 20,
) -> SomeRows:
    """The table's progress, and some of its rows, in the order given, with their values and quotes."""
    with calling(context) as (_, tenant):
        tables = _tables(context)
        await until_shutdown(request_of(context), tables.get(tenant, possible_id(table_id), wait_seconds, limit=0))
        table: ResearchTable = await tables.get(tenant, table_id, offset=offset, limit=limit)
    following = offset + limit if offset + limit < table.counts.total else None
    return SomeRows(**dict(_progress(table)), rows=table.rows, next_offset=following)


async def cancel_table(context: Context[Any, Request], table_id: str) -> TableProgress:
    """Stop the table. Rows that have ended stay."""
    with calling(context) as (_, tenant):
        return _progress(await _tables(context).cancel(tenant, possible_id(table_id)))


async def retry_table(context: Context[Any, Request], table_id: str, budget: Budget | None = None) -> TableProgress:
    """Run again the rows that are not complete. `budget` replaces the table's, and what was spent counts against it."""
    with calling(context) as (_, tenant):
        return _progress(await _tables(context).retry(tenant, possible_id(table_id), budget))


def _tables(context: Context[Any, Request]) -> Tables:
    tables: Tables = request_of(context).app.state.service.tables
    return tables


def _progress(table: TableSummary) -> TableProgress:
    return TableProgress(**dict(table), next_step=_NEXT[table.status])
