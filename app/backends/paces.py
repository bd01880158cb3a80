"""The paces of outside services, kept in Redis so that all workers share them."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from arq import ArqRedis
from pydantic import ValidationError

from app.backends.relay import REDIS_ERRORS
from app.pace import LocalPaces, PaceState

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
