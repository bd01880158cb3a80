"""What a thread's models were shown, and what they replied."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.api.parameters import CurrentService, Id, Tenant
from app.api.problems import problems
from app.runs.threads import CallPage

MAX_PAGE = 200

router = APIRouter(tags=["Threads"])


@router.get("/threads/{thread_id}/calls", responses=problems(404))
async def list_calls(
    thread_id: Id,
    service: CurrentService,
    tenant: Tenant,
    run: Annotated[Id | None, Query(description="Only this run's. Default: every run's.")] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
    cursor: Annotated[
        str | None, Query(pattern="^[0-9a-f]{20}$", description="The `next_cursor` of the page before.")
    ] = None,
) -> CallPage:
    """Every attempt that got a reply from a model, in the order that they ended. Kept for `RESEARCH_CALL_DAYS`."""
    return await service.threads.calls(tenant, thread_id, run, cursor, limit)
