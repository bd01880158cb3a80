"""A key's monthly cap, under runs that draw on it at once."""

import asyncio
from contextlib import suppress
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.domain.errors import BudgetSpent
from app.domain.usage import Estimate, Price, Spent
from app.store.usage import spending
from app.tenants.keys import Keys, current_caller

CALL = Estimate("writer", "report", 2_000, 2_000, least_output_tokens=2_000, price=Price(1, 1), model="m")


@pytest.fixture
def keys(bench):
    return Keys(bench.backend.database, bench.settings)


async def start(bench, keys, key, count):
    token = current_caller.set(await keys.caller_of(key))
    started = [await bench.start() for _ in range(count)]
    current_caller.reset(token)
    return started


def spendthrift(bench, paid, after_each=None):
    """Makes calls two at a time until it is refused. Each uses less than its worst case."""

    async def spend(meter):
        with suppress(BudgetSpent):
            while True:
                async with meter.reserve(CALL) as hold:
                    await asyncio.sleep(0.02)
                    hold.settle(Spent(2_000, 1_000, 0.003))
                    paid.append(3_000)
                if after_each:
                    await after_each()

    async def script(services, _):
        await asyncio.gather(spend(services.meter), spend(services.meter))
        return bench.outcome()

    return script


@pytest.mark.parametrize("cap", [{"monthly_tokens": 40_000}, {"monthly_usd": 0.0405}])
async def test_runs_on_two_workers_use_the_cap_up_and_never_pass_it(bench, keys, cap):
    key, paid = await keys.create("acme", **cap), []
    started = await start(bench, keys, key, 4)
    bench.configure(worker_slots=2)
    for _ in range(2):
        await bench.work(spendthrift(bench, paid))
    for each in started:
        await bench.rested(each)
    assert sum(paid) == (await keys.spent_this_month((await keys.list())[0].id)).tokens == 39_000


async def test_a_cap_set_in_mid_run_stops_it_and_fails_the_queued_until_the_next_month(bench, keys):
    key, paid = await keys.create("acme"), []
    first, second = await start(bench, keys, key, 2)
    bench.configure(worker_slots=1)
    await bench.work(spendthrift(bench, paid, lambda: keys.cap(key, monthly_tokens=20_000)))
    assert (await bench.rested(first)).status == "completed"
    assert ((await bench.rested(second)).error.code, sum(paid)) == ("monthly_cap", 18_000)

    async with bench.backend.database.write() as connection:
        today = await connection.scalar(select(spending.c.day))
        await connection.execute(update(spending).values(day=today - timedelta(days=31)))
    await bench.threads.retry("acme", second)
    assert ((await bench.rested(second)).status, sum(paid)) == ("completed", 36_000)
