"""Limits on the size and nesting of request bodies, applied before anything else reads them."""

import json
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.paths import is_upload, route_path
from app.api.problems import refuse
from app.documents.files import MAX_FILE_BYTES
from app.domain.errors import InvalidInput

MAX_JSON_BYTES = 1_000_000
MAX_UPLOAD_BYTES = 2 * MAX_FILE_BYTES
MAX_NESTING = 40
MAX_VALUES = 60_000
TABLE_FACTOR = 16  # a table has thousands of rows


class BodyLimits:
    """Starlette has a limit of its own, but it answers in plain text and does not say what the limit is."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] not in ("POST", "PUT"):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            checked = await self._checked(request)
        except (HTTPException, InvalidInput) as error:
            return await (await refuse(request, error))(scope, receive, send)
        except ClientDisconnect:
            return None
        return await self._app(scope, checked, send)

    async def _checked(self, request: Request) -> Receive:
        if is_upload(request.scope):
            return _limited(request, MAX_UPLOAD_BYTES)  # the form parser spools it to disk as it arrives
        factor = TABLE_FACTOR if route_path(request.scope).rstrip("/") == "/tables" else 1
        body = await Request(request.scope, _limited(request, factor * MAX_JSON_BYTES)).body()
        if body:
            check_json(body, factor * MAX_VALUES)
        return _replaying(body, request.receive)


def _limited(request: Request, limit: int) -> Receive:
    # FastAPI passes on an HTTPException from reading a body, and turns any other into a 400.
    too_large = HTTPException(413, f"The request's body is over the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return receive


def _replaying(body: bytes, rest: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return unread.pop() if unread else await rest()

    return receive


def check_json(body: bytes, most_values: int = MAX_VALUES) -> None:
    try:
        # Counting first is quick, where parsing a megabyte of brackets would stall every other request.
        crowded = sum(map(body.count, b"[{,")) > most_values
        too_complex = crowded or _is_too_deep(json.loads(body, parse_constant=_refuse_constant))
    except RecursionError:
        too_complex = True
    except ValueError as error:
        raise InvalidInput(f"The body is not valid JSON: {error}.", code="invalid_json") from None
    if too_complex:
        message = f"The body is nested more than {MAX_NESTING} levels deep, or holds more than {most_values:,} values."
        raise InvalidInput(message, code="too_complex")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        containers = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        )
        level = [child for container in containers for child in container]
    return any(isinstance(item, dict | list) for item in level)
