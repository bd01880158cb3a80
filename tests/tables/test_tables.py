"""A table's life, on both databases."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest
from sqlalchemy import text
from standardwebhooks import Webhook

from app.domain.errors import CapReached, InvalidInput, NotFound, WrongState
from app.domain.request import Budget, ResearchRequest
from app.domain.table import TableRequest
from app.runs.sweeper import Sweeper
from app.runs.threads import ThreadFilter
from app.tenants.keys import current_caller
from evals import responder
from evals.harness.service import running
from tests.tables.conftest import COLUMNS, FIRMS, NOT_STATED, read_the_filing, rows_for

TENANT = "acme"


@pytest.fixture
async def serve(deployment, standin, filings):
    standin.respond = read_the_filing
    async with AsyncExitStack() as stack:
        yield lambda **fields: stack.enter_async_context(running(deployment.settings(docs_dir=filings, **fields)))


def table_of(*firms, **fields):
    return TableRequest(rows=rows_for(*firms), columns=COLUMNS, depth="quick", **fields)


async def ended(service, table):
    return await service.tables.get(TENANT, table.table_id, wait=60)


def statuses(table):
    return [row.status for row in table.rows]


async def until(condition):
    async with asyncio.timeout(30):
        while not await condition():
            await asyncio.sleep(0.02)


async def test_a_failed_row_spoils_no_other_and_a_retry_runs_only_that(serve, standin):
    service = await serve(tenant_runs=3)
    tables = service.tables
    refusal = standin.script("chat", match="firm: Bolt", status=401)
    hook = standin.script("other", match="/hook", status=200)
    request = table_of(*FIRMS, webhook_url=f"{standin.url}/hook", metadata={"job": 7})

    started, again = await asyncio.gather(*(tables.start(TENANT, request, "once") for _ in range(2)))
    first = await ended(service, started)

    assert again.table_id == started.table_id
    assert (first.status, statuses(first)) == ("incomplete", ["completed", "failed", "completed"])
    assert {cell.reason for cell in first.rows[1].cells.values()} == {first.rows[1].error.message}

    refusal.release()
    before = len(standin.meter.calls("chat"))
    table = await ended(service, await tables.retry(TENANT, first.table_id))

    assert table.status == "completed"
    assert all(call.mentions("Bolt") for call in standin.meter.calls("chat")[before:])
    assert [row.thread_id for row in table.rows] == [row.thread_id for row in first.rows]
    for number, (row, (staff, city)) in enumerate(zip(table.rows, FIRMS.values(), strict=True)):
        assert [cell.value for cell in row.cells.values()] == [staff, city, None]
        (quoted,) = row.cells["staff"].evidence
        assert (quoted.quote, quoted.url) == (f"The firm employs {staff} staff.", f"docs://folder/filing-{number}.md")
        assert (row.cells["staff"].support, row.cells["founded"].reason) == ("supported", NOT_STATED)
    threads = [await service.threads.get(TENANT, row.thread_id) for row in table.rows]
    assert table.usage.model_calls == 9
    assert table.usage.input_tokens == sum(thread.usage.input_tokens for thread in threads)
    with pytest.raises(WrongState, match="completed"):
        await tables.retry(TENANT, table.table_id)

    await hook.reached(2)
    secret = Webhook(await service.threads.webhook_secret(TENANT))
    news = [secret.verify(json.dumps(call.request), call.headers) for call in hook.taken]
    assert [(each["type"], each["counts"]["completed"]) for each in news] == [
        ("table.incomplete", 2),
        ("table.completed", 3),
    ]
    assert (news[0]["table_id"], news[0]["metadata"]) == (table.table_id, {"job": 7})


@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
async def test_one_budget_finishes_some_rows_whole_and_a_larger_one_the_rest(serve):
    service = await serve()

    table = await ended(service, await service.tables.start(TENANT, table_of(*FIRMS, budget={"max_searches": 2})))

    assert (table.status, statuses(table)) == ("incomplete", ["completed", "completed", "failed"])
    assert (table.usage.searches, table.rows[2].thread_id, table.rows[2].error.code) == (2, None, "budget")
    with pytest.raises(InvalidInput, match="larger `budget`"):
        await service.tables.retry(TENANT, table.table_id)

    table = await ended(service, await service.tables.retry(TENANT, table.table_id, Budget(max_tokens=40_000)))

    assert (table.status, table.usage.searches, table.budget.max_tokens) == ("completed", 3, 40_000)


async def test_large_tables_leave_room_for_other_runs_and_can_be_cancelled_and_deleted(serve, standin, deployment):
    places = {"tenant_runs": 3} if deployment.production else {"worker_slots": 3}
    service = await serve(tenant_backlog=1, **places)
    tables, threads = service.tables, service.threads
    held = standin.script("chat", match="firm: ", hang=True)
    table, other = [await tables.start(TENANT, table_of(*["Acme"] * size)) for size in (200, 1)]
    await held.reached(2)

    for tenant in (TENANT, "rival"):
        single = await threads.start(tenant, ResearchRequest(query="How many staff?", mode="answer"))
        assert (await threads.get(tenant, single.thread_id, wait=30)).status == "completed"
        assert [each.thread_id for each in (await threads.page(tenant, ThreadFilter())).threads] == [single.thread_id]
    assert len(held.taken) == 2
    with pytest.raises(NotFound):
        await tables.cancel("rival", table.table_id)
    with pytest.raises(WrongState, match=table.table_id):
        await threads.delete(TENANT, table.rows[0].thread_id)

    cancelled = await tables.cancel(TENANT, table.table_id)
    held.release()

    assert (cancelled.status, cancelled.counts.cancelled) == ("cancelled", 200)
    assert (await threads.get(TENANT, table.rows[0].thread_id)).status == "cancelled"
    assert (await ended(service, other)).status == "completed"

    await tables.delete(TENANT, table.table_id)

    assert [each.table_id for each in (await tables.page(TENANT, [], 20, None)).tables] == [other.table_id]
    with pytest.raises(NotFound):
        await threads.get(TENANT, table.rows[0].thread_id)


async def test_a_table_is_kept_whole_until_it_expires(serve, standin):
    service = await serve(retention_days=1e-9)
    held = standin.script("chat", match="firm: Bolt", hang=True)
    table = await service.tables.start(TENANT, table_of("Acme", "Bolt"))

    async def has_its_first_row():
        return (await service.tables.get(TENANT, table.table_id)).rows[0].cells["staff"].value == 1775

    await until(has_its_first_row)
    await Sweeper(service.backend, service.settings).sweep_by_age()
    await service.tables.expire()
    assert await service.threads.get(TENANT, table.rows[0].thread_id)

    held.release()
    await ended(service, table)
    await service.tables.expire()

    async with service.database.read() as connection:
        for name in ("research_tables", "table_rows", "threads", "sources", "checkpoints"):
            assert await connection.scalar(text(f"SELECT count(*) FROM {name}")) == 0


@pytest.mark.parametrize("deployment", ["production"], indirect=True)
async def test_rows_draw_on_the_monthly_cap_of_the_key_that_started_them(serve):
    service = await serve(tenant_runs=1)
    key = await service.keys.create(TENANT, monthly_tokens=10_100)
    current_caller.set(await service.keys.caller_of(key))

    table = await ended(service, await service.tables.start(TENANT, table_of(*["Acme"] * 50)))

    assert [row.error and row.error.code for row in table.rows] == [None, *["monthly_cap"] * 49]
    assert table.rows[2].thread_id is None
    with pytest.raises(CapReached):
        await service.tables.retry(TENANT, table.table_id)
    assert (await service.tables.get(TENANT, table.table_id)).status == "incomplete"


@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
async def test_a_column_of_dates_holds_only_dates(deployment, standin, tmp_path):
    def respond(request):
        reply = json.loads(responder.respond(request))
        if "values" in reply:
            said = {"/opened": "2021-03-05", "/closes": "next spring"}
            reply["values"] = [
                {"pointer": key, "value": each, "formula": "", "cite": [1]} for key, each in said.items()
            ]
        return json.dumps(reply)

    standin.respond = respond
    (folder := tmp_path / "docs").mkdir()
    (folder / "mill.md").write_text("# The mill\n\nThe mill opened on March 5, 2021, and closes next spring.")
    columns = {name: {"type": "string", "format": "date"} for name in ("opened", "closes")}
    request = TableRequest(rows=[{"input": {"site": "the mill"}}], columns=columns, providers=["docs"])

    async with running(deployment.settings(docs_dir=folder)) as service:
        opened, closes = (await ended(service, await service.tables.start(TENANT, request))).rows[0].cells.values()

    assert (opened.value, opened.reason, closes.value) == ("2021-03-05", None, None)
    assert "next spring" in closes.reason
