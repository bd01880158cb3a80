"""Delivering the outbox, signed as Standard Webhooks. A row commits with its status change and goes when delivered."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import httpx
import structlog
from pydantic import BaseModel
from sqlalchemy import Row, delete, func, insert, select, tuple_, update
from sqlalchemy.ext.asyncio import AsyncConnection
from standardwebhooks import Webhook

from app.domain.errors import Unavailable
from app.domain.events import WebhookBody
from app.net import AddressRefused
from app.runs import metrics
from app.runs.backend import Backend
from app.runs.locked import LockedThread
from app.runs.periodic import STOP_SECONDS, repeating
from app.store.columns import Clock
from app.store.tables import outbox
from app.store.tenants import webhook_secret

log = structlog.get_logger()

BACKOFF_SECONDS = (1, 3, 10, 30, 120, 600, 3_600, 10_800, 28_800, 43_200)  # about a day in all
TIMEOUT_SECONDS = 15
POLL_SECONDS = 2
_CLAIM_SECONDS = 2 * TIMEOUT_SECONDS  # then another worker may assume that this one died
_AT_ONCE = 100
_FREE_FOR_EACH_HELD = 3  # a host takes a slot only while this many are free for each that it holds

_KEY = tuple_(outbox.c.thread_id, outbox.c.event_id)
_TURN = func.row_number().over(partition_by=outbox.c.host, order_by=outbox.c.due_at).label("turn")
# Every host's first, then every host's second.
_DUE = (
    select(*_KEY.clauses, outbox.c.host, _TURN)
    .where(outbox.c.due_at <= Clock())
    .order_by(_TURN, outbox.c.due_at)
    .limit(10 * _AT_ONCE)
)


async def post_webhook(thread: LockedThread, url: str, metadata: dict[str, Any], happened: str, status: str) -> None:
    """Put the thread's last event in the outbox."""
    about = {"thread_id": thread.id, "event_id": thread.last_event_id}
    news = {"type": f"thread.{happened}", "timestamp": thread.row.now, "status": status}
    body = WebhookBody.model_validate(about | news | {"run_id": thread.run_id, "metadata": metadata})
    await post(thread.connection, thread.row.tenant, url, (thread.id, thread.last_event_id), body)
    thread.has_webhook = True


async def post(connection: AsyncConnection, tenant: str, url: str, key: tuple[str, int], body: BaseModel) -> None:
    """`key` is a thread, whose deletion withdraws the delivery, and a number that it has not used."""
    host = urlsplit(url).netloc.rpartition("@")[2].lower()
    delivery = {"thread_id": key[0], "event_id": key[1], "tenant": tenant, "url": url, "host": host, "attempts": 0}
    await connection.execute(insert(outbox).values(**delivery, due_at=Clock(), payload=body.model_dump(mode="json")))


class Courier:
    def __init__(self, backend: Backend, client: httpx.AsyncClient) -> None:
        self._backend = backend
        self._client = client
        self._sending: dict[asyncio.Task[None], str] = {}  # and to which host

    @asynccontextmanager
    async def delivering(self) -> AsyncIterator[None]:
        try:
            async with repeating(self._send_due, POLL_SECONDS, self._backend.webhook_due):
                yield
        finally:
            # `ask` throws its database away, so what is due now has no later chance.
            with suppress(Unavailable, TimeoutError):
                await asyncio.wait_for(self._send_due(), STOP_SECONDS)
            if self._sending:
                _, late = await asyncio.wait(self._sending, timeout=STOP_SECONDS)
                for task in late:
                    task.cancel()

    async def _send_due(self) -> None:
        """Each is sent by a task of its own, so that a slow receiver holds up no other."""
        for row, secret in await self._claim():
            task = asyncio.create_task(self._deliver(row, secret))
            self._sending[task] = row.host
            task.add_done_callback(self._free_place)

    def _free_place(self, task: asyncio.Task[None]) -> None:
        del self._sending[task]
        self._backend.webhook_due.set()

    def _given_slots(self, due: Iterable[Row[Any]]) -> Iterator[tuple[str, int]]:
        """The more slots are taken, the fewer a host may hold, so receivers that hang leave some for the rest."""
        held, free = Counter(self._sending.values()), _AT_ONCE - len(self._sending)
        for row in due:
            if held[row.host] * _FREE_FOR_EACH_HELD < free:
                held[row.host] += 1
                free -= 1
                yield row.thread_id, row.event_id

    async def _claim(self) -> list[tuple[Row[Any], str]]:
        async with self._backend.database.read() as connection:
            due = list(self._given_slots(await connection.execute(_DUE)))
        if not due:
            return []
        still_due = select(*_KEY.clauses).where(_KEY.in_(due), outbox.c.due_at <= Clock())
        claim = update(outbox).where(_KEY.in_(still_due.with_for_update(skip_locked=True))).returning(outbox)
        async with self._backend.database.write() as connection:
            claimed = await connection.execute(claim.values(due_at=Clock() + _CLAIM_SECONDS))
            return [(row, await webhook_secret(connection, row.tenant)) for row in claimed.all()]

    async def _deliver(self, row: Row[Any], secret: str) -> None:
        problem = await self._post(row, secret)
        again = problem is not None and row.attempts < len(BACKOFF_SECONDS)
        outcome = "retried" if again else "abandoned" if problem else "delivered"
        metrics.WEBHOOKS.labels(outcome).inc()
        # The URL stays out of the log: receivers put tokens in it.
        log.info(f"webhook {outcome}", thread_id=row.thread_id, run_id=row.payload.get("run_id"), problem=problem)
        try:
            await self._settle(row, again=again)
        except Unavailable:
            log.warning("webhook not settled; it will be sent again", thread_id=row.thread_id)

    async def _post(self, row: Row[Any], secret: str) -> str | None:
        """What went wrong, if anything. The reply's body is never read."""
        message_id, now, body = f"msg_{row.thread_id}_{row.event_id}", datetime.now(UTC), json.dumps(row.payload)
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(secret).sign(message_id, now, body),
        }
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                self._client.stream("POST", row.url, content=body, headers=headers) as response,
            ):
                return None if response.is_success else f"HTTP {response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, AddressRefused, TimeoutError) as error:
            return type(error).__name__

    async def _settle(self, row: Row[Any], *, again: bool) -> None:
        this = (outbox.c.thread_id == row.thread_id) & (outbox.c.event_id == row.event_id)
        async with self._backend.database.write() as connection:
            if again:
                later = {"attempts": row.attempts + 1, "due_at": Clock() + BACKOFF_SECONDS[row.attempts]}
                await connection.execute(update(outbox).where(this).values(later))
            else:
                await connection.execute(delete(outbox).where(this))
