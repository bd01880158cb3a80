"""Errors as RFC 9457 problem documents; under `/v1`, in the shape that OpenAI's clients read.

What is wrong with a request is told field by field, without echoing its values.
"""

import math
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.constants import REF_PREFIX
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException
from starlette.routing import Match

from app.api.paths import route_path
from app.domain import errors
from app.domain.strings import Text

MEDIA_TYPE = "application/problem+json"
OUTAGE_RETRY_SECONDS = 2

_STATUSES: dict[type[Exception], int] = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.WrongState: 409,
    errors.TooLarge: 413,
    errors.InvalidInput: 422,
    errors.UnreadableFile: 422,
    errors.ExportError: 422,
    errors.RateLimited: 429,
    errors.ProviderError: 502,
    errors.Unavailable: 503,
}
_CODES = {400: "bad_request", 404: "not_found", 405: "method_not_allowed", 413: "too_large"}
_OPENAI_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}

MAX_ERRORS = 10
MAX_NAME_CHARS = 80
MAX_MESSAGE_CHARS = 400


class FieldError(BaseModel):
    field: Text
    message: Text


class Problem(BaseModel):
    """An RFC 9457 problem. `code` is stable; `detail` names the cause, for people."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: Text
    errors: list[FieldError] | None = None


class OpenAIError(BaseModel):
    message: str
    type: str
    param: str | None
    code: str


class OpenAIProblem(BaseModel):
    error: OpenAIError


def answer_with_problems(app: FastAPI) -> None:
    for kind in (errors.ResearchError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, refuse)


async def refuse(request: Request, error: Exception) -> JSONResponse:
    problem, headers = _problem(request, error), _headers(request, error)
    if _is_openai(request):
        return _for_openai(problem, headers)
    return JSONResponse(problem.model_dump(exclude_none=True), problem.status, headers, MEDIA_TYPE)


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    content = {MEDIA_TYPE: {"schema": {"$ref": f"{REF_PREFIX}Problem"}}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


def _problem(request: Request, error: Exception) -> Problem:
    fields = None
    match error:
        case errors.ResearchError():
            status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
            code, detail = error.code, error.message
            if isinstance(error, errors.UnusableSchema):
                name = "text.format.schema" if _is_openai(request) else "output_schema"
                fields = [FieldError(field=name, message=error.fault)]
                detail = summary(fields)
        case RequestValidationError():
            fields = field_errors(error.errors())
            status, code, detail = 422, errors.InvalidInput.code, summary(fields)
        case HTTPException():
            status = error.status_code
            code, detail = _CODES.get(status, "http_error"), _explain(request, error)
        case _:
            status, code, detail = 500, "internal_error", "The server failed on this request. Its log has the cause."
    return Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail, errors=fields)


def _is_openai(request: Request) -> bool:
    return route_path(request.scope).startswith("/v1/")


def _explain(request: Request, error: HTTPException) -> str:
    if error.status_code in (404, 405):
        return f"There is no route {request.method} {route_path(request.scope)[:100]}. The routes are listed at /docs."
    return error.detail


def _headers(request: Request, error: Exception) -> Mapping[str, str]:
    match error:
        case errors.RateLimited():
            return {"Retry-After": str(max(1, math.ceil(error.retry_after)))}
        case errors.Unavailable():
            return {"Retry-After": str(OUTAGE_RETRY_SECONDS)}
        case errors.Unauthorized():
            return {"WWW-Authenticate": "Bearer"}
        case HTTPException(status_code=405):
            return {"Allow": ", ".join(_methods_of(request))}
    return {}


def _methods_of(request: Request) -> list[str]:
    """Starlette names only the method of the first route that has this path."""
    return [
        method
        for method in ("GET", "HEAD", "POST", "PUT", "DELETE")
        if any(route.matches({**request.scope, "method": method})[0] is Match.FULL for route in request.app.routes)
    ]


def _for_openai(problem: Problem, headers: Mapping[str, str]) -> JSONResponse:
    status = 400 if problem.status == 422 else problem.status
    error = OpenAIError(
        message=problem.detail,
        type=_OPENAI_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error"),
        param=problem.errors[0].field if problem.errors else None,
        code=problem.code,
    )
    # Left to itself, the SDK would also retry a 409.
    passes = (status == 429 and problem.code != errors.CapReached.code) or status >= 500
    should_retry = {"x-should-retry": "true" if passes else "false"}
    return JSONResponse(OpenAIProblem(error=error).model_dump(), status, {**headers, **should_retry})


def field_errors(errors: Sequence[ErrorDetails]) -> list[FieldError]:
    """From FastAPI's errors, whose locations start with the part of the request."""
    return [FieldError(field=_field(error), message=_message(error)) for error in errors[:MAX_ERRORS]]


def summary(errors: Sequence[FieldError]) -> str:
    return "; ".join(f"{error.field}: {error.message}" for error in errors)


def _field(error: ErrorDetails) -> str:
    place, *path = error["loc"]
    return ".".join(str(part)[:MAX_NAME_CHARS] for part in path or [place])


def _message(error: ErrorDetails) -> str:
    if error["type"] == "extra_forbidden":
        return "unknown field"
    if error["loc"] == ("body",) and isinstance(error["input"], bytes):
        return "send JSON, with the header Content-Type: application/json"
    return error["msg"].removeprefix("Value error, ")[:MAX_MESSAGE_CHARS]
