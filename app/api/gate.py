"""Who may come in: the key, or loopback when there is none; what the key may do; and the tenant's rate."""

import time
from ipaddress import IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.paths import is_page, is_public, only_reads, route_path
from app.api.problems import refuse
from app.domain.errors import Forbidden, ResearchError, Unauthorized
from app.settings import Settings
from app.tenants.keys import KEYLESS, Caller, Keys, current_caller
from app.tenants.rate import RateLimit

_MAKE_A_KEY = "Make one with `deepresearch keys create NAME`, or set RESEARCH_API_KEY."


class Gate:
    """Sets `request.state.caller`, or refuses. Plain ASGI, so it adds no task to each open stream."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._rate = RateLimit(settings.rate_limit, settings.rate_burst)
        self._open_metrics = not settings.private_metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and not is_public(route_path(scope)):
            request = Request(scope)
            try:
                await self._admit(request)
            except ResearchError as error:
                answer = await refuse(request, error)
        await answer(scope, receive, send)

    async def _admit(self, request: Request) -> None:
        request.state.arrived_at = time.time()
        keys: Keys = request.app.state.service.keys
        path = route_path(request.scope)
        if is_page(path) or (path == "/metrics" and self._open_metrics):
            if (refusal := _keyless_refusal(request)) and not await keys.required():
                raise refusal
            return
        request.state.caller = caller = await _caller(request, keys)
        self._rate.spend(caller.tenant)
        if not only_reads(request.method, path):
            require_writer(caller)
        current_caller.set(caller)


def require_writer(caller: Caller) -> None:
    if caller.read_only:
        raise Forbidden("This API key is read-only: it cannot start, change or share anything.", code="read_only_key")


def bearer_key(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


async def _caller(request: Request, keys: Keys) -> Caller:
    if not await keys.required():
        if refusal := _keyless_refusal(request):
            raise refusal
        return KEYLESS
    if not (key := bearer_key(request)):
        raise Unauthorized("This server needs an API key, in the header `Authorization: Bearer KEY`.")
    if caller := await keys.caller_of(key):
        return caller
    raise Unauthorized("This API key is unknown or was revoked.")


def _keyless_refusal(request: Request) -> Forbidden | None:
    """Any web page can make a browser call localhost, directly or by pointing its own name at it."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if request.client and not _is_loopback(request.client.host):  # a Unix socket has no address
        return Forbidden(f"With no API key, this server answers only on loopback. {_MAKE_A_KEY}", code="loopback_only")
    if not _names_loopback(host):
        return Forbidden(f"With no API key, the Host must be localhost. {_MAKE_A_KEY}", code="foreign_host")
    if origin is not None and origin.partition("://")[2] != host:
        return Forbidden(f"With no API key, another Origin may not call. {_MAKE_A_KEY}", code="foreign_origin")
    return None


def _names_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return False
    return name == "localhost" or _is_loopback(name)


def _is_loopback(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    return ((isinstance(address, IPv6Address) and address.ipv4_mapped) or address).is_loopback
