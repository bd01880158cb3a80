import asyncio
from contextlib import aclosing

import pytest
from sqlalchemy import event, text

from app.domain.errors import InvalidInput, NotFound, SettingsError
from app.store.database import Database, database_url
from app.tenants.keys import Keys
from app.wiring import migrate


@pytest.fixture
async def database(deployment):
    await migrate(deployment.settings())
    async with aclosing(Database(database_url(deployment.settings()))) as opened:
        yield opened


@pytest.fixture
def keys(database, deployment):
    return Keys(database, deployment.settings())


async def tenant_of(keys, key):
    caller = await keys.caller_of(key)
    return caller and caller.tenant


async def test_a_key_names_its_tenant_and_cannot_be_read_back(keys, database):
    key = await keys.create("acme")
    assert (await tenant_of(keys, key), await tenant_of(keys, key[:-1])) == ("acme", None)
    async with database.read() as connection:
        [row] = await connection.execute(text("SELECT * FROM api_keys"))
    assert key[-32:] not in f"{row} {await keys.list()}"
    assert await tenant_of(keys, row.digest) is None


async def test_keys_are_revoked_by_id_by_value_or_by_tenant(keys):
    made = [await keys.create(tenant) for tenant in ("acme", "acme", "acme", "acme", "globex")]
    first_id = (await keys.list())[0].id
    assert [len(await keys.revoke(name)) for name in (first_id, made[1], "acme")] == [1, 1, 2]
    assert [await tenant_of(keys, key) for key in made] == [None, None, None, None, "globex"]
    with pytest.raises(NotFound) as refusal:
        await keys.revoke(made[1])
    assert made[1] not in refusal.value.message


async def test_a_running_server_notices_what_another_process_does(keys, database, deployment):
    server = Keys(database, deployment.settings())
    assert not await server.required()
    key = await keys.create("acme")
    async with asyncio.timeout(10):
        while not (await server.required() and await tenant_of(server, key)):
            await asyncio.sleep(0.05)
        await keys.revoke("acme")
        while await tenant_of(server, key):
            await asyncio.sleep(0.05)
    assert await Keys(database, deployment.settings()).required()


async def test_a_flood_of_right_and_wrong_keys_shares_one_query(keys, database):
    key, queries = await keys.create("acme"), []
    event.listen(database.engine.sync_engine, "after_execute", lambda *_: queries.append(1))
    tenants = await asyncio.gather(*(tenant_of(keys, each) for number in range(500) for each in (key, f"dr_{number}")))
    assert (tenants.count("acme"), len(queries)) == (500, 1)


@pytest.mark.parametrize("name", [" ", "a\nb", "a\x00", "a" * 101])
async def test_a_tenants_name_is_one_short_line(embedded, name):
    with pytest.raises(InvalidInput, match="printable"):
        await Keys(Database(database_url(embedded.settings())), embedded.settings()).create(name)


def test_a_configured_key_that_no_header_could_carry_is_refused_unshown(embedded):
    with pytest.raises(SettingsError, match=r"RESEARCH_API_KEY.*ASCII") as refusal:
        embedded.settings(api_key="sécret")
    assert "sécret" not in refusal.value.message
