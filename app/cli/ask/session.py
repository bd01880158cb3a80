"""One question, from its request to its delivered report, with what the thread asks on the way."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from pydantic import ValidationError
from rich.console import Console
from rich.text import Text

from app.cli.ask.destination import Destination
from app.cli.ask.engine import Engine
from app.cli.ask.progress import Display
from app.cli.terminal import complain, harmless, one_line
from app.domain.errors import ResearchError, WrongState
from app.domain.plan import Plan
from app.domain.request import Reply, ResearchRequest
from app.domain.thread import Findings, Pending, Status, Thread

FACTS_SHOWN = 15
_YES = ("", "y", "yes", "ok", "approve")
_NO = ("n", "no")
_NO_PREFERENCE = "I have no preference. Make a reasonable assumption, and state it."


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


async def consult(pending: Pending, console: Console) -> Reply:
    """The end of input, Ctrl-D, cancels as Ctrl-C does."""
    console.line()
    if pending.plan:
        _show_plan(pending.plan, console)
    if pending.findings:
        _show_findings(pending.findings, console)
    console.print(Text(harmless(pending.question), "bold cyan"))
    while True:
        try:
            reply = await (_clarify(console) if pending.kind == "clarification" else _approve(pending, console))
        except ValidationError as error:
            console.print(Text(error.errors()[0]["msg"], "red"))
        else:
            return reply.model_copy(update={"in_reply_to": pending.id})


async def _clarify(console: Console) -> Reply:
    return Reply(content=await _prompt("Your answer (Enter to leave it open)", console) or _NO_PREFERENCE)


async def _approve(pending: Pending, console: Console) -> Reply:
    answer = await _prompt("Enter to approve, e to edit the list" if pending.plan else "Enter to approve", console)
    if answer.lower() in _YES:
        return Reply(approve=True)
    if pending.plan and answer.lower() in ("e", "edit"):
        return Reply(sub_questions=await _edit(pending.plan, console))
    while answer.lower() in ("", *_NO):
        answer = await _prompt("What should change? (Ctrl-C cancels the research)", console)
    return Reply(content=answer)


async def _edit(plan: Plan, console: Console) -> list[str]:
    questions = []
    for number, planned in enumerate(plan.sub_questions, 1):
        console.print(f"{number:3}. {one_line(planned.question)}")
        answer = await _prompt("Enter to keep, - to drop, or new wording", console)
        if answer != "-":
            questions.append(answer or planned.question)
    while added := await _prompt("Another sub-question (Enter to finish)", console):
        questions.append(added)
    return questions


def _show_plan(plan: Plan, console: Console) -> None:
    for number, planned in enumerate(plan.sub_questions, 1):
        console.print(f"{number:3}. {one_line(planned.question)}")
        if planned.queries:
            console.print(Text(f"     {one_line(' · '.join(planned.queries))}", "dim"))


def _show_findings(findings: Findings, console: Console) -> None:
    for covered in findings.coverage:
        console.print(f"{covered.score:4.0%} {one_line(covered.sub_question)}")
        for gap in covered.gaps:
            console.print(Text(f"     missing: {one_line(gap)}", "yellow"))
    facts = list(dict.fromkeys(fact.statement for fact in sorted(findings.facts, key=lambda fact: -fact.confidence)))
    console.print(Text("Facts" if len(facts) <= FACTS_SHOWN else f"The surest of {len(facts)} facts", "bold"))
    for fact in facts[:FACTS_SHOWN]:
        console.print(f"   - {one_line(fact)}")
    console.print(Text.assemble(("Outline: ", "bold"), one_line(" · ".join(findings.outline))))


async def _prompt(hint: str, console: Console) -> str:
    console.print(Text.assemble((hint, "dim"), "\n> "), end="")
    # Ctrl-C cannot interrupt a read, so it is left behind in a thread that does not keep the process alive.
    typed: Future[bytes] = Future()
    typed.set_running_or_notify_cancel()
    threading.Thread(target=lambda: typed.set_result(os.read(sys.stdin.fileno(), 2**16)), daemon=True).start()
    with suppress(asyncio.CancelledError):
        if line := await asyncio.wrap_future(typed):
            return line.decode(sys.stdin.encoding, "replace").strip()
    console.line()  # Ctrl-C and Ctrl-D both leave the cursor on the prompt
    raise asyncio.CancelledError
