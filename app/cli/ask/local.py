"""Research in this process, in a database that is gone afterwards unless a table is to go on from it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from app.cli.ask.engine import Indexing, Offer
from app.cli.trial import try_pdf
from app.domain.events import LoggedEvent
from app.domain.notice import Notice
from app.domain.request import Budget, Reply, ResearchRequest
from app.domain.search import SearchRequest, SearchResults
from app.domain.table import MAX_ROWS, ResearchTable, TableRequest
from app.domain.thread import Thread
from app.domain.usage import ROLES
from app.domain.verification import VerifyRequest
from app.export.formats import export
from app.runs.logs import configure_logging
from app.settings import Settings
from app.tenants.keys import DEFAULT_TENANT
from app.text.given.admission import as_run
from app.text.language import detect_language
from app.wiring import Service, open_service


class Local:
    keeps_threads = False

    def __init__(self, service: Service) -> None:
        self._service = service
        self._threads = service.threads

    async def offer(self) -> Offer:
        settings = self._service.settings
        models = {role: settings.model_for(role).model for role in ROLES if settings.has_model}
        return Offer(models=models, default_providers=self._service.catalog.defaults())

    async def prepare(self, request: ResearchRequest, format: str, indexing: Indexing) -> list[Notice]:
        await self._service.catalog.validate(DEFAULT_TENANT, request)
        if format == "pdf":
            language = request.language or detect_language(request.query)
            await asyncio.to_thread(try_pdf, language, self._service.settings)
        if request.providers is None or "docs" in request.providers:
            return await self._service.library.refresh(indexing)
        return []

    async def search(self, request: SearchRequest) -> SearchResults:
        return await self._service.search(DEFAULT_TENANT, request)

    async def start(self, request: ResearchRequest) -> Thread:
        return await self._threads.start(DEFAULT_TENANT, request)

    async def verify(self, request: VerifyRequest) -> Thread:
        research, task = as_run(request)
        return await self._threads.start(DEFAULT_TENANT, research, task=task)

    def events(self, thread_id: str, after: int = 0) -> AsyncIterator[LoggedEvent]:
        return self._threads.events(DEFAULT_TENANT, thread_id, after)

    async def reply(self, thread_id: str, reply: Reply) -> Thread:
        return await self._threads.reply(DEFAULT_TENANT, thread_id, reply)

    async def cancel(self, thread_id: str) -> Thread:
        return await self._threads.cancel(DEFAULT_TENANT, thread_id)

    async def get(self, thread_id: str) -> Thread:
        return await self._threads.get(DEFAULT_TENANT, thread_id)

    async def export(self, thread: Thread, format: str) -> bytes:
        report = await self._threads.report(DEFAULT_TENANT, thread.thread_id)
        return await asyncio.to_thread(export, report, format, self._service.settings)

    async def start_table(self, request: TableRequest) -> ResearchTable:
        return await self._service.tables.start(DEFAULT_TENANT, request)

    async def table(self, table_id: str, wait: float = 0, limit: int = MAX_ROWS) -> ResearchTable:
        return await self._service.tables.get(DEFAULT_TENANT, table_id, wait, limit=limit)

    async def cancel_table(self, table_id: str) -> ResearchTable:
        return await self._service.tables.cancel(DEFAULT_TENANT, table_id)

    async def retry_table(self, table_id: str, budget: Budget) -> ResearchTable:
        return await self._service.tables.retry(DEFAULT_TENANT, table_id, budget)


@asynccontextmanager
async def open_local(settings: Settings, kept_in: Path | None = None) -> AsyncIterator[Local]:
    chosen = settings.model_dump(include={"log_level", "log_format"}, exclude_unset=True)
    # Progress tells of the run. The log adds only what went wrong in the program, unless more was asked for.
    configure_logging(settings.model_copy(update={"log_level": "error", "log_format": "text"} | chosen))
    async with open_service(settings, "ask", kept_in) as service:
        yield Local(service)
