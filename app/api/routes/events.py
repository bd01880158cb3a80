"""A thread's events, as a stream."""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from sse_starlette import ServerSentEvent

from app.api import examples
from app.api.openapi import EVENT_STREAM
from app.api.parameters import CurrentService, Id, Tenant
from app.api.problems import problems
from app.api.waiting import event_stream
from app.domain.events import LoggedEvent
from app.domain.thread import FINAL_STATUSES

router = APIRouter(tags=["Threads"])


@router.get(
    "/threads/{thread_id}/events",
    response_class=Response,
    responses={
        200: {
            "content": {"text/event-stream": {**EVENT_STREAM, "example": examples.STREAM}},
            "description": "Server-sent events, each a `ThreadEvent`",
        },
        204: {"description": "The thread has ended and nothing is left to send"},
        **problems(404),
    },
)
async def stream_events(
    thread_id: Id,
    request: Request,
    service: CurrentService,
    tenant: Tenant,
    after: Annotated[int, Query(ge=0, description="Send the events after this id.")] = 0,
    last_event_id: Annotated[str, Header(pattern="^[0-9]{0,30}$", description="The same; it wins over `after`.")] = "",
) -> Response:
    """Replay the thread's events, then follow them until the latest run's final `status`."""
    thread = await service.threads.get(tenant, thread_id)
    # A browser reconnects to the same URL with the header, which is therefore the newer of the two.
    seen = int(last_event_id or after)
    if thread.status in FINAL_STATUSES and seen >= thread.last_event_id:
        return Response(status_code=204)
    return event_stream(request, _encoded(service.threads.events(tenant, thread_id, seen)))


async def _encoded(events: AsyncIterator[LoggedEvent]) -> AsyncGenerator[ServerSentEvent]:
    async for event in events:
        yield ServerSentEvent(json.dumps(event.data), event=event.name, id=str(event.id), sep="\n")
