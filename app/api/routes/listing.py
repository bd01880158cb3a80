"""A tenant's threads, a page at a time."""

import re
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import AfterValidator, BeforeValidator

from app.api.parameters import CurrentService, Tenant
from app.domain.errors import InvalidInput
from app.domain.strings import storable
from app.domain.thread import Status
from app.runs.threads import ThreadFilter, ThreadPage

MAX_PAGE = 200
MAX_LABELS = 20
MAX_SEARCH_CHARS = 200
LABEL_PREFIX = "metadata."
PARAMETERS = ("q", "status", "created_after", "created_before", "limit", "cursor")

router = APIRouter(tags=["Threads"])


def split_on_commas(values: list[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",") if part]


def _with_plus(text: str) -> str:
    """A URL turns the + of a pasted time zone into a space."""
    return re.sub(r"(:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)", r"\1+", text)


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("is outside the years 1 to 9999") from None


Statuses = Annotated[list[Status], BeforeValidator(split_on_commas)]
Moment = Annotated[datetime, BeforeValidator(_with_plus), AfterValidator(_in_utc)]


@router.get("/threads")
async def list_threads(
    request: Request,
    service: CurrentService,
    tenant: Tenant,
    status: Annotated[Statuses, Query(default_factory=list, description="Repeat it, or separate with commas.")],
    q: Annotated[str, Query(max_length=MAX_SEARCH_CHARS, description="Words that its questions must hold.")] = "",
    created_after: Annotated[Moment | None, Query(description="A date or a time; UTC unless it says.")] = None,
    created_before: Moment | None = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 20,
    cursor: Annotated[str | None, Query(description="The `next_cursor` of the page before.")] = None,
) -> ThreadPage:
    """Threads, newest first, without their reports. Each `metadata.KEY=VALUE` keeps only those with that entry."""
    wanted = ThreadFilter(status, created_after, created_before, _labels(request), limit, cursor, storable(q).split())
    return await service.threads.page(tenant, wanted)


def _labels(request: Request) -> dict[str, str]:
    """An unknown parameter is refused, since a misspelt filter would list every thread."""
    labels = {}
    for name, value in request.query_params.items():
        if name.startswith(LABEL_PREFIX):
            labels[storable(name.removeprefix(LABEL_PREFIX))] = storable(value)
        elif name not in PARAMETERS:
            raise InvalidInput(f"Unknown parameter {name[:80]!r}. Use {', '.join(PARAMETERS)} or {LABEL_PREFIX}KEY.")
    if len(labels) > MAX_LABELS:
        raise InvalidInput(f"Filter by at most {MAX_LABELS} entries of metadata.")
    return labels
