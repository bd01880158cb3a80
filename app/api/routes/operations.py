"""What a server says about itself."""

from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from app.api.bodies import MAX_JSON_BYTES, MAX_UPLOAD_BYTES
from app.api.parameters import CurrentService, Tenant
from app.api.problems import problems
from app.documents.files import MAX_FILE_BYTES
from app.domain.request import MAX_QUERY_CHARS, Budget
from app.domain.usage import ROLES, Role
from app.export.formats import FORMATS

probes = APIRouter(tags=["Operations"])
router = APIRouter(tags=["Operations"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Limits(BaseModel):
    query_chars: int = MAX_QUERY_CHARS
    body_bytes: int = MAX_JSON_BYTES
    file_bytes: int = MAX_FILE_BYTES
    upload_bytes: int = MAX_UPLOAD_BYTES
    requests_per_second: float | None
    burst: int
    max_budget: Budget


class Info(BaseModel):
    version: str = version("deepresearch")
    analyst: Literal["model", "extractive"]
    models: dict[Role, str]
    providers: list[str]
    default_providers: list[str]
    formats: list[str] = ["json", *FORMATS]
    limits: Limits


class WebhookSecret(BaseModel):
    secret: str


@probes.get("/healthz")
@probes.head("/healthz", include_in_schema=False)
async def health() -> Health:
    """The process is alive."""
    return Health()


@probes.get("/readyz", responses=problems(503))
@probes.head("/readyz", include_in_schema=False)
async def readiness(service: CurrentService) -> Health:
    """The database can be reached and written to, so requests can be served."""
    await service.check_ready()
    return Health()


@probes.get(
    "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}, **problems(401, 403, 503)}
)
async def metrics(service: CurrentService) -> Response:
    """Prometheus metrics, over all tenants."""
    return Response(await service.metrics(), media_type=CONTENT_TYPE_LATEST)


@router.get("/info")
async def info(service: CurrentService, tenant: Tenant) -> Info:
    """The models, providers, formats and limits in use."""
    settings = service.settings
    return Info(
        analyst="model" if settings.has_model else "extractive",
        models={role: settings.model_for(role).model for role in ROLES} if settings.has_model else {},
        providers=await service.catalog.names(tenant),
        default_providers=service.catalog.defaults(),
        limits=Limits(
            requests_per_second=settings.rate_limit or None, burst=settings.rate_burst, max_budget=settings.max_budget
        ),
    )


@router.get("/webhooks/secret")
async def webhook_secret(response: Response, service: CurrentService, tenant: Tenant) -> WebhookSecret:
    """The secret that signs this tenant's webhooks, for a Standard Webhooks library."""
    response.headers["Cache-Control"] = "no-store"
    return WebhookSecret(secret=await service.threads.webhook_secret(tenant))
