"""A limit or an outage delays a run. Scripts stand for the graph, and call the stand-in through the real client."""

import asyncio
from contextlib import aclosing

import pytest
from pydantic import BaseModel

from app.analysts.client import Call, ModelClient, Models, attempts
from app.domain.request import Budget
from app.research.judging import in_time
from app.runs import executor, waiting
from app.runs.sweeper import Sweeper
from app.settings import load_settings


class Said(BaseModel):
    text: str


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(attempts, "BACKOFF", lambda state: 0.001)
    monkeypatch.setattr(executor, "POLL_SECONDS", 0.05)
    for name in ("ANNOUNCE_AFTER_SECONDS", "QUIET_SECONDS", "FIRST_DELAY_SECONDS", "LONGEST_DELAY_SECONDS"):
        monkeypatch.setattr(waiting, name, 0.1)


@pytest.fixture
async def asks(standin, request):
    """Makes a script that asks about each word, side by side."""
    bench = next(name for name in request.fixturenames if name.endswith("bench"))
    standin.respond = lambda _: '{"text": "So."}'
    async with aclosing(Models(load_settings(openai_base_url=standin.model_url, model="stand-in"))) as models:
        await models.warm()

        def script(*words):
            async def ask(services, word):
                call = Call("reader", "report", "Say.", word or services.job.request.query, [], "", 50, reply=Said)
                await in_time(services, "report", lambda: ModelClient(models, services.meter).ask(call))

            async def advance(services, _):
                await asyncio.gather(*(ask(services, word) for word in words or [""]))
                return request.getfixturevalue(bench).outcome()

            return advance

        yield script


async def until_postponed(bench, thread_id):
    async for event in bench.threads.events("acme", thread_id, 0):
        if event.name == "status" and event.data["status"] == "queued" and event.data["waiting"]:
            return event.data["waiting"]
    raise AssertionError("The run was never postponed")


async def test_a_run_waits_out_an_outage_without_its_slot_and_says_so(bench, asks, standin):
    bench.configure(outage_seconds=60, worker_slots=1)
    outage = standin.script("chat", match="Unlucky", status=503)
    await bench.work(asks())
    thread_id = await bench.start("Unlucky")
    assert (await until_postponed(bench, thread_id))["service"] == "stand-in"
    assert (await bench.rested(await bench.start())).status == "completed"
    waits = (await bench.threads.get("acme", thread_id)).waiting
    assert (waits.reason, round((waits.until - waits.since).total_seconds())) == ("outage", 60)
    assert "503" in waits.message
    outage.release()
    thread = await bench.rested(thread_id)
    assert (thread.status, thread.waiting, thread.warnings, thread.usage.model_calls) == ("completed", None, [], 1)


async def test_calls_beside_the_one_that_failed_are_paid_for_once(embedded_bench, asks, standin):
    bench = embedded_bench
    bench.configure(outage_seconds=60)
    outage, slow = standin.script("chat", match="down", status=503), standin.script("chat", match="slow", hang=True)
    await bench.work(asks("quick", "slow", "down"))
    thread_id = await bench.start()
    await outage.reached(6)
    await asyncio.sleep(0.4)
    slow.release()
    await outage.reached(8)
    outage.release()
    thread = await bench.rested(thread_id)
    assert (thread.status, thread.usage.model_calls, thread.usage.estimated) == ("completed", 3, False)
    assert standin.meter.totals().model_calls == 3


async def test_past_the_allowance_the_call_fails(embedded_bench, asks, standin):
    embedded_bench.configure(outage_seconds=0.6)
    standin.script("chat", status=503)
    thread = await embedded_bench.run(asks())
    assert (thread.status, thread.error.code, thread.waiting) == ("failed", "model_failed", None)
    assert (await embedded_bench.statuses(thread.thread_id)).count("queued") > 1


