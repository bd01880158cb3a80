"""The ASGI application, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp
from starlette.routing import Route

from app.api.bodies import BodyLimits
from app.api.gate import Gate
from app.api.mcp.server import mcp_sessions
from app.api.openapi import complete_document
from app.api.paths import DOCS_ASSETS, is_public, route_path
from app.api.problems import answer_with_problems, problems
from app.api.responses import routes as responses
from app.api.routes import (
    calls,
    collections,
    events,
    listing,
    operations,
    refreshes,
    reports,
    search,
    shares,
    tables,
    threads,
    usage,
    verify,
)
from app.api.waiting import watch_for_shutdown
from app.settings import Settings
from app.web.page import mount_page
from app.wiring import open_service

DESCRIPTION = """\
Turns a question into a report in which every claim points to a stored quote.

`POST /research` starts a thread. Follow it with `GET /threads/{id}/events` or `GET /threads/{id}?wait=60`, and answer
with `POST /threads/{id}/messages` when it needs input. An MCP server on the same threads is at `/mcp`.
"""


def create_app(settings: Settings) -> FastAPI:
    sessions = mcp_sessions()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with open_service(settings, "api") as app.state.service, sessions.run():
            with watch_for_shutdown() as app.state.stopping:
                yield

    app = FastAPIOffline(
        title="deepresearch",
        version=version("deepresearch"),
        description=DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        telemetry={"exclude": lambda scope: is_public(route_path(scope))},  # a shared link is a secret
        static_url=DOCS_ASSETS,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,  # generators stumble on two schemas with one title
    )
    _add_routes(app)
    app.router.routes.append(Route("/mcp", StreamableHTTPASGIApp(sessions)))
    mount_page(app)
    answer_with_problems(app)
    complete_document(app)
    shares.keep_links_out_of_the_access_log()
    app.add_middleware(BodyLimits)
    app.add_middleware(Gate, settings)  # added last, so it runs first: a stranger's body is never read
    return app


def _add_routes(app: FastAPI) -> None:
    of_threads = (threads, verify, listing, events, reports, shares, calls, refreshes)
    for module in (*of_threads, tables, search, collections, usage, operations):
        app.include_router(module.router, responses=problems(401, 403, 422, 429, 503))
    app.include_router(responses.router)
    app.include_router(shares.public)
    app.include_router(operations.probes)
