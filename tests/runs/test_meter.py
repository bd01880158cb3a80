import asyncio
from dataclasses import replace

import pytest

from app.domain.errors import BudgetSpent, LeaseLost
from app.domain.request import Budget
from app.domain.usage import Estimate, Price, Spent, Usage
from app.runs.lease import renew
from app.runs.meter import LeasedMeter
from app.runs.sweeper import Sweeper
from app.runs.threads import ThreadFilter

PRICE = Price(input=1, output=10)
CALL = Estimate(
    "writer", "report", input_tokens=1_000, output_tokens=2_000, least_output_tokens=500, price=PRICE, model="m"
)


async def meter_for(bench, seconds=0, **budget):
    await bench.start()
    return LeasedMeter(await bench.claim(), Budget(**budget), Usage(), seconds, token_price=2e-6)


async def call(meter, estimate=CALL, output_tokens=None):
    """A model that writes up to its limit, or `output_tokens`. Gives the limit."""
    async with meter.reserve(estimate) as reservation:
        await asyncio.sleep(0.005)
        written = output_tokens or reservation.output_tokens
        cost = estimate.price and estimate.price.of(estimate.input_tokens, written)
        reservation.settle(Spent(estimate.input_tokens, written, cost))
        return reservation.output_tokens


@pytest.mark.parametrize("budget", [{"max_tokens": 10_700}, {"max_cost_usd": 0.07}])
async def test_parallel_calls_stay_under_the_ceiling_and_the_last_gets_what_is_left(embedded_bench, budget):
    meter = await meter_for(embedded_bench, **budget)

    results = await asyncio.gather(*(call(meter) for _ in range(10)), return_exceptions=True)

    *full, last = sorted((result for result in results if not isinstance(result, BudgetSpent)), reverse=True)
    assert (full, 500 <= last <= 700) == ([2_000] * 3, True)
    assert meter.usage().input_tokens + meter.usage().output_tokens <= budget.get("max_tokens", 10**9)
    assert meter.usage().cost_usd <= budget.get("max_cost_usd", 1) + 1e-12


async def test_a_call_waits_for_those_in_flight_rather_than_be_refused(embedded_bench):
    meter = await meter_for(embedded_bench, max_tokens=10_000)
    assert await asyncio.gather(*(call(meter, output_tokens=100) for _ in range(7))) == [2_000] * 7


async def test_research_leaves_enough_for_the_report(embedded_bench):
    meter = await meter_for(embedded_bench, max_tokens=10_000)
    research = replace(CALL, role="reader", stage="research")
    await asyncio.gather(call(meter, research), call(meter, research))

    with pytest.raises(BudgetSpent):
        await call(meter, research)
    assert (meter.left("research").tokens, meter.left("report").tokens) == (0, 4_000)
    assert await call(meter) == 2_000


async def test_a_dollar_budget_is_counted_in_tokens_and_pays_for_no_unpriced_model(embedded_bench):
    meter = await meter_for(embedded_bench, max_cost_usd=0.091)
    assert meter.left("report").tokens == pytest.approx(45_500, abs=1)
    await call(meter)
    assert meter.left("report").tokens == pytest.approx(10_000, abs=1)
    with pytest.raises(BudgetSpent):
        await call(meter, replace(CALL, price=None))


async def test_searches_stop_at_their_ceiling(embedded_bench):
    meter = await meter_for(embedded_bench, max_searches=3)
    results = await asyncio.gather(*(meter.count_search() for _ in range(5)), return_exceptions=True)
    assert results.count(None) == meter.usage().searches == 3
    assert meter.left("research").searches == 0


async def test_usage_is_by_role_and_an_unknown_cost_is_null(embedded_bench):
    async def script(services, _):
        await call(services.meter)
        await call(services.meter, replace(CALL, role="reader", price=None))
        async with services.meter.reserve(CALL) as refused:
            refused.settle(None)
        return embedded_bench.outcome()

    thread = await embedded_bench.run(script)

    usage, log = thread.usage, await embedded_bench.log(thread.thread_id)
    assert (usage.model_calls, usage.output_tokens, usage.cost_usd, usage.estimated) == (2, 4_000, None, False)
    assert {role: spent.cost_usd for role, spent in usage.roles.items()} == {"writer": 0.021, "reader": None}
    assert [event.data["model_calls"] for event in log if event.name == "usage"] == [1, 2, 2]


async def test_a_call_that_is_cancelled_counts_as_spent(embedded_bench):
    meter = await meter_for(embedded_bench, max_tokens=10_000)

    async def hang():
        async with meter.reserve(CALL):
            asyncio.current_task().cancel()
            await asyncio.sleep(60)

    await asyncio.wait([asyncio.create_task(hang())])

    assert (meter.left("report").tokens, meter.usage().estimated) == (7_000, True)


async def test_a_dead_workers_reservations_and_time_count_and_its_queued_time_does_not(bench):
    thread_id = await bench.start(budget={"max_tokens": 10_000, "max_seconds": 100, "max_searches": 5})
    await bench.age(1_000)
    lease = await bench.claim()
    meter = LeasedMeter(lease, Budget(), Usage(), 0, 0)
    await meter.count_search()
    in_flight = meter.reserve(CALL)
    await in_flight.__aenter__()
    await bench.age(40)
    await renew(bench.backend.database, [lease])
    await bench.age(500)
    sweeper = Sweeper(bench.backend, bench.settings)
    for _ in range(2):
        await sweeper.sweep_leases()
    left = []

    async def script(services, _):
        left.append(services.meter.left("report"))
        return bench.outcome()

    await bench.work(script)

    assert (await bench.rested(thread_id)).usage.estimated
    assert (left[0].tokens, left[0].searches, left[0].seconds) == (7_000, 4, pytest.approx(55, abs=5))
    with pytest.raises(LeaseLost):
        await in_flight.__aexit__(None, None, None)


async def test_no_call_starts_after_the_stages_time_or_after_a_cancel(embedded_bench):
    meter = await meter_for(embedded_bench, seconds=70, max_seconds=100)
    with pytest.raises(BudgetSpent) as refusal:
        await call(meter, replace(CALL, stage="research"))
    assert refusal.value.reason == "deadline"

    [thread] = (await embedded_bench.threads.page("acme", ThreadFilter())).threads
    await embedded_bench.threads.cancel("acme", thread.thread_id)
    with pytest.raises(LeaseLost):
        await call(meter)
    assert meter.usage().model_calls == 0
