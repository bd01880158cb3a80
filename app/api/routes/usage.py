"""What a tenant has spent."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from app.api.parameters import CurrentService, Tenant
from app.domain.errors import InvalidInput
from app.domain.request import Input
from app.store.usage import Grouping, UsageGroup, totals

router = APIRouter(tags=["Operations"])


class UsageQuery(Input):
    group_by: Grouping | None = None
    """Without it there is one group, `total`."""
    since: date | None = None
    """The first day to count, in UTC."""
    until: date | None = None
    """The last day to count."""


class UsageGroups(BaseModel):
    usage: list[UsageGroup]


@router.get("/usage")
async def get_usage(asked: Annotated[UsageQuery, Query()], service: CurrentService, tenant: Tenant) -> UsageGroups:
    """The tenant's totals, deleted threads included. A run's spending is entered whenever it pauses or ends."""
    since, until = asked.since or date.min, asked.until or date.max
    if since > until:
        raise InvalidInput("`since` is after `until`.")
    return UsageGroups(usage=await service.database.query(totals, tenant, asked.group_by, since, until))
