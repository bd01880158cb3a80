"""The routes under `/v1/responses`. A response starts a thread, follows one up, or branches from an earlier one."""

import time
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Query, Request
from sse_starlette import EventSourceResponse

from app.api.parameters import CurrentService, IdempotencyKey, Tenant
from app.api.problems import OpenAIProblem
from app.api.responses.objects import Deleted, Response
from app.api.responses.request import CreateResponse, Parameters
from app.api.responses.run import Run
from app.api.responses.stream import stream as stream_of
from app.api.responses.translation import research_request
from app.api.waiting import event_stream, while_open
from app.domain.errors import InvalidInput, Unavailable, WrongState
from app.domain.thread import FINAL_STATUSES, Thread, Turn
from app.store.columns import digest
from app.store.responses import attempt_key, save_parameters
from app.wiring import Service

_EXAMPLE = {"model": "deepresearch", "input": "How do heat pumps perform in cold climates?", "background": True}
_OR_A_STREAM: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}

router = APIRouter(
    prefix="/v1/responses",
    tags=["OpenAI Responses"],
    responses={
        status: {"model": OpenAIProblem, "description": "An error, in OpenAI's shape"} for status in ("4XX", 503)
    },
)


@router.post("", response_model=Response, responses=_OR_A_STREAM)
async def create_response(
    body: Annotated[CreateResponse, Body(examples=[_EXAMPLE])],
    request: Request,
    service: CurrentService,
    tenant: Tenant,
    idempotency_key: IdempotencyKey = None,
    x_stainless_retry_count: Annotated[int, Header(description="Above 0, the request joins its first attempt.")] = 0,
) -> Response | EventSourceResponse:
    """Research `input`. Without `background` or `stream`, the answer comes when the run ends."""
    key = idempotency_key or await attempt_key(
        service.database,
        digest(tenant, body.model_dump(mode="json")),
        is_retry=x_stainless_retry_count > 0,
        arrived_at=request.state.arrived_at,
    )
    run = await start_run(service, tenant, body, key)
    if body.stream:
        return event_stream(request, stream_of(run, await run.thread(), starting_after=-1))
    thread = await (run.thread() if body.background else while_open(request, run.ended()))
    if thread is None:
        raise Unavailable("The server is restarting. The run goes on, and a retry of this request joins it.")
    return run.response(thread, await run.searches(thread))


@router.get("/{response_id}", response_model=Response, responses=_OR_A_STREAM)
async def get_response(
    response_id: str,
    request: Request,
    service: CurrentService,
    tenant: Tenant,
    stream: bool = False,
    starting_after: Annotated[int, Query(description="With `stream`, the last `sequence_number` seen.")] = -1,
) -> Response | EventSourceResponse:
    """The response as it stands, or its stream."""
    run = await Run.find(service, tenant, response_id)
    thread = await run.thread()
    if stream:
        return event_stream(request, stream_of(run, thread, starting_after))
    return run.response(thread, await run.searches(thread))


@router.post("/{response_id}/cancel")
async def cancel_response(response_id: str, service: CurrentService, tenant: Tenant) -> Response:
    """Stop the run. A response that has ended stays as it is."""
    run = await Run.find(service, tenant, response_id)
    thread = await run.thread()
    if thread.status not in FINAL_STATUSES:  # else the thread's live run would be a later response
        thread = await service.threads.cancel(tenant, thread.thread_id)
    return run.response(thread, await run.searches(thread))


@router.delete("/{response_id}")
async def delete_response(response_id: str, service: CurrentService, tenant: Tenant) -> Deleted:
    """Remove the response with its thread, unless the thread holds other runs too."""
    run = await Run.find(service, tenant, response_id)
    thread_id = (await run.thread()).thread_id
    if any(message.run_id != run.id for message in await service.threads.messages(tenant, thread_id)):
        raise WrongState(f"Its thread holds other responses too. DELETE /threads/{thread_id} removes them all.")
    await service.threads.delete(tenant, thread_id)
    return Deleted(id=response_id)


async def start_run(service: Service, tenant: str, body: CreateResponse, key: str) -> Run:
    if body.previous_response_id:
        thread = await _continue(await Run.find(service, tenant, body.previous_response_id), body, key)
    else:
        thread = await service.threads.start(tenant, research_request(body), key)
    parameters = body.model_dump(include=set(Parameters.model_fields), exclude_none=True)
    await save_parameters(service.database, thread.run_id, parameters | {"created_at": int(time.time())})
    return await Run.find(service, tenant, thread.run_id)  # as the first attempt saved it


async def _continue(previous: Run, body: CreateResponse, key: str) -> Thread:
    """A thread cannot fork, so a response that already has a successor is continued in a new one."""
    threads, tenant, request = previous.service.threads, previous.tenant, research_request(body)
    thread = await previous.thread()
    if (await threads.get(tenant, thread.thread_id)).run_id == previous.id:
        try:
            return await threads.follow_up(tenant, thread.thread_id, request, key)
        except WrongState:
            if thread.status not in FINAL_STATUSES:  # else another successor has just got in first
                raise
    try:
        return await threads.start(tenant, research_request(body, await _history(previous, thread)), key)
    except InvalidInput as error:
        if error.code != "idempotency_key_reused":
            raise
    # The successor is this request's own first attempt, which its key leads back to.
    return await threads.follow_up(tenant, thread.thread_id, request, key)


async def _history(run: Run, thread: Thread) -> list[Turn]:
    """The conversation up to the run's end, and its report."""
    messages = await run.service.threads.messages(run.tenant, thread.thread_id)
    last = max(place for place, message in enumerate(messages) if message.run_id == run.id)
    report = [Turn(role="assistant", content=thread.report.markdown)] if thread.report else []
    return [*messages[: last + 1], *report]
