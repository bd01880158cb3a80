"""Requests that stay open: streams and long polls. None outlives its client or holds up a shutdown."""

import asyncio
import signal
import threading
from collections.abc import AsyncGenerator, Awaitable, Iterator
from contextlib import aclosing, contextmanager, suppress
from types import FrameType
from typing import TypeVar

from fastapi import Request
from sse_starlette import EventSourceResponse, ServerSentEvent
from sse_starlette.sse import AppStatus

from app.api.gate import bearer_key
from app.domain.errors import NotFound, Unavailable
from app.wiring import Service

T = TypeVar("T")

MAX_WAIT_SECONDS = 600
STALLED_READER_SECONDS = 120
LAST_WORDS_SECONDS = 1


@contextmanager
def watch_for_shutdown() -> Iterator[asyncio.Event]:
    """An event set by SIGTERM or SIGINT. ASGI tells of a shutdown only after open requests have ended."""
    stopping, loop = asyncio.Event(), asyncio.get_running_loop()
    signals = (signal.SIGTERM, signal.SIGINT) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: handler for number in signals if callable(handler := signal.getsignal(number))}

    def notice(number: int, frame: FrameType | None) -> None:
        # An MCP call's answer goes out on a stream too, which must outlast the wait that `stopping` ends.
        AppStatus.enable_automatic_graceful_drain = False
        loop.call_soon_threadsafe(loop.call_later, LAST_WORDS_SECONDS, _end_streams)
        loop.call_soon_threadsafe(stopping.set)
        handlers[signal.Signals(number)](number, frame)

    for number in handlers:
        signal.signal(number, notice)
    try:
        yield stopping
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _end_streams() -> None:
    AppStatus.should_exit = True


async def until_shutdown(request: Request, work: Awaitable[T]) -> T | None:
    """The work's result, or None if the server starts to shut down first."""
    return await _unless(request.app.state.stopping.wait(), work)


async def while_open(request: Request, work: Awaitable[T]) -> T | None:
    """The same, and None too if the client leaves."""
    return await _unless(_disconnection(request), until_shutdown(request, work))


def event_stream(request: Request, events: AsyncGenerator[ServerSentEvent]) -> EventSourceResponse:
    return EventSourceResponse(
        _while_allowed(request, events),
        # `no-transform` keeps proxies from compressing, and so buffering. The library adds X-Accel-Buffering.
        headers={"Cache-Control": "no-cache, no-store, no-transform"},
        ping=request.app.state.service.settings.ping_seconds,
        sep="\n",
        send_timeout=STALLED_READER_SECONDS,
    )


async def _while_allowed(request: Request, events: AsyncGenerator[ServerSentEvent]) -> AsyncGenerator[ServerSentEvent]:
    # Once the headers are out, ending is all that is left to say: the client's next request gets the reason.
    with suppress(NotFound, Unavailable):
        async with aclosing(events):
            async for event in events:
                if await _lost_access(request):
                    return
                yield event


async def _lost_access(request: Request) -> bool:
    service: Service = request.app.state.service
    try:
        return await service.keys.required() and await service.keys.caller_of(bearer_key(request)) is None
    except Unavailable:
        return False


async def _disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _unless(interruption: Awaitable[object], work: Awaitable[T]) -> T | None:
    working, interrupted = asyncio.ensure_future(work), asyncio.ensure_future(interruption)
    try:
        await asyncio.wait([working, interrupted], return_when=asyncio.FIRST_COMPLETED)
        return working.result() if working.done() else None
    finally:
        working.cancel()
        interrupted.cancel()
