"""A thread's report, and the sources behind it."""

import asyncio
import re
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.openapi.constants import REF_PREFIX

from app.api.parameters import CurrentService, Id, Tenant
from app.api.problems import problems
from app.domain.report import Report
from app.domain.sources import Source
from app.export.formats import FORMATS, export

Format = Literal["json", "markdown", "html", "pdf", "docx"]

# An export opened from this origin must not be able to run a script or load anything.
EXPORT_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:",
    "X-Content-Type-Options": "nosniff",
}

# A generated client reads every answer as the first type that is listed, so that must be one which fits them all.
_ANY_FORMAT = {
    "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
    "application/json": {"schema": {"$ref": f"{REF_PREFIX}Report"}},
    **{kind.media_type: {} for kind in FORMATS.values()},
}

Run = Annotated[Id | None, Query(description="An earlier run's id. Default: the latest.")]

router = APIRouter(tags=["Reports"])


@router.get("/threads/{thread_id}/report.json", responses=problems(404, 409))
async def get_report(thread_id: Id, service: CurrentService, tenant: Tenant, run: Run = None) -> Report:
    """The report as data."""
    return await service.threads.report(tenant, thread_id, run)


@router.get(
    "/threads/{thread_id}/report",
    response_class=Response,
    responses={200: {"content": _ANY_FORMAT}, **problems(404, 409)},
)
async def download_report(
    thread_id: Id, service: CurrentService, tenant: Tenant, format: Format = "json", run: Run = None
) -> Response:
    """The report, in any format."""
    report = await service.threads.report(tenant, thread_id, run)
    if format == "json":
        return Response(report.model_dump_json(), media_type="application/json")
    content = await asyncio.to_thread(export, report, format, service.settings)
    kind = FORMATS[format]
    return Response(content, media_type=kind.media_type, headers=download_headers(report.title, kind.suffix))


@router.get("/threads/{thread_id}/sources/{source_id}", responses=problems(404))
async def get_source(thread_id: Id, source_id: Id, service: CurrentService, tenant: Tenant) -> Source:
    """A source, with the stored `text` that the report's quotes point into."""
    return await service.threads.source(tenant, thread_id, source_id)


def download_headers(title: str, suffix: str) -> dict[str, str]:
    name = "-".join(re.findall(r"\w+", title))[:60].strip("-") or "report"
    plain = name if name.isascii() else "report"
    return {
        "Content-Disposition": f"attachment; filename=\"{plain}{suffix}\"; filename*=UTF-8''{quote(name)}{suffix}",
        **EXPORT_HEADERS,
    }
