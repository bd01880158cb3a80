"""The `refresh` command."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import quote

import typer
from typer import Argument, Option

from app.cli.ask.command import EXIT_CODES, INTERRUPTED
from app.domain.errors import InvalidInput

if TYPE_CHECKING:
    from app.cli.ask.destination import Destination
    from app.cli.ask.remote import Remote
    from app.domain.schedule import RefreshRequest, ScheduleRequest
    from app.domain.thread import Thread

CHANGED = 4


def refresh(
    thread_id: Annotated[str, Argument(help="A thread of the server, as `ask --server` names it.")],
    server: Annotated[str, Option(metavar="URL", help="The server that holds the thread.")] = "http://127.0.0.1:8000",
    api_key: Annotated[str | None, Option(metavar="KEY", help="The server's key. Default: RESEARCH_API_KEY.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the report here.")] = None,
    format: Annotated[
        Literal["markdown", "json", "html", "pdf", "docx"] | None,
        Option(help="json is the whole thread. Default: by the file's suffix, else markdown."),
    ] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Show no progress, only warnings and errors.")] = False,
    exit_code: Annotated[bool, Option("--exit-code", help=f"Exit {CHANGED} when something has changed.")] = False,
    every_hours: Annotated[float | None, Option(help="Do not refresh now, but set a schedule.")] = None,
    stop: Annotated[bool, Option("--stop", help="End the schedule.")] = False,
    max_tokens: Annotated[int | None, Option(help="Budget: model tokens, in and out.")] = None,
    max_cost_usd: Annotated[float | None, Option(help="Budget: dollars spent on models.")] = None,
    max_searches: Annotated[int | None, Option(help="Budget: calls to providers.")] = None,
    max_seconds: Annotated[float | None, Option(help="Budget: running time.")] = None,
    webhook_url: Annotated[str | None, Option(metavar="URL", help="Called when something has changed.")] = None,
) -> None:
    """Read a thread's sources anew, and print its report, led by what changed.

    Where nothing did, it prints nothing, unless -o or --format is given. It exits as `ask` does.
    """
    import asyncio

    from app.cli.ask import flags
    from app.cli.ask.destination import Destination
    from app.domain.schedule import RefreshRequest, ScheduleRequest

    thread_id = quote(thread_id, safe="")
    if stop and every_hours is not None:
        raise InvalidInput("Give either --every-hours or --stop.")
    budget = flags.given(
        max_tokens=max_tokens, max_cost_usd=max_cost_usd, max_searches=max_searches, max_seconds=max_seconds
    )
    options = {"budget": budget or None, "webhook_url": webhook_url}
    if stop or every_hours is not None:
        schedule = None if stop else flags.checked(ScheduleRequest, every_hours=every_hours, **options)
        asyncio.run(_schedule(flags.remote(server, api_key), thread_id, schedule))
        return
    asked, destination = flags.checked(RefreshRequest, **options), Destination.choose(output, format, "markdown")
    is_wanted = bool(output or format)
    try:
        thread = asyncio.run(_refresh(flags.remote(server, api_key), thread_id, asked, destination, is_wanted, quiet))
    except asyncio.CancelledError:
        raise typer.Exit(INTERRUPTED) from None
    has_changed = thread.report and thread.report.changes
    raise typer.Exit(CHANGED if exit_code and has_changed else EXIT_CODES.get(thread.status, 1))


async def _refresh(
    opening: "AbstractAsyncContextManager[Remote]",
    thread_id: str,
    asked: "RefreshRequest",
    destination: "Destination",
    is_wanted: bool,
    quiet: bool,
) -> "Thread":
    from app.cli.ask.progress import Display
    from app.cli.ask.session import cancelled_by_sigterm, deliver, follow

    progress = Display(quiet)
    async with cancelled_by_sigterm(), opening as remote:
        with progress:
            await remote.offer()
            started = await remote.refresh(thread_id, asked)
            thread = await follow(remote, thread_id, progress, after=started.last_event_id)
        if is_wanted or (thread.report and thread.report.changes):
            await deliver(remote, thread, destination)
    progress.conclude(thread, destination.path)
    return thread


async def _schedule(
    opening: "AbstractAsyncContextManager[Remote]", thread_id: str, asked: "ScheduleRequest | None"
) -> None:
    async with opening as remote:
        await remote.offer()
        if asked is None:
            await remote.unschedule(thread_id)
            print("The thread has no schedule now.")
        elif (schedule := (await remote.schedule(thread_id, asked)).schedule) and schedule.next_at:
            print(f"The next refresh is at {schedule.next_at.astimezone():%Y-%m-%d %H:%M %Z}.")
