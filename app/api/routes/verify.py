"""Verifying a text or a file."""

import asyncio
from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from starlette.datastructures import UploadFile

from app.api.forms import OR_A_FORM, add_form_route, fields_of, validated
from app.api.parameters import IdempotencyKey, Tenant
from app.api.problems import problems
from app.documents.files import MAX_FILE_BYTES
from app.documents.given import read_given_file
from app.domain.errors import InvalidInput
from app.domain.notice import Notice
from app.domain.thread import Thread
from app.domain.verification import VerifyRequest
from app.text.given.admission import as_run


async def verify_file(
    request: Request,
    response: Response,
    tenant: Tenant,
    idempotency_key: IdempotencyKey = None,
) -> Thread:
    async with request.form(max_files=2) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile) or len(form.getlist("file")) > 1 or "text" in form:
            raise InvalidInput("Send one `file`, with its name, or else JSON with `text`.")
        options = validated(VerifyRequest, await fields_of(form) | {"text": ""})
        given = await read_given_file(file.filename or "", await file.read(MAX_FILE_BYTES + 1))
    body = options.model_copy(update={"text": given.text})
    return await _start(body, given.warnings, request, response, tenant, idempotency_key)


router = APIRouter(tags=["Verify"])
add_form_route(router, "/verify", verify_file)


@router.post(
    "/verify",
    status_code=202,
    responses=problems(409, 413),
    openapi_extra=OR_A_FORM,
)
async def verify_text(
    body: VerifyRequest, request: Request, response: Response, tenant: Tenant, idempotency_key: IdempotencyKey = None
) -> Thread:
    """Check the claims of a text or a `file`. Each becomes one of the thread's `report.claims`, with a `verdict`."""
    return await _start(body, [], request, response, tenant, idempotency_key)


async def _start(
    body: VerifyRequest, warnings: Sequence[Notice], request: Request, response: Response, tenant: str, key: str | None
) -> Thread:
    research, task = await asyncio.to_thread(as_run, body, warnings)
    thread: Thread = await request.app.state.service.threads.start(tenant, research, key or None, task=task)
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/threads/{thread.thread_id}"
    return thread
