"""Verifying a text or a file."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.routing import Match
from starlette.types import Scope

from app.api.bodies import MAX_JSON_BYTES, check_json
from app.api.parameters import IdempotencyKey, Tenant
from app.api.paths import is_form
from app.api.problems import problems
from app.documents.files import MAX_FILE_BYTES
from app.documents.given import read_given_file
from app.domain.errors import InvalidInput
from app.domain.notice import Notice
from app.domain.thread import Thread
from app.domain.verification import VerifyRequest
from app.text.given.admission import as_run

_LISTS = ("providers", "documents", "urls", "allowed_domains", "excluded_domains")
_OBJECTS = ("budget", "metadata")
_FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": {"type": "string", "format": "binary"},
        "request": {"type": "string", "description": "The other fields, as JSON. Each may also be a part of its own."},
    },
}


class _FormRoute(APIRoute):
    """FastAPI gives a route one kind of body."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return super().matches(scope) if is_form(scope) else (Match.NONE, {})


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
        options = _validated(await _fields(form) | {"text": ""})
        given = await read_given_file(file.filename or "", await file.read(MAX_FILE_BYTES + 1))
    body = options.model_copy(update={"text": given.text})
    return await _start(body, given.warnings, request, response, tenant, idempotency_key)


router = APIRouter(tags=["Verify"])
router.add_api_route(
    "/verify", verify_file, methods=["POST"], status_code=202, include_in_schema=False, route_class_override=_FormRoute
)


@router.post(
    "/verify",
    status_code=202,
    responses=problems(409, 413),
    openapi_extra={"requestBody": {"content": {"multipart/form-data": {"schema": _FORM}}}},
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


async def _fields(form: FormData) -> dict[str, Any]:
    """A list is JSON, or a repeated part."""
    fields: dict[str, Any] = {}
    for name, part in form.multi_items():
        if name == "file":
            continue
        value = (await part.read(MAX_JSON_BYTES)).decode(errors="replace") if isinstance(part, UploadFile) else part
        if name == "request":
            fields |= _parsed(name, value, dict)
        elif name in _LISTS:
            fields[name] = fields.get(name, []) + (_parsed(name, value, list) if value.startswith("[") else [value])
        else:
            fields[name] = _parsed(name, value, dict) if name in _OBJECTS else value
    return fields


def _parsed(name: str, value: str, kind: type) -> Any:
    check_json(value.encode(errors="replace"))
    if not isinstance(parsed := json.loads(value), kind):
        raise InvalidInput(f"`{name}` must be a JSON {'object' if kind is dict else 'list'}.")
    return parsed


def _validated(fields: dict[str, Any]) -> VerifyRequest:
    try:
        return VerifyRequest.model_validate(fields)
    except ValidationError as error:
        raise RequestValidationError([each | {"loc": ("body", *each["loc"])} for each in error.errors()]) from None
