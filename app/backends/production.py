"""PostgreSQL and Redis, with any number of API and worker processes, which share outside services' paces in Redis."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import structlog
from arq import ArqRedis
from pydantic import ValidationError
from sqlalchemy.ext.asyncio import AsyncConnection

from app.backends.relay import REDIS_ERRORS, RedisRelay, connect
from app.domain.errors import SettingsError, Unavailable
from app.pace import LocalPaces, PaceState
from app.runs.backend import Backend
from app.runs.watchers import Watchers
from app.settings.runs import RunSettings
from app.store.database import NOT_MIGRATED, Database, cause_of, database_url
from app.store.schema import is_current

T = TypeVar("T")

ANSWER_SECONDS = 2
ALONE_SECONDS = 10  # after a failure, before Redis is tried again
KEPT_SECONDS = 86_400

_GET_WITH_TIME = "return {redis.call('GET', KEYS[1]) or '', unpack(redis.call('TIME'))}"
_SET_IF_UNCHANGED = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'EX', ARGV[3])
return 1
"""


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


class RedisPaces:
    """Without Redis, each process goes on alone from what it last knew."""

    def __init__(self, redis: ArqRedis) -> None:
        self._get_with_time = redis.register_script(_GET_WITH_TIME)
        self._set_if_unchanged = redis.register_script(_SET_IF_UNCHANGED)
        self._local = LocalPaces()
        self._alone_until = 0.0

    async def change(self, name: str, change: Callable[[PaceState], T]) -> T:
        if time.monotonic() >= self._alone_until:
            with suppress(*REDIS_ERRORS):
                async with asyncio.timeout(ANSWER_SECONDS):
                    return await self._change_shared(name, change)
            self._alone_until = time.monotonic() + ALONE_SECONDS
        return await self._local.change(name, change)

    async def _change_shared(self, name: str, change: Callable[[PaceState], T]) -> T:
        key = f"deepresearch:pace:{name}"
        while True:
            stored, seconds, microseconds = await self._get_with_time([key])
            state = self._state(name, stored)
            state.move_to(int(seconds) + int(microseconds) / 1e6)
            result = change(state)
            if await self._set_if_unchanged([key], [stored, state.model_dump_json(), KEPT_SECONDS]):
                self._local.states[name] = state
                return result

    def _state(self, name: str, stored: bytes) -> PaceState:
        with suppress(ValidationError):  # Redis was emptied, or another version wrote it
            return PaceState.model_validate_json(stored)
        return self._local.states.get(name, PaceState()).model_copy(deep=True)
