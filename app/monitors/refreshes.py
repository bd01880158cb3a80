"""Starting a refresh, from the last one's memory and from what the runs since then searched and saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.errors import WrongState
from app.domain.events import SearchEvent, SourceEvent
from app.domain.plan import Plan, SubQuestion
from app.domain.refresh import ASKING, KIND, Watch
from app.domain.request import MAX_SUB_QUESTIONS, ResearchRequest
from app.domain.schedule import RefreshRequest
from app.domain.thread import FINAL_STATUSES, Task, Thread
from app.runs.admission import Admission
from app.runs.idempotency import Receipt
from app.runs.locked import LockedThread
from app.runs.threads import Threads, refuse_if_in_batch
from app.store import views
from app.store.database import Database
from app.store.tables import events, runs
from app.text.urls import source_id

_QUESTIONS = ("report", "answer", KIND)  # the kinds of run that answer one


@dataclass(frozen=True)
class Footing:
    """It holds for as long as the thread has no further event."""

    last_event_id: int
    request: ResearchRequest
    watch: Watch


async def _footing_of(connection: AsyncConnection, tenant: str, thread_id: str) -> Footing:
    """Raises WrongState where there is nothing to refresh."""
    thread = await views.thread(connection, tenant, thread_id)
    line = await _line_of_reports(connection, thread_id)
    if not line:
        raise _no_report(thread)
    require_a_question(line[0].kind)
    request, watch = await views.request(connection, tenant, line[0].id), None
    for run in reversed(line):
        watch = await _watch_after(run, watch, connection)
    assert watch
    return Footing(thread.last_event_id, request, watch)


def require_a_question(kind: str) -> None:
    if kind not in _QUESTIONS:
        message = f"Only a report or an answer can be refreshed. This thread is a {kind} job: start that again."
        raise WrongState(message, code="not_refreshable")


def _no_report(thread: Thread) -> WrongState:
    cure = "Retry it first." if thread.status in FINAL_STATUSES else "Wait for its end."
    return WrongState(f"The thread has no report to refresh: its status is {thread.status}. {cure}", code="no_report")


async def _line_of_reports(connection: AsyncConnection, thread_id: str) -> Sequence[Row[Any]]:
    """The run with the thread's report and those that it follows up, back to a refresh. An answer follows up none."""
    query = select(*runs.c["id", "kind", "is_aside", "brief", "plan", "created_at"])
    query = query.where(runs.c.thread_id == thread_id, runs.c.report.is_not(None)).order_by(*views.MAIN_FIRST)
    rows = (await connection.execute(query)).all()
    line = [row for row in rows if not row.is_aside] or rows[:1]
    return line[: next((at + 1 for at, row in enumerate(line) if row.kind == KIND), None)]


async def _watch_after(run: Row[Any], before: Watch | None, connection: AsyncConnection) -> Watch:
    if run.kind == KIND:
        return Watch.model_validate(await connection.scalar(select(runs.c.memory).where(runs.c.id == run.id)))
    query = select(*events.c["name", "data", "created_at"]).where(events.c.run_id == run.id).order_by(events.c.id)
    told = (await connection.execute(query.where(events.c.name.in_([SearchEvent.name, SourceEvent.name])))).all()
    searches = [SearchEvent(**row.data) for row in told if row.name == SearchEvent.name]
    found = [SourceEvent(**row.data) for row in told if row.name == SourceEvent.name]
    # A folder is indexed before its first search is answered.
    since = told[0].created_at if told else run.created_at
    watch = before or Watch(brief="", sub_questions=[], day=run.created_at.date(), since=since)
    watch.brief = run.brief or watch.brief
    watch.sub_questions = _merged(_as_searched(run.plan, searches), watch.sub_questions)
    cited = await connection.scalar(select(runs.c.report["sources"]).where(runs.c.id == run.id))
    watch.seen |= {source_id(each.url): each.source_id for each in found}
    watch.seen |= {source_id(each["url"]): each["id"] for each in cited if source_id(each["url"]) not in watch.seen}
    watch.found_by |= {source_id(each.url): each.query for each in reversed(found) if each.query}
    return watch


def _as_searched(plan: dict[str, Any] | None, searches: list[SearchEvent]) -> list[SubQuestion]:
    """With the queries that were tried, or else those that were planned."""
    sub_questions = Plan(**plan).sub_questions if plan else []
    for index, each in enumerate(sub_questions):
        tried = [search.query for search in searches if search.sub_question == index]
        each.queries = list(dict.fromkeys(tried or each.queries or [each.question]))
    return sub_questions


def _merged(later: list[SubQuestion], earlier: list[SubQuestion]) -> list[SubQuestion]:
    asked = {each.question for each in later}
    return [*later, *(each for each in earlier if each.question not in asked)][:MAX_SUB_QUESTIONS]


class Refreshes:
    def __init__(self, database: Database, threads: Threads, admission: Admission) -> None:
        self._database = database
        self._threads = threads
        self._admission = admission

    async def start(
        self, tenant: str, thread_id: str, asked: RefreshRequest, idempotency_key: str | None = None
    ) -> Thread:
        receipt = Receipt(self._database, tenant, idempotency_key, thread_id, Task(kind=KIND), asked)
        return await receipt.once(partial(self._start, tenant, thread_id, asked, receipt))

    async def prepare(self, tenant: str, thread_id: str, asked: RefreshRequest) -> Footing:
        """All that can be read and checked before the thread is locked. Raises why it cannot be refreshed."""
        footing = await self._database.query(_footing_of, tenant, thread_id)
        return replace(footing, request=await self.admit(tenant, footing.request, asked))

    async def admit(self, tenant: str, request: ResearchRequest, asked: RefreshRequest) -> ResearchRequest:
        """A named document that is gone is a change to tell of, and no longer a mistake in the request."""
        options = {"budget": asked.budget or request.budget, "webhook_url": asked.webhook_url or request.webhook_url}
        admitted = await self._admission.admit(tenant, request.model_copy(update=options | {"documents": []}))
        return admitted.model_copy(update={"documents": request.documents})

    async def queue(self, thread: LockedThread, footing: Footing) -> None:
        """It is an aside until it has a report, so the thread keeps its own while it runs and if it fails."""
        task = Task(kind=KIND, input=footing.watch.model_dump(mode="json"), is_aside=True)
        await self._threads.queue(thread, footing.request, task, ASKING)

    async def _start(self, tenant: str, thread_id: str, asked: RefreshRequest, receipt: Receipt) -> Thread:
        footing = await self.prepare(tenant, thread_id, asked)
        async with self._threads.changing(tenant, thread_id) as thread:
            refuse_if_in_batch(thread, "Repeat")
            if not is_free(thread, footing):
                raise WrongState("The thread is busy with another run. Wait for it, or cancel it.")
            await self.queue(thread, footing)
            await receipt.keep(thread)
            return await thread.view()


def is_free(thread: LockedThread, footing: Footing) -> bool:
    return thread.row.status in FINAL_STATUSES and thread.last_event_id == footing.last_event_id
