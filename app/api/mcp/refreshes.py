"""The tools that ask a thread's question again."""

from typing import Annotated, Any

from fastapi import Request
from mcp.server.mcpserver import Context
from pydantic import BaseModel, Field

from app.api.mcp.tools import Progress, calling, progress_of, request_of, with_fields_of
from app.api.parameters import possible_id
from app.domain.schedule import RefreshRequest, Schedule, ScheduleRequest
from app.wiring import Service


class Scheduled(BaseModel):
    thread_id: str
    schedule: Schedule | None


@with_fields_of(RefreshRequest)
async def refresh_research(context: Context[Any, Request], thread_id: str, **fields: Any) -> Progress:
    """Check whether a finished report or answer still holds. Far cheaper than asking again. Returns at once."""
    service: Service = request_of(context).app.state.service
    with calling(context) as (_, tenant):
        return progress_of(await service.refreshes.start(tenant, possible_id(thread_id), RefreshRequest(**fields)))


@with_fields_of(RefreshRequest)
async def schedule_research(
    context: Context[Any, Request],
    thread_id: str,
    every_hours: Annotated[float | None, Field(description="The time between refreshes. null ends the schedule.")],
    **fields: Any,
) -> Scheduled:
    """Refresh a thread every so often, until that is ended. Each refresh costs searches, so do this only if asked."""
    service: Service = request_of(context).app.state.service
    with calling(context) as (_, tenant):
        if every_hours is None:
            await service.schedules.remove(tenant, possible_id(thread_id))
            return Scheduled(thread_id=thread_id, schedule=None)
        asked = ScheduleRequest(every_hours=every_hours, **fields)
        thread = await service.schedules.set(tenant, possible_id(thread_id), asked)
        return Scheduled(thread_id=thread_id, schedule=thread.schedule)
