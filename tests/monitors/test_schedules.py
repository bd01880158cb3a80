"""Schedules. Time is passed by moving a schedule's next turn, and workers by calling on them."""

import asyncio
import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select, update

from app.domain.errors import InvalidInput, WrongState
from app.domain.request import Reply, ResearchRequest
from app.domain.schedule import ScheduleRequest
from app.monitors import pruning
from app.store.tables import runs, schedules, sources
from app.tenants.keys import current_caller
from evals.harness.service import running
from evals.standin import Article, Corpus

TENANT = "default"
DAY = 86_400

embedded_only = pytest.mark.parametrize("deployment", ["embedded"], indirect=True)


class Monitor:
    def __init__(self, service, standin, thread_id):
        self.service, self.standin, self.id = service, standin, thread_id

    @classmethod
    async def start(cls, service, standin):
        standin.script("other", match="/hook", status=200)
        publish(standin, 42)
        thread = await service.threads.start(TENANT, ResearchRequest(query="What is the Arnholt ferry's budget?"))
        monitor = cls(service, standin, thread.thread_id)
        await monitor.thread()
        return monitor

    async def schedule(self, every_hours=24, **fields):
        asked = ScheduleRequest(every_hours=every_hours, webhook_url=f"{self.standin.url}/hook", **fields)
        return (await self.service.schedules.set(TENANT, self.id, asked)).schedule

    async def thread(self):
        return await self.service.threads.get(TENANT, self.id, wait=60)

    async def make_due(self, seconds_ago=0.1):
        live = update(schedules).where(schedules.c.due_at.is_not(None))
        await self.execute(live.values(due_at=time.time() - seconds_ago))

    async def turn(self, seconds_ago=0.1):
        """Three workers notice it at once."""
        await self.make_due(seconds_ago)
        for _ in ("queued", "settled"):
            await asyncio.gather(*(self.service.schedules.take_turns() for _ in range(3)))
            thread = await self.thread()
        return thread

    async def count(self, table):
        return (await self.execute(select(func.count()).select_from(table))).scalar_one()

    async def execute(self, statement):
        async with self.service.database.write() as connection:
            return await connection.execute(statement)

    async def hooks(self, count):
        async with asyncio.timeout(30):
            while len(calls := [each for each in self.standin.meter.calls("other") if each.path == "/hook"]) < count:
                await asyncio.sleep(0.02)
        return sorted(call.request["type"].removeprefix("thread.") for call in calls)


def publish(standin, millions, day=1):
    text = f"The budget for the Arnholt ferry is {millions} million crowns.\nLast updated: {day} May 2026"
    standin.corpus = Corpus([Article("memo", "Memo", text)])


@pytest.fixture
def deployment(request):
    deployed = request.getfixturevalue(getattr(request, "param", "production"))
    deployed.environment |= {"RESEARCH_ALLOW_HOSTS": "127.0.0.1", "RESEARCH_SCHEDULE_RUNS": "6"}
    deployed.environment["RESEARCH_RETENTION_DAYS"] = "30"
    return deployed


@pytest.fixture
async def monitor(service, standin):
    return await Monitor.start(service, standin)


@pytest.mark.parametrize("deployment", ["embedded", "production"], indirect=True)
async def test_a_turn_fires_once_and_thread_changed_comes_only_with_a_change(monitor, standin):
    schedule = await monitor.schedule()
    assert abs(schedule.next_at.timestamp() - time.time() - DAY) < 60
    assert (await monitor.schedule()).next_at == schedule.next_at

    quiet = await monitor.turn()
    publish(standin, 99)
    changed = await monitor.turn()

    assert (await monitor.count(runs), quiet.report.changes, len(changed.report.changes)) == (3, [], 1)
    assert await monitor.hooks(3) == ["changed", "completed", "completed"]
    assert changed.schedule.next_at.timestamp() > time.time() + DAY - 60
    await monitor.service.schedules.remove(TENANT, monitor.id)
    assert ((await monitor.turn()).schedule, await monitor.count(runs)) == (None, 3)


