"""One question, from its request to its delivered report."""

import asyncio
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from app.cli.ask.destination import Destination
from app.cli.ask.dialogue import consult
from app.cli.ask.progress import Progress
from app.cli.ask.venue import Venue
from app.cli.terminal import complain
from app.domain.errors import ResearchError, WrongState
from app.domain.request import ResearchRequest
from app.domain.thread import Pending, Status, Thread


async def research(
    request: ResearchRequest, opening: AbstractAsyncContextManager[Venue], destination: Destination, quiet: bool
) -> Status:
    return (await carry_out(request, lambda venue: venue.start(request), opening, destination, quiet)).status


async def carry_out(
    request: ResearchRequest,
    start: Callable[[Venue], Awaitable[Thread]],
    opening: AbstractAsyncContextManager[Venue],
    destination: Destination,
    quiet: bool,
) -> Thread:
    progress = Progress(quiet)
    async with cancelled_by_sigterm(), opening as venue:
        with progress:
            progress.introduce(await venue.offer(), request)
            for notice in await venue.prepare(request, destination.format, progress.indexing):
                progress.warn(notice)
            thread_id = (await start(venue)).thread_id
            if venue.keeps_threads:
                progress.note(f"Thread: {thread_id}", "dim")
            thread = await follow(venue, thread_id, progress)
        await deliver(venue, thread, destination)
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


async def follow(venue: Venue, thread_id: str, progress: Progress, after: int = 0) -> Thread:
    try:
        async for event in venue.events(thread_id, after):
            progress.show(event)
            if event.name == "status" and event.data["status"] == "needs_input":
                await _answer(venue, thread_id, Pending.model_validate(event.data["pending"]), progress)
        return await venue.get(thread_id)
    except asyncio.CancelledError:
        await _cancel(venue, thread_id, progress)
        raise
    except ResearchError as error:
        raise ResearchError(f"Lost thread {thread_id}: {error.message}") from error


async def _answer(venue: Venue, thread_id: str, pending: Pending, progress: Progress) -> None:
    with progress.paused():
        reply = await consult(pending, progress.console)
    try:
        await venue.reply(thread_id, reply)
    except ResearchError as error:
        if error.code != WrongState.code:
            raise
        progress.say("That was already settled elsewhere.")


async def _cancel(venue: Venue, thread_id: str, progress: Progress) -> None:
    try:
        await venue.cancel(thread_id)
    except ResearchError as error:
        complain(f"Thread {thread_id} could not be cancelled, and may still be running: {error.message}")
    else:
        progress.say("Cancelled.")


async def deliver(venue: Venue, thread: Thread, destination: Destination) -> None:
    """The thread as JSON is delivered however it ended."""
    try:
        if destination.format == "json":
            destination.write(f"{thread.model_dump_json(indent=2)}\n".encode())
        elif thread.report:
            destination.write(await venue.export(thread, destination.format))
    except BrokenPipeError:
        raise
    except Exception as error:  # whatever an export's library raises, the report was paid for
        if thread.report is None:
            raise
        destination.rescue(thread.report.markdown)
        raise ResearchError(f"{str(error).rstrip('.')}. The report was printed as Markdown instead.") from error
