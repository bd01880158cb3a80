"""One question, from its request to its delivered report."""

import asyncio
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from app.cli.ask.destination import Destination
from app.cli.ask.dialogue import consult
from app.cli.ask.engine import Engine
from app.cli.ask.progress import Display
from app.cli.terminal import complain
from app.domain.errors import ResearchError, WrongState
from app.domain.request import ResearchRequest
from app.domain.thread import Pending, Status, Thread


async def research(
    request: ResearchRequest, opening: AbstractAsyncContextManager[Engine], destination: Destination, quiet: bool
) -> Status:
    return (await carry_out(request, lambda engine: engine.start(request), opening, destination, quiet)).status


async def carry_out(
    request: ResearchRequest,
    start: Callable[[Engine], Awaitable[Thread]],
    opening: AbstractAsyncContextManager[Engine],
    destination: Destination,
    quiet: bool,
) -> Thread:
    progress = Display(quiet)
    async with cancelled_by_sigterm(), opening as engine:
        with progress:
            progress.introduce(await engine.offer(), request)
            for notice in await engine.prepare(request, destination.format, progress.indexing):
                progress.warn(notice)
            thread_id = (await start(engine)).thread_id
            if engine.keeps_threads:
                progress.note(f"Thread: {thread_id}", "dim")
            thread = await follow(engine, thread_id, progress)
        await deliver(engine, thread, destination)
    progress.conclude(thread, destination.path)
    return thread


@asynccontextmanager
async def cancelled_by_sigterm() -> AsyncIterator[None]:
    """As asyncio does for Ctrl-C, so that `timeout` or a supervisor also stops the spending."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task
    previous = signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(task.cancel))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


async def follow(engine: Engine, thread_id: str, progress: Display, after: int = 0) -> Thread:
    try:
        async for event in engine.events(thread_id, after):
            progress.show(event)
            if event.name == "status" and event.data["status"] == "needs_input":
                await _answer(engine, thread_id, Pending.model_validate(event.data["pending"]), progress)
        return await engine.get(thread_id)
    except asyncio.CancelledError:
        await _cancel(engine, thread_id, progress)
        raise
    except ResearchError as error:
        raise ResearchError(f"Lost thread {thread_id}: {error.message}") from error


async def _answer(engine: Engine, thread_id: str, pending: Pending, progress: Display) -> None:
    with progress.paused():
        reply = await consult(pending, progress.console)
    try:
        await engine.reply(thread_id, reply)
    except ResearchError as error:
        if error.code != WrongState.code:
            raise
        progress.say("That was already settled elsewhere.")


async def _cancel(engine: Engine, thread_id: str, progress: Display) -> None:
    try:
        await engine.cancel(thread_id)
    except ResearchError as error:
        complain(f"Thread {thread_id} could not be cancelled, and may still be running: {error.message}")
    else:
        progress.say("Cancelled.")


async def deliver(engine: Engine, thread: Thread, destination: Destination) -> None:
    """The thread as JSON is delivered however it ended."""
    try:
        if destination.format == "json":
            destination.write(f"{thread.model_dump_json(indent=2)}\n".encode())
        elif thread.report:
            destination.write(await engine.export(thread, destination.format))
    except BrokenPipeError:
        raise
    except Exception as error:  # whatever an export's library raises, the report was paid for
        if thread.report is None:
            raise
        destination.rescue(thread.report.markdown)
        raise ResearchError(f"{str(error).rstrip('.')}. The report was printed as Markdown instead.") from error
