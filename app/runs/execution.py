"""One run under one lease: give the graph its services, and record where it gets to."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import structlog
from langgraph.checkpoint.base import BaseCheckpointSaver
from sqlalchemy import select

from app.domain.errors import LeaseLost, ResearchError, Unavailable
from app.domain.events import ChangesEvent, MessageEvent
from app.domain.notice import Failure
from app.domain.ports import Meter, Services, Tools
from app.domain.report import Report
from app.domain.request import Reply, ResearchRequest
from app.domain.thread import Job, Outcome, Pending, Task, Turn
from app.domain.usage import Usage
from app.domain.waiting import Postponed, current_run
from app.runs import caps, metrics
from app.runs.checkpoints import LeasedCheckpointer
from app.runs.conversation import closing_message
from app.runs.events import LeasedEvents, log_once
from app.runs.lease import RETRY_SECONDS, Lease
from app.runs.lifecycle import move
from app.runs.locked import LockedThread
from app.runs.meter import LeasedMeter
from app.runs.sources import LeasedSources
from app.runs.waiting import LeasedWaiter
from app.runs.webhooks import post_webhook
from app.settings.runs import RunSettings
from app.store import views
from app.store.database import outages
from app.store.tables import runs
from app.tracing import Attributes, span

log = structlog.get_logger()

Ending = Pending | Outcome | Failure | None  # None: the run goes back into the queue


@dataclass(frozen=True)
class Research:
    """What `wiring` hands over to execute runs with."""

    advance: Callable[[Services, BaseCheckpointSaver[str]], Awaitable[Pending | Outcome]]
    tools_for: Callable[[Job, Meter], Awaitable[Tools]]
    token_price: float = 0
    house_instructions: str | None = None


class Execution:
    def __init__(self, lease: Lease, research: Research, settings: RunSettings) -> None:
        self.lease = lease
        self._settings = settings
        self._research = research
        self._meter: LeasedMeter | None = None
        self._waiter: LeasedWaiter | None = None

    async def run(self) -> None:
        lease = self.lease
        structlog.contextvars.bind_contextvars(tenant=lease.tenant, thread_id=lease.thread_id, run_id=lease.run_id)
        log.info("run started")
        with suppress(LeaseLost), metrics.ACTIVE_RUNS.track_inprogress(), metrics.LEASE_SECONDS.time():
            await self._release(await self._reach_ending())

    async def hand_over(self) -> None:
        """Put the run back in the queue, once `run` has been cancelled."""
        with suppress(LeaseLost):
            await self._release(None)

    async def _reach_ending(self) -> Ending:
        try:
            with span("invoke_agent deepresearch", self._about(), expected=(LeaseLost, Postponed)):
                return await self._advance()
        except LeaseLost:
            raise
        except Postponed:
            return None
        except ResearchError as error:
            log.warning("run failed", code=error.code, reason=error.message)
            return Failure.of(error)
        except Exception as error:  # a bug must end its run, and no other
            log.exception("run failed", code="internal_error")
            message = f"An unexpected {type(error).__name__} stopped the run. The server's log has the details."
            return Failure(code="internal_error", message=message, retryable=True)

    def _about(self) -> Attributes:
        return {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": "deepresearch",
            "gen_ai.conversation.id": self.lease.thread_id,
            "deepresearch.run_id": self.lease.run_id,
            "deepresearch.tenant": self.lease.tenant,
        }

    async def _advance(self) -> Pending | Outcome:
        job, meter, waiter = await self.lease.write(self._load)
        self._meter, self._waiter = meter, waiter
        current_run.set(waiter)
        sources, events = LeasedSources(self.lease), LeasedEvents(self.lease)
        while True:
            # The ports wait out an outage themselves, but a search of uploaded documents does not.
            with suppress(Unavailable), outages():
                services = Services(job, await self._research.tools_for(job, meter), sources, events, meter)
                return await self._research.advance(services, LeasedCheckpointer(self.lease))
            await asyncio.sleep(RETRY_SECONDS)

    async def _load(self, thread: LockedThread) -> tuple[Job, LeasedMeter, LeasedWaiter]:
        run = await thread.run()
        messages = await views.messages(thread.connection, self.lease.tenant, thread.id, until=run.first_event_id)
        query = select(*runs.c["kind", "input", "is_aside", "replies"]).where(runs.c.id == run.id)
        stored = (await thread.connection.execute(query)).one()
        job = Job(
            thread_id=thread.id,
            run_id=thread.run_id,
            tenant=self.lease.tenant,
            request=_with_house_style(ResearchRequest.model_validate(run.request), self._research.house_instructions),
            task=Task(**stored._mapping),
            today=run.created_at.date(),
            conversation=[Turn(role=message.role, content=message.content) for message in messages],
            earlier=await _earlier_report(thread, run.is_aside),
            reply=run.reply and Reply.model_validate(run.reply),
            retries=run.retries,
        )
        usage = Usage.model_validate(run.usage)
        price, keeps_calls = self._research.token_price, self._settings.call_days > 0
        meter = LeasedMeter(self.lease, job.request.budget, usage, run.seconds, price, keeps_calls)
        meter.cap = await caps.ceiling_of(thread, usage)
        if not usage.model_calls:  # the cap ran out while it was queued
            caps.require_a_report(meter.cap, price)
        waiter = LeasedWaiter(self.lease, run, stored.replies or {}, meter.stopwatch, self._settings.outage_seconds)
        return job, meter, waiter

    async def _release(self, ending: Ending) -> None:
        async def change(thread: LockedThread) -> str | None:
            thread.set(renewed_at=thread.row.now)
            if self._meter:
                await self._meter.close(thread)
                if isinstance(ending, Outcome) and self._meter.is_held_by_cap:
                    await caps.explain_budget(thread)
            if ending is None and self._waiter:
                await self._waiter.requeue(thread)
            else:
                await _record(thread, ending)
            return thread.moved_to

        status = await self.lease.write(change)
        metrics.LEASES_ENDED.labels(status).inc()
        log.info("run released", status=status, thread_id=self.lease.thread_id, run_id=self.lease.run_id)


async def _record(thread: LockedThread, ending: Ending) -> None:
    match ending:
        case Pending():
            await log_once(thread, f"pending:{ending.id}", [MessageEvent(role="assistant", content=ending.question)])
            await move(thread, "needs_input", pending=ending)
        case Outcome():
            await _record_outcome(thread, ending)
        case Failure():
            await move(thread, "failed", error=ending)
        case None:
            await move(thread, "queued")


async def _record_outcome(thread: LockedThread, outcome: Outcome) -> None:
    report, run = outcome.report, await thread.run()
    thread.set_run(report=report, stop_reason=outcome.stop_reason, memory=outcome.memory)
    thread.set_run(is_aside=run.is_aside and not outcome.replaces_report)
    thread.log(MessageEvent(role="assistant", content=outcome.message) if outcome.message else closing_message(report))
    if report.changes:
        thread.log(ChangesEvent(changes=report.changes))
        if url := run.request.get("webhook_url"):
            await post_webhook(thread, url, run.metadata, "changed", outcome.status)
    await move(thread, outcome.status)


def _with_house_style(request: ResearchRequest, house: str | None) -> ResearchRequest:
    """Added here and never stored, so that a follow-up does not get it twice."""
    return request.model_copy(update={"instructions": "\n\n".join(filter(None, (house, request.instructions))) or None})


async def _earlier_report(thread: LockedThread, is_aside: bool) -> Report | None:
    reported = select(runs.c.report).where(runs.c.thread_id == thread.id, runs.c.report.is_not(None))
    reported = reported.where(runs.c.id != thread.run_id)  # a retried run may have one of its own
    reported = reported if is_aside else reported.where(~runs.c.is_aside)
    report = await thread.connection.scalar(reported.order_by(*views.MAIN_FIRST).limit(1))
    return Report.model_validate(report) if report else None
