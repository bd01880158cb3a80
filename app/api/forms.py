"""Routes that take JSON, or else a form with a `file` and the other fields."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import APIRouter
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.routing import Match
from starlette.types import Scope

from app.api.bodies import MAX_JSON_BYTES, check_json
from app.api.paths import is_form
from app.domain.errors import InvalidInput

M = TypeVar("M", bound=BaseModel)

_LISTS = ("providers", "documents", "urls", "allowed_domains", "excluded_domains")
_OBJECTS = ("budget", "metadata", "columns")
_FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": {"type": "string", "format": "binary"},
        "request": {"type": "string", "description": "The other fields, as JSON. Each may also be a part of its own."},
    },
}
OR_A_FORM = {"requestBody": {"content": {"multipart/form-data": {"schema": _FORM}}}}  # for `openapi_extra`


class _FormRoute(APIRoute):
    """FastAPI gives a route one kind of body."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return super().matches(scope) if is_form(scope) else (Match.NONE, {})


def add_form_route(router: APIRouter, path: str, endpoint: Callable[..., Any]) -> None:
    """Before the route that takes JSON, which describes both."""
    router.add_api_route(
        path, endpoint, methods=["POST"], status_code=202, include_in_schema=False, route_class_override=_FormRoute
    )


async def fields_of(form: FormData) -> dict[str, Any]:
    """All but the file. A list is JSON, or a repeated part."""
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


def validated(kind: type[M], fields: dict[str, Any]) -> M:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise RequestValidationError([each | {"loc": ("body", *each["loc"])} for each in error.errors()]) from None
