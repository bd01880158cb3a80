"""A database that answers, but cannot be written to."""

import psycopg
import pytest
from sqlalchemy import Engine, event

from app.domain.errors import SettingsError
from app.store import health
from app.wiring import migrate, open_service
from tests.serving import Server

LONG = {"query": "Why? " * 3_900, "instructions": "So. " * 4_900}


@pytest.fixture
def on_connect():
    """Runs a statement on each new connection, which is how a test gets a read-only or a full database."""
    statements = []

    def run(connection, _):
        for statement in statements:
            connection.cursor().execute(statement)
            connection.commit()

    event.listen(Engine, "connect", run)
    yield statements
    event.remove(Engine, "connect", run)


def read_only(deployment):
    return "SET default_transaction_read_only = on" if deployment.production else "PRAGMA query_only = on"


def reconnect(server):
    server.call(server.app.state.service.database.engine.dispose())


def assert_refused(api, cause):
    for response in (api.post("/research", json=LONG), api.get("/readyz")):
        assert (response.status_code, cause in response.json()["detail"]) == (503, True), response.text
    assert api.get("/threads").status_code == 200


def test_a_database_that_turns_read_only_is_named_until_it_is_mended(deployment, on_connect):
    with Server(deployment.settings()) as server, server.client() as api:
        on_connect.append(read_only(deployment))
        reconnect(server)
        assert_refused(api, "read-only")
        on_connect.clear()
        reconnect(server)
        assert api.get("/readyz").status_code == 200


def test_a_full_disk_is_named_and_then_forgotten(deployment, on_connect, monkeypatch):
    with Server(deployment.settings()) as server, server.client() as api:
        if deployment.production:
            with psycopg.connect(deployment.environment["DATABASE_URL"]) as connection:
                connection.execute(
                    "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';"
                    "CREATE TRIGGER fill BEFORE INSERT ON runs EXECUTE FUNCTION fill()"
                )
        else:
            on_connect.append("PRAGMA max_page_count = 1")
            reconnect(server)
        assert_refused(api, "disk is full")
        monkeypatch.setattr(health, "REFUSAL_SECONDS", 0)
        assert api.get("/readyz").status_code == 200


async def test_a_process_does_not_start_on_a_read_only_database(deployment, on_connect):
    await migrate(deployment.settings())
    on_connect.append(read_only(deployment))
    with pytest.raises(SettingsError, match=r"(DATABASE_URL|RESEARCH_DATA_DIR): .*read-?only"):
        async with open_service(deployment.settings(), "api"):
            pass
