"""Turns a file of requests into the JSON Lines that DeepResearch Bench scores: `id`, `prompt` and `article`."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from pydantic import AliasChoices, BaseModel, Field

from app.domain.errors import ResearchError
from app.domain.request import Depth, Prose, ResearchRequest
from app.domain.thread import FINAL_STATUSES, Thread
from app.runs.threads import Threads
from app.settings import load_settings
from app.wiring import open_service
from evals.datasets import InputFile, fail, read_rows, require_distinct

TENANT = "default"


class Prompted(BaseModel):
    id: int | str
    prompt: Prose = Field(validation_alias=AliasChoices("prompt", "request"))


def main(
    file: InputFile,
    out: Annotated[Path, typer.Option(dir_okay=False, help="Requests that it already answers are skipped.")],
    depth: Depth = "standard",
    parallel: Annotated[int, typer.Option(min=1, help="Runs at once.")] = 4,
) -> None:
    """Research each row's `prompt` or `request` with the model and providers that are configured. This costs money."""
    tasks = read_rows(file, Prompted)
    require_distinct((task.id for task in tasks), file)
    done = {str(task.id) for task in read_rows(out, Prompted)} if out.exists() and out.stat().st_size else set()
    try:
        out.touch()
        answered = asyncio.run(_answer([task for task in tasks if str(task.id) not in done], out, depth, parallel))
    except (ResearchError, OSError) as error:
        fail(str(error))
    if not all(answered):
        fail(f"{answered.count(False)} of {len(answered)} requests have no report. Run again to try only those.")


async def _answer(tasks: list[Prompted], out: Path, depth: Depth, parallel: int) -> list[bool]:
    slots = asyncio.Semaphore(parallel)

    async def answer(task: Prompted) -> bool:
        async with slots:
            thread = await research(service.threads, ResearchRequest(query=task.prompt, clarify=False, depth=depth))
        print(task.id, thread.status, thread.error.message if thread.error else "", file=sys.stderr)
        if thread.report:
            _append(out, task, thread.report.markdown)
        return thread.report is not None

    async with open_service(load_settings(), "ask") as service:
        print(service.describe(), file=sys.stderr)
        return await asyncio.gather(*map(answer, tasks))


async def research(threads: Threads, request: ResearchRequest) -> Thread:
    thread = await threads.start(TENANT, request)
    while thread.status not in FINAL_STATUSES:
        thread = await threads.get(TENANT, thread.thread_id, wait=60)
    return thread


def _append(out: Path, task: Prompted, article: str) -> None:
    # The benchmark's own ids are numbers, and it matches its files by them.
    row = {"id": int(task.id) if str(task.id).isdecimal() else task.id, "prompt": task.prompt, "article": article}
    with out.open("a", encoding="utf-8") as file:
        file.write(json.dumps(row, ensure_ascii=False) + "\n")
