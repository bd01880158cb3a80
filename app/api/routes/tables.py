"""Tables: starting one, reading it and steering it."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BeforeValidator
from starlette.datastructures import UploadFile

from app.api.forms import OR_A_FORM, add_form_route, fields_of, validated
from app.api.parameters import CurrentService, Id, IdempotencyKey, Tenant
from app.api.problems import problems
from app.api.routes.listing import MAX_PAGE, split_on_commas
from app.api.routes.reports import download_headers
from app.api.waiting import MAX_WAIT_SECONDS, while_open
from app.documents.files import MAX_FILE_BYTES
from app.documents.row_file import read_row_file
from app.domain.errors import InvalidInput
from app.domain.request import Retry
from app.domain.table import MAX_ROWS, ResearchTable, TableOptions, TablePage, TableRequest, TableStatus, as_text
from app.export.spreadsheets import TABLE_FORMATS, export_table

router = APIRouter(tags=["Tables"])

Statuses = Annotated[list[TableStatus], BeforeValidator(split_on_commas)]
_FILES: dict[str, Any] = {kind.media_type: {} for kind in TABLE_FORMATS.values()}


async def start_table_from_file(
    request: Request, service: CurrentService, tenant: Tenant, idempotency_key: IdempotencyKey = None
) -> Response:
    async with request.form(max_files=2) as form:
        file, fields = form.get("file"), await fields_of(form)
        if not isinstance(file, UploadFile) or len(form.getlist("file")) > 1 or "rows" in fields:
            raise InvalidInput("Send one `file`, with its name, or else JSON with `rows`.")
        sheet = as_text(fields.pop("sheet", None))
        validated(TableOptions, fields)  # before the file, which may take long
        found = await read_row_file(file.filename or "", await file.read(MAX_FILE_BYTES + 1), sheet)
    body = validated(TableRequest, fields | {"rows": found.rows})
    return await _started(await service.tables.start(tenant, body, idempotency_key or None, found.warnings), request)


add_form_route(router, "/tables", start_table_from_file)


@router.post(
    "/tables", status_code=202, response_model=ResearchTable, responses=problems(400, 409, 413), openapi_extra=OR_A_FORM
)
async def start_table(
    body: TableRequest,
    request: Request,
    service: CurrentService,
    tenant: Tenant,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Find the same columns for each of the `rows`, or of a CSV or Excel `file`'s. `Location` says where to follow."""
    return await _started(await service.tables.start(tenant, body, idempotency_key or None), request)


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


@router.get("/tables/{table_id}", response_model=ResearchTable, responses={200: {"content": _FILES}, **problems(404)})
async def get_table(
    table_id: Id,
    request: Request,
    service: CurrentService,
    tenant: Tenant,
    wait: Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds to hold the answer.")] = 0,
    offset: Annotated[int, Query(ge=0, le=MAX_ROWS, description="Rows to skip.")] = 0,
    limit: Annotated[int, Query(ge=0, le=MAX_ROWS, description="The most rows to give.")] = MAX_ROWS,
    format: Literal["json", "csv", "xlsx"] = "json",
) -> Response:
    """The table so far. With `wait`, the answer is held until it has ended, for at most 600 seconds."""
    if wait:
        await while_open(request, service.tables.get(tenant, table_id, min(wait, MAX_WAIT_SECONDS), limit=0))
    return await _as_file(await service.tables.get(tenant, table_id, offset=offset, limit=limit), format)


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


async def _as_file(table: ResearchTable, format: str) -> Response:
    """In a thread, since a table may have half a million cells."""
    kind = TABLE_FORMATS[format]
    headers = {} if format == "json" else download_headers(f"table {table.table_id[:8]}", kind.suffix)
    return Response(await asyncio.to_thread(export_table, table, format), media_type=kind.media_type, headers=headers)


async def _started(table: ResearchTable, request: Request) -> Response:
    response = await _as_file(table, "json")
    response.status_code = 202
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/tables/{table.table_id}"
    return response
