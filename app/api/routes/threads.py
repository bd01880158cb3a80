"""Starting a thread, reading it and steering it."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response

from app.api import examples
from app.api.parameters import CurrentService, Id, IdempotencyKey, Tenant
from app.api.problems import problems
from app.api.waiting import MAX_WAIT_SECONDS, while_open
from app.domain.request import Reply, ResearchRequest, Retry
from app.domain.thread import Message, Thread

router = APIRouter(tags=["Threads"])


@router.post("/research", status_code=202, responses=problems(409, 413) | examples.answer(202, examples.QUEUED))
async def start_research(
    body: Annotated[ResearchRequest, Body(openapi_examples=examples.REQUESTS)],
    request: Request,
    response: Response,
    service: CurrentService,
    tenant: Tenant,
    idempotency_key: IdempotencyKey = None,
) -> Thread:
    """Start a thread. `Location` says where to follow it."""
    thread = await service.threads.start(tenant, body, idempotency_key or None)
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/threads/{thread.thread_id}"
    return thread


@router.get("/threads/{thread_id}", responses=problems(404) | examples.answer(200, examples.WAITING))
async def get_thread(
    thread_id: Id,
    request: Request,
    service: CurrentService,
    tenant: Tenant,
    wait: Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds to hold the answer.")] = 0,
) -> Thread:
    """The thread. With `wait`, the answer is held until it needs input or has ended, for at most 600 seconds."""
    if wait and (
        thread := await while_open(request, service.threads.get(tenant, thread_id, min(wait, MAX_WAIT_SECONDS)))
    ):
        return thread
    return await service.threads.get(tenant, thread_id)


@router.post("/threads/{thread_id}/messages", status_code=202, responses=problems(404, 409, 413))
async def send_message(
    thread_id: Id,
    reply: Annotated[Reply, Body(openapi_examples=examples.REPLIES)],
    service: CurrentService,
    tenant: Tenant,
    idempotency_key: IdempotencyKey = None,
) -> Thread:
    """Answer a question, revise or approve a plan or findings or, after the end, ask a follow-up."""
    return await service.threads.reply(tenant, thread_id, reply, idempotency_key or None)


@router.get("/threads/{thread_id}/messages", responses=problems(404))
async def list_messages(thread_id: Id, service: CurrentService, tenant: Tenant) -> list[Message]:
    """The conversation, oldest first."""
    return await service.threads.messages(tenant, thread_id)


@router.post("/threads/{thread_id}/cancel", responses=problems(404))
async def cancel_thread(thread_id: Id, service: CurrentService, tenant: Tenant) -> Thread:
    """Stop the run. A thread that has ended stays as it is."""
    return await service.threads.cancel(tenant, thread_id)


@router.post("/threads/{thread_id}/retry", status_code=202, responses=problems(404, 409, 413))
async def retry_thread(thread_id: Id, service: CurrentService, tenant: Tenant, body: Retry | None = None) -> Thread:
    """Continue a failed or cancelled run from its checkpoint, or finish an incomplete one."""
    return await service.threads.retry(tenant, thread_id, body.budget if body else None)


@router.delete("/threads/{thread_id}", status_code=204, responses=problems(404))
async def delete_thread(thread_id: Id, service: CurrentService, tenant: Tenant) -> None:
    """Remove the thread with all that it stored."""
    await service.threads.delete(tenant, thread_id)
