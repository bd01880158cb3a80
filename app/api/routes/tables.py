"""Tables: starting one, reading it and steering it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BeforeValidator

from app.api.parameters import CurrentService, Id, IdempotencyKey, Tenant
from app.api.problems import problems
from app.api.routes.listing import MAX_PAGE, split_on_commas
from app.api.waiting import MAX_WAIT_SECONDS, while_open
from app.domain.request import Retry
from app.domain.table import MAX_ROWS, ResearchTable, TablePage, TableRequest, TableStatus

router = APIRouter(tags=["Tables"])

Statuses = Annotated[list[TableStatus], BeforeValidator(split_on_commas)]


@router.post("/tables", status_code=202, responses=problems(409, 413))
async def start_table(
    body: TableRequest,
    request: Request,
    response: Response,
    service: CurrentService,
    tenant: Tenant,
    idempotency_key: IdempotencyKey = None,
) -> ResearchTable:
    """Find the same columns for each of many rows. `Location` says where to follow the table."""
    table = await service.tables.start(tenant, body, idempotency_key or None)
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/tables/{table.table_id}"
    return table


@router.get("/tables")
async def list_tables(
    service: CurrentService,
    tenant: Tenant,
    status: Annotated[Statuses, Query(default_factory=list, description="Repeat it, or separate with commas.")],
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 20,
    cursor: Annotated[str | None, Query(description="The `next_cursor` of the page before.")] = None,
) -> TablePage:
    """Tables, newest first, without their rows."""
    return await service.tables.page(tenant, status, limit, cursor)


@router.get("/tables/{table_id}", responses=problems(404))
async def get_table(
    table_id: Id,
    request: Request,
    service: CurrentService,
    tenant: Tenant,
    wait: Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds to hold the answer.")] = 0,
    offset: Annotated[int, Query(ge=0, le=MAX_ROWS, description="Rows to skip.")] = 0,
    limit: Annotated[int, Query(ge=0, le=MAX_ROWS, description="The most rows to give.")] = MAX_ROWS,
) -> ResearchTable:
    """The table so far. With `wait`, the answer is held until it has ended, for at most 600 seconds."""
    if wait:
        await while_open(request, service.tables.get(tenant, table_id, min(wait, MAX_WAIT_SECONDS), limit=0))
    return await service.tables.get(tenant, table_id, offset=offset, limit=limit)


@router.post("/tables/{table_id}/cancel", responses=problems(404))
async def cancel_table(table_id: Id, service: CurrentService, tenant: Tenant) -> ResearchTable:
    """Stop the table. Rows that have ended stay as they are."""
    return await service.tables.cancel(tenant, table_id)


@router.post("/tables/{table_id}/retry", status_code=202, responses=problems(404, 409, 413))
async def retry_table(
    table_id: Id, service: CurrentService, tenant: Tenant, body: Retry | None = None
) -> ResearchTable:
    """Run again the rows that failed, were cancelled or were cut short, and no other."""
    return await service.tables.retry(tenant, table_id, body.budget if body else None)


@router.delete("/tables/{table_id}", status_code=204, responses=problems(404))
async def delete_table(table_id: Id, service: CurrentService, tenant: Tenant) -> None:
    """Remove the table, with its rows' threads."""
    await service.tables.delete(tenant, table_id)