@pytest.mark.parametrize(
    "fault", [{"status": 401}, {"status": 402}, {"drop": True}, {"status": 429, "headers": {"Retry-After": "7200"}}]
)
async def test_what_waiting_would_not_cure_fails_at_once(embedded_bench, asks, standin, fault):
    embedded_bench.configure(outage_seconds=900)
    standin.script("chat", **fault)
    thread = await embedded_bench.run(asks())
    assert await embedded_bench.statuses(thread.thread_id) == ["queued", "running", "failed"]


async def test_a_prompt_that_fails_while_others_are_answered_is_no_outage(embedded_bench, asks, standin, monkeypatch):
    monkeypatch.setattr(attempts, "BACKOFF", lambda state: 0.2)
    embedded_bench.configure(outage_seconds=900)
    cursed = standin.script("chat", match="Cursed", status=500)
    await embedded_bench.work(asks())
    thread_id = await embedded_bench.start("Cursed")
    await cursed.reached(2)
    await embedded_bench.start()
    assert (await embedded_bench.statuses(thread_id))[-1] == "failed"
    assert len(cursed.taken) == 6


@pytest.mark.parametrize("status", [429, 503])
async def test_waiting_takes_nothing_from_the_time_budget(embedded_bench, asks, standin, monkeypatch, status):
    monkeypatch.setattr("app.runs.admission.LEAST_SECONDS", 1)
    embedded_bench.configure(outage_seconds=60)
    standin.script("chat", status=status, headers={"Retry-After": "0.25"}, times=7)
    thread = await embedded_bench.run(asks(), budget=Budget(max_seconds=2))
    assert thread.status == "completed"
    told = [event.data["waiting"] for event in await embedded_bench.log(thread.thread_id) if event.name == "status"]
    assert {429: "rate_limit", 503: "outage"}[status] in {each["reason"] for each in told if each}


async def test_a_run_that_is_long_in_line_gives_up_its_slot_and_is_no_outage(
    embedded_bench, asks, standin, monkeypatch
):
    monkeypatch.setattr(waiting.LeasedWaiter, "hold_seconds", 0.3)
    monkeypatch.setattr(waiting, "OUT_OF_LINE_SECONDS", 0.2)
    embedded_bench.configure(outage_seconds=0)
    spent = {"x-ratelimit-limit-requests": "30", "x-ratelimit-remaining-requests": "0"}
    standin.script("chat", status=429, headers=spent, times=1)
    await embedded_bench.work(asks())
    thread_id = await embedded_bench.start()
    assert (await until_postponed(embedded_bench, thread_id))["reason"] == "rate_limit"
    thread = await embedded_bench.rested(thread_id)
    assert (thread.status, thread.waiting, len(standin.meter.calls("chat"))) == ("completed", None, 2)


async def test_a_postponed_run_can_be_cancelled(embedded_bench, asks, standin):
    embedded_bench.configure(outage_seconds=900)
    standin.script("chat", status=429, headers={"Retry-After": "600"})
    await embedded_bench.work(asks())
    thread_id = await embedded_bench.start()
    assert (await until_postponed(embedded_bench, thread_id))["reason"] == "rate_limit"
    await asyncio.sleep(0.4)
    thread = await embedded_bench.threads.cancel("acme", thread_id)
    assert (thread.status, thread.waiting, len(standin.meter.calls("chat"))) == ("cancelled", None, 1)


async def test_calls_are_kept_for_so_many_days_and_go_with_their_thread(bench, asks):
    first, _ = await bench.run(asks("a", "b")), await bench.run(asks("c"))
    await bench.threads.delete("acme", first.thread_id)
    await Sweeper(bench.backend, bench.settings).sweep_by_age()
    assert await bench.count("calls") == 1
    bench.configure(call_days=0)
    await bench.run(asks("d"))
    assert await bench.count("calls") == 1
    await Sweeper(bench.backend, bench.settings).sweep_by_age()
    assert await bench.count("calls") == 0
