import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime, timedelta

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from app.domain.request import Reply
from app.net import guarded_client
from app.runs import webhooks
from evals.standin import StandIn

LOOPBACK = ("127.0.0.1",)


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(webhooks, "BACKOFF_SECONDS", (0.01, 0.01))
    monkeypatch.setattr(webhooks, "POLL_SECONDS", 0.02)


@asynccontextmanager
async def couriers(bench, count=1, allow_hosts=LOOPBACK):
    """Leaves once the outbox is empty."""
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(guarded_client(allow_hosts))
        for _ in range(count):
            await stack.enter_async_context(webhooks.Courier(bench.backend, client).delivering())
        yield
        async with asyncio.timeout(30):
            while await bench.count("outbox"):
                await asyncio.sleep(0.01)


async def start(bench, standin, **fields):
    bench.configure(allow_hosts=LOOPBACK)
    return await bench.start(webhook_url=f"{standin.url}/hook", **fields)


async def test_each_pause_and_end_is_sent_once_and_signed_for_its_tenant(bench, standin):
    hook = standin.script("other", match="/hook", status=200, body={})
    await bench.work(bench.asking("Which?"))
    async with couriers(bench, count=3):
        asked = await bench.rested(await start(bench, standin, metadata={"ticket": "é7"}))
        await bench.threads.reply("acme", asked.thread_id, Reply(content="That."))
        done = await bench.rested(asked.thread_id)

    secret = await bench.threads.webhook_secret("acme")
    received = sorted(
        (Webhook(secret).verify(call.body, call.headers) for call in hook.taken), key=lambda one: one["event_id"]
    )
    for body, thread in zip(received, (asked, done), strict=True):
        assert abs(datetime.fromisoformat(body.pop("timestamp")) - thread.updated_at) < timedelta(minutes=1)
    assert received == [
        {
            "type": f"thread.{thread.status}",
            "thread_id": thread.thread_id,
            "run_id": thread.run_id,
            "event_id": thread.last_event_id,
            "status": thread.status,
            "metadata": {"ticket": "é7"},
        }
        for thread in (asked, done)
    ]
    with pytest.raises(WebhookVerificationError):
        Webhook(await bench.threads.webhook_secret("other")).verify(hook.taken[0].body, hook.taken[0].headers)


@pytest.mark.parametrize(("failures", "attempts"), [(1, 2), (9, 3)])
async def test_a_failed_delivery_is_retried_under_one_id_a_bounded_number_of_times(bench, standin, failures, attempts):
    standin.script("other", match="/hook", status=500, times=failures)
    standin.script("other", match="/hook", status=200, body={})
    async with couriers(bench):
        await bench.threads.cancel("acme", await start(bench, standin))

    calls = standin.meter.calls("other")
    assert [json.loads(call.body)["status"] for call in calls] == ["cancelled"] * attempts
    assert len({(call.headers["webhook-id"], call.body) for call in calls}) == 1


async def test_an_address_that_is_not_allowed_when_the_time_comes_gets_nothing(embedded_bench, standin):
    async with couriers(embedded_bench, allow_hosts=()):
        await embedded_bench.threads.cancel("acme", await start(embedded_bench, standin))

    assert standin.meter.calls() == []


async def test_a_courier_that_stops_first_sends_what_is_due(embedded_bench, standin):
    bench, hook = embedded_bench, standin.script("other", match="/hook", status=200, body={})
    await bench.threads.cancel("acme", await start(bench, standin))

    async with guarded_client(LOOPBACK) as client, webhooks.Courier(bench.backend, client).delivering():
        pass

    assert len(hook.taken) == 1


async def test_a_receiver_that_hangs_leaves_slots_for_the_others(bench, standin, monkeypatch):
    monkeypatch.setattr(webhooks, "_AT_ONCE", 8)
    monkeypatch.setattr(webhooks, "TIMEOUT_SECONDS", 600)
    stuck = standin.script("other", match="/hook", hang=True)
    for _ in range(12):
        await bench.threads.cancel("acme", await start(bench, standin))
    with StandIn() as other:
        hook = other.script("other", match="/hook", status=200, body={})
        async with couriers(bench):
            await stuck.reached()
            await bench.threads.cancel("acme", await start(bench, other))
            await bench.until(lambda: hook.taken)
            assert len(stuck.taken) <= 2
            stuck.release()
