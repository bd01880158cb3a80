"""All that a tenant can do with its threads. Every front end goes through here."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from functools import partial

import structlog

from app.domain.errors import RateLimited, WrongState
from app.domain.events import LoggedEvent
from app.domain.report import Report
from app.domain.request import Budget, Reply, ResearchRequest
from app.domain.sources import Source
from app.domain.thread import FINAL_STATUSES, Message, Status, Task, Thread
from app.runs import caps, conversation
from app.runs.admission import Admission
from app.runs.backend import Backend
from app.runs.idempotency import Receipt
from app.runs.lifecycle import begin_run, move, retry_run
from app.runs.locked import LockedThread, locking
from app.runs.queue import backlog
from app.runs.streams import Streams, Subject
from app.store import calls, listing, tenants, views
from app.store.calls import CallPage
from app.store.listing import ThreadFilter, ThreadPage

__all__ = ["CallPage", "ThreadFilter", "ThreadPage", "Threads", "refuse_if_in_batch"]

log = structlog.get_logger()

_AT_REST: tuple[Status, ...] = ("needs_input", *FINAL_STATUSES)
_RETRIABLE: tuple[Status, ...] = ("failed", "cancelled", "incomplete")


class Threads:
    def __init__(self, backend: Backend, admission: Admission) -> None:
        self._backend = backend
        self._database = backend.database
        self._admission = admission
        self._streams = Streams(backend)

    async def start(
        self, tenant: str, request: ResearchRequest, idempotency_key: str | None = None, *, task: Task | None = None
    ) -> Thread:
        """With no `task`, the run is the job that the request itself asks for."""
        receipt = Receipt(self._database, tenant, idempotency_key, None, request, task)
        return await receipt.once(partial(self._begin, tenant, None, request, receipt, task))

    async def follow_up(
        self,
        tenant: str,
        thread_id: str,
        request: ResearchRequest,
        idempotency_key: str | None = None,
        *,
        task: Task | None = None,
    ) -> Thread:
        receipt = Receipt(self._database, tenant, idempotency_key, thread_id, request, task)
        return await receipt.once(partial(self._begin, tenant, thread_id, request, receipt, task))

    async def reply(self, tenant: str, thread_id: str, reply: Reply, idempotency_key: str | None = None) -> Thread:
        """Answer what the thread waits for or, after its end, ask a follow-up."""
        receipt = Receipt(self._database, tenant, idempotency_key, thread_id, reply)
        return await receipt.once(partial(self._reply, tenant, thread_id, reply, receipt))

    async def cancel(self, tenant: str, thread_id: str) -> Thread:
        """A run that has ended stays as it is."""
        async with self.changing(tenant, thread_id) as thread:
            if thread.row.status not in FINAL_STATUSES:
                await move(thread, "cancelled")
                log.info("run cancelled", tenant=tenant, thread_id=thread_id, run_id=thread.run_id)
            return await thread.view()

    async def retry(self, tenant: str, thread_id: str, budget: Budget | None = None) -> Thread:
        """`budget` replaces the run's. What the run has spent counts against it."""
        seen = await self.get(tenant, thread_id)
        request = await self.request_of(tenant, seen.run_id)
        if budget is not None:
            request = await self._admission.admit(tenant, request.model_copy(update={"budget": budget}))
        async with self.changing(tenant, thread_id) as thread:
            refuse_if_in_batch(thread, "Retry")
            if (status := thread.row.status) not in _RETRIABLE:
                raise WrongState(
                    f"Only a failed, cancelled or incomplete run can be retried, and this one is {status}."
                )
            if thread.run_id != seen.run_id:
                raise WrongState("The thread has moved on to another run.")
            await self._check_backlog(thread)
            await caps.charge_caller(thread, self._admission.prices)
            await retry_run(thread, request)
            return await thread.view()

    async def delete(self, tenant: str, thread_id: str) -> None:
        """A worker that runs the thread loses its lease with it."""
        async with self.changing(tenant, thread_id) as thread:
            refuse_if_in_batch(thread, "Delete")
            await thread.erase()

    async def get(self, tenant: str, thread_id: str, wait: float = 0) -> Thread:
        """`wait` holds the answer that many seconds at most, until the thread needs input or has ended."""
        thread = await self._database.query(views.thread, tenant, thread_id)
        if wait <= 0 or thread.status in _AT_REST:
            return thread
        await self._streams.wait_for(_AT_REST, Subject(tenant, thread_id), wait)
        return await self.get(tenant, thread_id)

    async def get_run(self, tenant: str, run_id: str, wait: float = 0) -> Thread:
        """The thread as of that run."""
        thread = await self._database.query(views.thread_as_of, tenant, run_id)
        if wait <= 0 or thread.status in _AT_REST:
            return thread
        await self._streams.wait_for(_AT_REST, Subject(tenant, thread.thread_id, run_id), wait)
        return await self.get_run(tenant, run_id)

    def events(self, tenant: str, thread_id: str, after: int = 0) -> AsyncIterator[LoggedEvent]:
        """Replay, then follow, to the latest run's final status."""
        return self._streams.follow(Subject(tenant, thread_id), after)

    async def run_events(self, tenant: str, run_id: str) -> AsyncIterator[LoggedEvent]:
        thread_id = (await self.get_run(tenant, run_id)).thread_id
        async for event in self._streams.follow(Subject(tenant, thread_id, run_id), 0):
            yield event

    async def request_of(self, tenant: str, run_id: str) -> ResearchRequest:
        return await self._database.query(views.request, tenant, run_id)

    async def messages(self, tenant: str, thread_id: str) -> list[Message]:
        return await self._database.query(views.messages, tenant, thread_id)

    async def report(self, tenant: str, thread_id: str, run_id: str | None = None) -> Report:
        return await self._database.query(views.report, tenant, thread_id, run_id)

    async def source(self, tenant: str, thread_id: str, source_id: str) -> Source:
        return await self._database.query(views.source, tenant, thread_id, source_id)

    async def calls(self, tenant: str, thread_id: str, run_id: str | None, cursor: str | None, limit: int) -> CallPage:
        return await self._database.query(calls.page, tenant, thread_id, run_id, cursor, limit)

    async def page(self, tenant: str, wanted: ThreadFilter) -> ThreadPage:
        return await self._database.query(listing.page, tenant, wanted)

    async def webhook_secret(self, tenant: str) -> str:
        async with self._database.write() as connection:
            return await tenants.webhook_secret(connection, tenant)

    def changing(self, tenant: str, thread_id: str) -> AbstractAsyncContextManager[LockedThread]:
        query = locking(views.owned(tenant, thread_id))
        return self._backend.changing(partial(LockedThread.find, query, views.no_such("thread", thread_id)))

    async def queue(self, thread: LockedThread, request: ResearchRequest, task: Task, said: str = "") -> None:
        """A further run, of a request that has been admitted. `said` stands for its query in the conversation."""
        await self._check_backlog(thread)
        await caps.charge_caller(thread, self._admission.prices)
        await begin_run(thread, request, task, said)

    async def _begin(
        self, tenant: str, thread_id: str | None, request: ResearchRequest, receipt: Receipt, task: Task | None = None
    ) -> Thread:
        request = await self._admission.admit(tenant, request)
        create = partial(LockedThread.create, tenant, request.query)
        async with self.changing(tenant, thread_id) if thread_id else self._backend.changing(create) as thread:
            if thread_id and thread.row.status not in FINAL_STATUSES:
                raise _busy(thread.row.status)
            await self.queue(thread, request, task or Task.of(request))
            await receipt.keep(thread)
            queued = await thread.view()
        log.info("run queued", tenant=tenant, thread_id=queued.thread_id, run_id=queued.run_id)
        return queued

    async def _reply(self, tenant: str, thread_id: str, reply: Reply, receipt: Receipt) -> Thread:
        # What a reply answers is fixed on arrival, so the loser of a race cannot answer the next question.
        seen = await self.get(tenant, thread_id)
        if seen.status in FINAL_STATUSES:
            main = await self.request_of(tenant, await self._database.query(views.main_run, tenant, thread_id))
            request = conversation.follow_up_request(main, seen.run_id, reply)
            return await self._begin(tenant, thread_id, request, receipt)
        if seen.pending is None:
            raise _busy(seen.status)
        conversation.check_answer(seen.pending, reply)
        async with self.changing(tenant, thread_id) as thread:
            if thread.last_event_id != seen.last_event_id:
                raise WrongState("That question is no longer open: another request got there first.")
            await caps.charge_caller(thread, self._admission.prices)
            thread.log(conversation.user_message(reply))
            thread.set_run(reply=reply.model_copy(update={"in_reply_to": seen.pending.id}))
            await move(thread, "queued")
            await receipt.keep(thread)
            return await thread.view()

    async def _check_backlog(self, thread: LockedThread) -> None:
        most = self._admission.settings.tenant_backlog
        if await backlog(thread.connection, thread.row.tenant) >= most:
            message = f"{most:,} of your runs already wait in the queue. Try again when some have started."
            raise RateLimited(message, retry_after=30, code="backlog_full")


def refuse_if_in_batch(thread: LockedThread, instead: str) -> None:
    """Whatever started the batch keeps the books of its runs."""
    if batch_id := thread.row.batch_id:
        raise WrongState(
            f"This thread is one part of the job {batch_id}. {instead} that instead.", code="part_of_batch"
        )


def _busy(status: Status) -> WrongState:
    return WrongState(f"The thread is {status}, and cannot take this message now. Wait for it, or cancel it.")
