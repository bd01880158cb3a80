"""`bench` is the life of a run on a real database, in both deployments, with a script in place of the graph."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from sqlalchemy import func, select, text, update

from app.backends.embedded import open_embedded
from app.backends.production import open_production
from app.domain.report import Block, Report, Section, Sentence
from app.domain.request import ResearchRequest
from app.domain.thread import Outcome, Pending
from app.domain.usage import ROLES, Price
from app.runs import executor
from app.runs.admission import Admission
from app.runs.execution import Research
from app.runs.lease import Lease
from app.runs.threads import Threads
from app.store import schema, tables
from app.store.database import database_url

PRICE = Price(input=1, output=10)


class Bench:
    def __init__(self, settings, backend, stack):
        self.settings, self.backend, self._stack = settings, backend, stack
        self.configure()

    def configure(self, *, prices=None, **fields):
        self.settings = self.settings.model_copy(update=fields)
        prices = dict.fromkeys(ROLES, PRICE) if prices is None else prices
        self.threads = Threads(self.backend, Admission(self.settings, prices, _nothing, self.settings.allow_hosts))

    def executor(self, script):
        """`script(services, checkpointer)` stands where `advance` does."""
        return executor.Executor(self.backend, self.settings, Research(script, _nothing, 1e-6)).working()

    async def work(self, script):
        await self._stack.enter_async_context(self.executor(script))

    async def start(self, query="Why?", tenant="acme", **fields):
        return (await self.threads.start(tenant, ResearchRequest(query=query, **fields))).thread_id

    async def rested(self, thread_id, tenant="acme"):
        return await self.threads.get(tenant, thread_id, wait=30)

    async def run(self, script, **fields):
        """One thread, until it needs input or ends."""
        async with self.executor(script):
            return await self.rested(await self.start(**fields))

    async def log(self, thread_id):
        return [event async for event in self.threads.events("acme", thread_id, 0)]

    async def statuses(self, thread_id):
        return [event.data["status"] for event in await self.log(thread_id) if event.name == "status"]

    async def claim(self):
        """A lease that nobody renews, like a dead worker's."""
        return await Lease.claim(self.backend, "acme", self.settings.tenant_runs)

    async def age(self, seconds):
        """Move every thread that far into the past."""
        row = tables.threads.c
        async with self.backend.database.write() as connection:
            older = {"status_since": row.status_since - seconds, "renewed_at": row.renewed_at - seconds}
            await connection.execute(update(tables.threads).values(older))

    async def count(self, table):
        async with self.backend.database.read() as connection:
            return await connection.scalar(select(func.count()).select_from(text(table)))

    @staticmethod
    def outcome(summary="It is so."):
        sentence = Sentence(text=summary, support="supported")
        section = Section(heading="Summary", role="summary", blocks=[Block(sentences=[sentence])])
        lists = {name: [] for name in ("claims", "evidence", "sources", "facts", "conflicts", "coverage")}
        report = Report(title="Title", language="en", markdown=summary, sections=[section], **lists)
        return Outcome(status="completed", stop_reason="sufficient", report=report)

    async def finish(self, services, _):
        return self.outcome(f"About {services.job.request.query}")

    def asking(self, *questions, kind="clarification"):
        """A script that asks these in turn; a question's id is its text."""

        async def script(services, _):
            reply = services.job.reply
            open_questions = questions[questions.index(reply.in_reply_to) + 1 :] if reply else questions
            return (
                Pending(id=open_questions[0], kind=kind, question=open_questions[0])
                if open_questions
                else self.outcome()
            )

        return script

    @staticmethod
    async def until(condition):
        async with asyncio.timeout(30):
            while not (await found if asyncio.iscoroutine(found := condition()) else found):
                await asyncio.sleep(0.01)


async def _nothing(*_):
    return None


@asynccontextmanager
async def _bench(settings):
    async with AsyncExitStack() as stack:
        if not settings.embedded:
            schema.upgrade(database_url(settings))
        opening = open_embedded(settings) if settings.embedded else open_production(settings, serves_requests=True)
        backend = await stack.enter_async_context(opening)
        await stack.enter_async_context(backend.watchers.polling())
        yield Bench(settings, backend, stack)


@pytest.fixture(autouse=True)
def _quick_heartbeat(monkeypatch):
    monkeypatch.setattr(executor, "HEARTBEAT_SECONDS", 0.05)


@pytest.fixture
async def bench(deployment):
    async with _bench(deployment.settings()) as opened:
        yield opened


@pytest.fixture
async def embedded_bench(embedded):
    """For behaviour that no database has a part in."""
    async with _bench(embedded.settings()) as opened:
        yield opened


@pytest.fixture
async def production_bench(production):
    async with _bench(production.settings()) as opened:
        yield opened
