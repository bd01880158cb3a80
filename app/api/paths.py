"""Which part of the service a request is for, known before routing."""

import re

from starlette.datastructures import Headers
from starlette.types import Scope

SHARED = "/shared/"
DOCS_ASSETS = "/docs/assets"

_PAGES = re.compile(r"/|/favicon\.ico|/openapi\.json|/static/.*|/docs(/.*)?")
_UPLOAD = re.compile(r"/collections/[^/]+/documents/?")
_JSON_OR_FORM = ("/verify", "/tables")


def route_path(scope: Scope) -> str:
    """The path without the prefix that a proxy serves it under."""
    path: str = scope["path"]
    return path.removeprefix(scope.get("root_path", ""))


def is_public(path: str) -> bool:
    """What answers anyone, from anywhere."""
    return path in ("/healthz", "/readyz") or path.startswith(SHARED)


def only_reads(method: str, path: str) -> bool:
    """MCP posts its reads too, and checks each tool itself. With the secret, one could forge webhooks."""
    return path in ("/mcp", "/search") or (method in ("GET", "HEAD") and path.rstrip("/") != "/webhooks/secret")


def is_page(path: str) -> bool:
    """What a browser loads before anyone can enter a key. It holds no tenant's data."""
    return bool(_PAGES.fullmatch(path))


def is_upload(scope: Scope) -> bool:
    path = route_path(scope)
    return bool(_UPLOAD.fullmatch(path)) or (path.rstrip("/") in _JSON_OR_FORM and is_form(scope))


def is_form(scope: Scope) -> bool:
    return Headers(scope=scope).get("content-type", "").lower().startswith("multipart/form-data")
