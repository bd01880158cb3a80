"""Search without research."""

from fastapi import APIRouter

from app.api.parameters import CurrentService, Tenant
from app.api.problems import problems
from app.domain.search import SearchRequest, SearchResults

router = APIRouter(tags=["Search"])


@router.post("/search", responses=problems(413, 502))
async def search(request: SearchRequest, service: CurrentService, tenant: Tenant) -> SearchResults:
    """The passages that a researcher is first shown. No model is called, and nothing is stored."""
    return await service.search(tenant, request)