@embedded_only
async def test_after_an_outage_one_turn_runs_and_the_schedule_keeps_its_time_of_day(deployment, standin):
    async with running(deployment.settings()) as service:
        monitor = await Monitor.start(service, standin)
        await monitor.schedule()
    async with running(deployment.settings()) as monitor.service:
        thread = await monitor.turn(seconds_ago=5.25 * DAY)

        assert await monitor.count(runs) == 2
        assert abs(thread.schedule.next_at.timestamp() - time.time() - 0.75 * DAY) < 60


@embedded_only
async def test_a_turn_is_skipped_while_the_thread_is_busy(monitor, standin):
    await monitor.schedule()
    held = standin.script("chat", hang=True)
    await monitor.service.threads.reply(TENANT, monitor.id, Reply(content="Make it shorter"))
    await monitor.make_due()
    await monitor.service.schedules.take_turns()
    held.release()
    await monitor.thread()
    await monitor.service.schedules.take_turns()

    assert (await monitor.count(runs), (await monitor.thread()).schedule.failures) == (2, 0)


@embedded_only
async def test_it_stops_with_a_notice_after_three_failures_in_a_row_and_can_be_started_again(monitor, standin):
    await monitor.schedule()
    standin.script("search", status=401, times=2)
    assert [(await monitor.turn()).schedule.failures for _ in range(2)] == [1, 0]
    standin.script("search", status=401)

    *_, thread = [await monitor.turn() for _ in range(4)]

    assert (thread.schedule.stopped.code, thread.schedule.next_at) == ("repeated_failures", None)
    assert "TAVILY_API_KEY" in thread.schedule.stopped.message
    assert (thread.warnings[-1].code, await monitor.count(runs)) == ("schedule_stopped", 6)
    assert (await monitor.hooks(6)).count("schedule_stopped") == 1
    with pytest.raises(WrongState, match="holds 6 runs"):
        await monitor.schedule()


@embedded_only
async def test_turns_are_charged_to_the_key_that_set_them_within_its_cap_until_it_is_revoked(monitor, standin):
    keys = monitor.service.keys
    caller = await keys.caller_of(await keys.create(TENANT))
    token = current_caller.set(caller)
    await monitor.schedule(budget={"max_tokens": 20_000})
    current_caller.reset(token)
    publish(standin, 99)

    thread = await monitor.turn()

    spent = (await keys.spent_this_month(caller.key_id)).tokens
    assert spent == thread.usage.input_tokens + thread.usage.output_tokens > 0
    assert thread.request.budget.max_tokens == 20_000
    await keys.cap(caller.key_id, monthly_tokens=spent)
    assert (await monitor.turn()).schedule.last_failure.code == "monthly_cap"
    await keys.revoke(caller.key_id)
    assert ((await monitor.turn()).schedule.stopped.code, await monitor.count(runs)) == ("key_revoked", 2)
    assert (await monitor.schedule()).stopped is None


async def test_quiet_turns_do_not_pile_up_and_a_full_thread_says_so(monitor, standin, monkeypatch):
    monkeypatch.setattr(pruning, "QUIET_KEPT", 1)
    first = await monitor.thread()
    await monitor.schedule()
    for day in range(2, 6):
        publish(standin, 42, day)
        await monitor.turn()
    assert (await monitor.count(runs), await monitor.count(sources)) == (2, 2)

    for millions in range(50, 55):
        publish(standin, millions)
        thread = await monitor.turn()

    assert (thread.schedule.stopped.code, await monitor.count(runs)) == ("thread_full", 6)
    [quote] = (await monitor.service.threads.report(TENANT, monitor.id, first.run_id)).evidence
    assert quote.quote in (await monitor.service.threads.source(TENANT, monitor.id, quote.source_id)).text


@embedded_only
async def test_a_schedule_does_not_keep_what_retention_would_delete(monitor, standin):
    with pytest.raises(InvalidInput, match="under 720"):
        await monitor.schedule(every_hours=720)
    await monitor.schedule()
    publish(standin, 99)
    await monitor.turn()
    await monitor.execute(update(runs).values(created_at=datetime.now(UTC) - timedelta(days=31)))

    await monitor.turn()

    stored = json.dumps([row.snapshot for row in await monitor.execute(select(sources))])
    assert (await monitor.count(runs), "42 million" in stored) == (1, False)
    publish(standin, 7)
    assert "99 million" in (await monitor.turn()).report.changes[0].before
