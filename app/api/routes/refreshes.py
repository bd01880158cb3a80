"""Asking a thread's question again, now or on a schedule."""

from fastapi import APIRouter

from app.api.parameters import CurrentService, Id, IdempotencyKey, Tenant
from app.api.problems import problems
from app.domain.schedule import RefreshRequest, ScheduleRequest
from app.domain.thread import Thread

router = APIRouter(tags=["Refresh"])


@router.post("/threads/{thread_id}/refresh", status_code=202, responses=problems(404, 409, 413))
async def refresh_thread(
    thread_id: Id,
    service: CurrentService,
    tenant: Tenant,
    body: RefreshRequest | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Thread:
    """Read the report's sources anew, and search for what is new. `report.changes` then says what changed."""
    return await service.refreshes.start(tenant, thread_id, body or RefreshRequest(), idempotency_key or None)


@router.put("/threads/{thread_id}/schedule", responses=problems(404, 409, 413))
async def set_schedule(thread_id: Id, body: ScheduleRequest, service: CurrentService, tenant: Tenant) -> Thread:
    """Refresh the thread every so often, at this key's cost. This also starts a stopped schedule again."""
    return await service.schedules.set(tenant, thread_id, body)


@router.delete("/threads/{thread_id}/schedule", status_code=204, responses=problems(404))
async def delete_schedule(thread_id: Id, service: CurrentService, tenant: Tenant) -> None:
    """End the schedule, if there is one. A refresh that is under way goes on."""
    await service.schedules.remove(tenant, thread_id)
