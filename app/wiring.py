"""The one place that picks implementations. Imports are late where a deployment or a role can do without them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from prometheus_client import generate_latest

from app.analysts.client import ModelClient, Models
from app.analysts.client.client import Unmetered
from app.documents.library import Library, open_library
from app.domain.errors import SettingsError
from app.domain.ports import Analyst, Meter, Ranker, Tools
from app.domain.search import SearchRequest, SearchResults
from app.domain.thread import Job
from app.domain.usage import ROLES, Price, Role
from app.monitors.refreshes import Refreshes
from app.monitors.schedules import Schedules
from app.net import guarded_client
from app.providers.catalog import Catalog, open_catalog
from app.research.first_look import first_look
from app.runs.admission import Admission, token_price
from app.runs.backend import Backend
from app.runs.metrics import refresh_gauges
from app.runs.sweeper import Sweeper
from app.runs.threads import Threads
from app.runs.webhooks import TIMEOUT_SECONDS, Courier
from app.settings import Settings
from app.settings.runs import export_tracing_variables
from app.store import schema
from app.store.database import Database, database_url, explained_outages
from app.store.health import check_writable, refuse_read_only
from app.tables.service import Tables
from app.tenants.keys import Keys
from app.text.ranking import WordRanker
from app.tracing import open_tracing

Mode = Literal["api", "worker", "ask"]


@dataclass(frozen=True)
class Service:
    settings: Settings
    threads: Threads
    tables: Tables
    refreshes: Refreshes
    schedules: Schedules
    keys: Keys
    library: Library
    catalog: Catalog
    ranker: Ranker
    models: Models | None
    backend: Backend

    @property
    def database(self) -> Database:
        return self.backend.database

    async def check_ready(self) -> None:
        """Raises Unavailable. Redis is not checked: without it the service is slower, and still works."""
        await schema.require_current(self.database)
        await check_writable(self.database)

    async def metrics(self) -> bytes:
        await refresh_gauges(self.database)
        return generate_latest()

    async def search(self, tenant: str, request: SearchRequest) -> SearchResults:
        research = request.as_research()
        await self.catalog.validate(tenant, research)
        provider = await self.catalog.provider(tenant, research, Unmetered())
        return await first_look(request, provider, self.ranker) if provider else SearchResults(passages=[])

    def describe(self) -> str:
        names = dict.fromkeys(self.settings.model_for(role).model for role in ROLES) if self.models else ()
        model = ", ".join(names) or "none, so reports are digests of quotes"
        return f"Model: {model}. Providers: {', '.join(self.catalog.defaults()) or 'none by default'}."


@asynccontextmanager
async def open_service(settings: Settings, mode: Mode, kept_in: Path | None = None) -> AsyncIterator[Service]:
    """Runs execute in a worker, in `ask` and in an embedded API. `ask` drops its database unless it is `kept_in`."""
    if mode == "worker" and settings.embedded:
        raise SettingsError(
            "A worker needs DATABASE_URL and REDIS_URL. Without them, `serve` runs the research itself."
        )
    export_tracing_variables()
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(open_tracing())
        backend = await stack.enter_async_context(_open_backend(settings, mode, kept_in, stack))
        await refuse_read_only(backend.database)
        engine = None if backend.database.is_sqlite else backend.database.engine
        library = await stack.enter_async_context(open_library(settings, engine, settings.data_dir))
        catalog = await stack.enter_async_context(open_catalog(settings, library, backend.paces))
        models = (
            await stack.enter_async_context(aclosing(Models(settings, backend.paces))) if settings.has_model else None
        )
        prices = {role: models.price(role) for role in ROLES} if models else {}
        admission = Admission(settings, prices, catalog.validate, settings.allow_hosts)
        threads, tables = Threads(backend, admission), Tables(backend, admission)
        keys = Keys(backend.database, settings)
        refreshes = Refreshes(backend.database, threads, admission)
        schedules = Schedules(backend, threads, refreshes, settings)
        service = Service(
            settings, threads, tables, refreshes, schedules, keys, library, catalog, WordRanker(), models, backend
        )
        await stack.enter_async_context(backend.watchers.polling())
        if mode != "api" or settings.embedded:
            await stack.enter_async_context(_working(service, prices))
        yield service


async def migrate(settings: Settings) -> None:
    with explained_outages():
        await asyncio.to_thread(schema.upgrade, database_url(settings))


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    """For a command that needs the tables and nothing else. The embedded database is made if it is missing."""
    if settings.embedded:
        await migrate(settings)
    async with aclosing(Database(database_url(settings))) as database:
        with explained_outages():
            await schema.require_current(database)
            yield database


async def probe_database(settings: Settings) -> str:
    """Says what answered, or raises a ResearchError that says what to mend."""
    async with open_database(settings) as database:
        await check_writable(database)
        url = database.engine.url
        return f"SQLite at {url.database}" if database.is_sqlite else f"PostgreSQL, database {url.database}"


async def probe_redis(settings: Settings) -> str:
    if settings.embedded:
        return "not needed when embedded"
    from app.backends.relay import ping

    await ping(settings)
    return "Redis answers"


def _open_backend(
    settings: Settings, mode: Mode, kept_in: Path | None, stack: AsyncExitStack
) -> AbstractAsyncContextManager[Backend]:
    if mode == "ask":
        scratch = kept_in or Path(stack.enter_context(TemporaryDirectory(prefix="deepresearch-")))
        settings = settings.model_copy(update={"database_url": None, "redis_url": None, "data_dir": scratch})
    if settings.embedded:
        from app.backends.embedded import open_embedded

        return open_embedded(settings)
    from app.backends.production import open_production

    return open_production(settings, serves_requests=mode == "api")


@asynccontextmanager
async def _working(service: Service, prices: dict[Role, Price | None]) -> AsyncIterator[None]:
    from app.research.advance import advance
    from app.runs.execution import Research
    from app.runs.executor import Executor

    settings, backend = service.settings, service.backend
    if service.models:
        await service.models.warm()
    research = Research(advance, partial(_tools, service), token_price(prices), settings.house_instructions)
    async with (
        guarded_client(settings.allow_hosts, timeout=TIMEOUT_SECONDS) as client,
        Courier(backend, client).delivering(),
        Sweeper(backend, settings).sweeping(),
        service.tables.tending(),
        Executor(backend, settings, research).working(),
        service.schedules.keeping(),
    ):
        yield


async def _tools(service: Service, job: Job, meter: Meter) -> Tools:
    from app.analysts.extractive import ExtractiveAnalyst
    from app.analysts.model import ModelAnalyst

    extractive = ExtractiveAnalyst()
    analyst: Analyst = ModelAnalyst(ModelClient(service.models, meter)) if service.models else extractive
    return Tools(
        analyst=analyst,
        extractive=extractive,
        provider=await service.catalog.provider(job.tenant, job.request, meter),
        shelf=await service.catalog.shelf(job.tenant, job.request),
        fetcher=service.catalog.fetcher(),
        ranker=service.ranker,
        checker=analyst,
        reader_window=service.settings.model_for("reader").context_window if service.models else None,
    )
