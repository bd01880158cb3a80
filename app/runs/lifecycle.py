"""A run's changes of status. Each commits together with its event and its webhook."""

from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from sqlalchemy import Row, insert, update

from app.domain.events import MessageEvent, StatusEvent, UsageEvent
from app.domain.notice import Failure
from app.domain.request import ResearchRequest
from app.domain.thread import FINAL_STATUSES, Pending, Status, Task
from app.domain.usage import Usage
from app.runs.locked import LockedThread
from app.runs.webhooks import post_webhook
from app.store.listing import set_labels
from app.store.tables import events, runs


async def begin_run(thread: LockedThread, request: ResearchRequest, task: Task, said: str = "") -> None:
    thread.run_id = uuid4().hex
    thread.log(MessageEvent(role="user", content=said or request.query))
    run = {
        "id": thread.run_id,
        "thread_id": thread.id,
        "first_event_id": thread.last_event_id,
        "created_at": datetime.now(UTC),
        "request": _stored(request),
        "metadata": request.metadata,
        "usage": Usage().model_dump(),
    }
    blank = {"status": "queued", "phase": "scoping", "warnings": [], "seconds": 0, "retries": 0}
    await thread.connection.execute(insert(runs), run | blank | task.model_dump(mode="json"))
    await set_labels(thread.connection, thread.row.tenant, thread.id, thread.row.created_at, request.metadata)
    thread.set(run_id=thread.run_id, kills=0)
    await move(thread, "queued")


async def retry_run(thread: LockedThread, request: ResearchRequest) -> None:
    """Any report stays until the run has another."""
    if thread.row.status == "incomplete":
        # No step is left to replay, and those that are done again have news of their own.
        await thread.connection.execute(update(events).where(events.c.run_id == thread.run_id).values(key=None))
    thread.set(kills=0)
    thread.set_run(request=_stored(request), retries=(await thread.run()).retries + 1)
    await move(thread, "queued")


async def move(
    thread: LockedThread,
    status: Status,
    *,
    pending: Pending | None = None,
    error: Failure | None = None,
    delay: float = 0,
) -> None:
    """`delay` keeps a queued run from the workers for so many seconds."""
    run = await thread.run()
    if thread.row.lease:
        _end_lease(thread, run)
    usage = thread.run_changes.get("usage", run.usage)
    if status in FINAL_STATUSES or (thread.row.lease and (usage["model_calls"] or usage["searches"])):
        await thread.book(usage)
    goes_on = status in ("queued", "running")
    # An outage outlasts a lease. Any other wait does only if the run is postponed for it.
    waiting = run.waiting if goes_on and run.waiting and (run.waiting["until"] or delay) else None
    thread.moved_to = status
    thread.set(status=status, status_since=thread.row.now, not_before=thread.row.now + delay if delay else 0)
    thread.set_run(status=status, pending=pending, error=error, waiting=waiting)
    thread.log(StatusEvent(status=status, phase=run.phase, pending=pending, waiting=waiting, error=error))
    if not goes_on:
        thread.set_run(outages=None, replies=None)
        if url := run.request.get("webhook_url"):
            await post_webhook(thread, url, run.metadata, status, status)


def _end_lease(thread: LockedThread, run: Row[Any]) -> None:
    """A holder that leaves by itself has just set the usage and the time. For any other, assume the worst."""
    usage = thread.run_changes.get("usage") or run.usage_if_lost or run.usage
    held = thread.changes.get("renewed_at", thread.row.renewed_at) - thread.row.status_since
    thread.set_run(usage=usage, usage_if_lost=None, seconds=thread.run_changes.get("seconds", run.seconds) + held)
    thread.set(lease=None, renewed_at=None)
    thread.log(UsageEvent(**usage))


def _stored(request: ResearchRequest) -> dict[str, Any]:
    return request.model_dump(mode="json", exclude_defaults=True)
