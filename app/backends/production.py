"""PostgreSQL and Redis, with any number of API and worker processes."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any

import structlog
from sqlalchemy.ext.asyncio import AsyncConnection

from app.backends.paces import RedisPaces
from app.backends.relay import RedisRelay, connect
from app.domain.errors import SettingsError, Unavailable
from app.runs.backend import Backend
from app.runs.watchers import Watchers
from app.settings.runs import RunSettings
from app.store.database import NOT_MIGRATED, Database, cause_of, database_url
from app.store.schema import is_current

if TYPE_CHECKING:
    from app.runs.backend import Saver

log = structlog.get_logger()

MIGRATION_SECONDS = 5  # the wait for a `migrate` that was started at the same moment


@asynccontextmanager
async def open_production(settings: RunSettings, *, serves_requests: bool) -> AsyncIterator[Backend]:
    async with AsyncExitStack() as stack:
        database = Database(database_url(settings), settings.database_connections)
        await stack.enter_async_context(aclosing(database))
        await _require_tables(database)
        redis = connect(settings)
        stack.push_async_callback(redis.connection_pool.disconnect)
        watchers, relay = Watchers(database), RedisRelay(settings)
        await stack.enter_async_context(relay.sending())
        if serves_requests:
            await stack.enter_async_context(relay.listening(watchers))
        yield Backend(database, _saver_on, watchers, relay, RedisPaces(redis))


async def _require_tables(database: Database) -> None:
    """A database that is down does not stop the start: the process rides that out, as it would later."""
    deadline = time.monotonic() + MIGRATION_SECONDS
    try:
        while not await is_current(database):
            if time.monotonic() > deadline:
                raise SettingsError(NOT_MIGRATED, code="not_migrated")
            await asyncio.sleep(0.5)
    except Unavailable as outage:
        log.warning("database unavailable; check DATABASE_URL", cause=cause_of(outage))


async def _saver_on(connection: AsyncConnection) -> "Saver":
    # An API process needs this only to delete a thread.
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

    driver: Any = (await connection.get_raw_connection()).driver_connection
    return AsyncPostgresSaver(driver)
