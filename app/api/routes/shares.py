"""Showing one report to someone who has no key."""

import asyncio
import logging
from datetime import timedelta
from html import escape

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from app.api.parameters import CurrentService, Id, Tenant
from app.api.paths import SHARED
from app.api.problems import problems
from app.api.routes.reports import EXPORT_HEADERS
from app.domain.errors import NotFound
from app.domain.request import Input
from app.export.formats import export
from app.store import shares
from app.store.shares import ShareLink

# The address is the secret: no index, cache or cited site may learn it.
_HEADERS = EXPORT_HEADERS | {
    "X-Robots-Tag": "noindex, nofollow, noarchive",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_GONE = (
    '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>No report</title><p>{}'
)

router = APIRouter(prefix="/threads/{thread_id}/shares", tags=["Shares"])
public = APIRouter(tags=["Shares"])


class ShareRequest(Input):
    run: str | None = Field(None, pattern="^[0-9A-Za-z_-]{1,64}$")
    """The run whose report to show. Default: the latest."""
    expires_in_hours: float = Field(7 * 24, gt=0, le=366 * 24)


class NewShare(ShareLink):
    url: str = Field(description="Given only this once.")


class Shares(BaseModel):
    shares: list[ShareLink]


@router.post("", status_code=201, responses=problems(404, 409, 413))
async def create_share(
    thread_id: Id, request: Request, service: CurrentService, tenant: Tenant, body: ShareRequest | None = None
) -> NewShare:
    """An address that shows one run's report and its quotes to anyone, until it expires or is revoked."""
    asked = body or ShareRequest()
    lasts = timedelta(hours=asked.expires_in_hours)
    share, token = await shares.add_share(service.database, tenant, thread_id, asked.run, lasts)
    base = service.settings.public_url or str(request.base_url).rstrip("/")
    return NewShare(**dict(share), url=f"{base}{SHARED}{token}")


@router.get("", responses=problems(404))
async def list_shares(thread_id: Id, service: CurrentService, tenant: Tenant) -> Shares:
    """Those that are still open, oldest first."""
    return Shares(shares=await shares.open_shares(service.database, tenant, thread_id))


@router.delete("/{share_id}", status_code=204, responses=problems(404))
async def revoke_share(thread_id: Id, share_id: Id, service: CurrentService, tenant: Tenant) -> None:
    """End the link at once."""
    await shares.remove_share(service.database, tenant, thread_id, share_id)


@public.get(
    SHARED + "{token}",
    response_class=HTMLResponse,
    responses={404: {"description": "No such link", "content": {"text/html": {}}}, **problems(503)},
)
@public.head(SHARED + "{token}", include_in_schema=False)
async def show_shared_report(token: str, service: CurrentService) -> HTMLResponse:
    """The report's HTML export. It needs no key."""
    try:
        report = await shares.shared_report(service.database, token)
    except NotFound as error:
        return HTMLResponse(_GONE.format(escape(error.message)), 404, _HEADERS)
    return HTMLResponse(await asyncio.to_thread(export, report, "html", service.settings), headers=_HEADERS)


def keep_links_out_of_the_access_log() -> None:
    logging.getLogger("uvicorn.access").addFilter(_without_token)


def _without_token(record: logging.LogRecord) -> bool:
    if isinstance(record.args, tuple):
        record.args = tuple(f"{SHARED}***" if SHARED in str(part) else part for part in record.args)
    return True
