"""One table, from its request to its file. Until every row is complete, a bookmark lets the same command go on."""

import asyncio
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rich import progress as bars

from app.cli.ask.destination import Destination
from app.cli.ask.engine import Engine
from app.cli.ask.progress import Display
from app.cli.ask.session import cancelled_by_sigterm
from app.cli.terminal import complain, counted
from app.domain.errors import NotFound, ResearchError
from app.domain.notice import Notice
from app.domain.request import Budget
from app.domain.table import GivenRow, ResearchTable, TableRequest, TableStatus, TableSummary
from app.export.spreadsheets import export_table
from app.settings import load_settings
from app.store.columns import digest

POLL_SECONDS = 1
MOST_CAUSES_SHOWN = 5
_GO_ON = "Run the same command to go on with the rows that are left."


@dataclass(frozen=True)
class Bookmark:
    """A folder with the table's id and, unless a server has the table, its database."""

    folder: Path

    @classmethod
    def of(cls, request: TableRequest, place: str) -> Self:
        """With another budget, it is still the same table."""
        name = digest(place, request.model_dump(mode="json", exclude={"budget"}, exclude_defaults=True))
        bookmark = cls(load_settings(database_url=None, redis_url=None).data_dir / "tables" / name)
        if bookmark.table_id is None:
            bookmark.remove()  # whatever was begun there could never be found
        return bookmark

    @property
    def table_id(self) -> str | None:
        path = self.folder / "id"
        return path.read_text() or None if path.exists() else None

    def mark(self, table_id: str) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / "id").write_text(table_id)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


async def fill(
    request: TableRequest,
    warnings: list[Notice],
    opening: AbstractAsyncContextManager[Engine],
    bookmark: Bookmark,
    destination: Destination,
    quiet: bool,
) -> TableStatus:
    progress = Display(quiet)
    try:
        async with cancelled_by_sigterm(), opening as engine:
            await _prepare(engine, request, warnings, progress)
            table = await _resumed(engine, bookmark, request.budget, progress) or await engine.start_table(request)
            bookmark.mark(table.table_id)
            try:
                await _follow(engine, table, progress, quiet)
            except asyncio.CancelledError:
                await _stop(engine, table.table_id, destination, progress)
                raise
            table = await engine.table(table.table_id)
    finally:
        if bookmark.table_id is None:
            bookmark.remove()
    destination.write(export_table(table, destination.format))
    _conclude(table, destination.path, progress)
    if table.status == "completed":
        bookmark.remove()
    return table.status


async def _prepare(engine: Engine, request: TableRequest, warnings: list[Notice], progress: Display) -> None:
    any_row = request.request_for(GivenRow(input=request.rows[0].input), Budget())
    with progress:
        progress.introduce(await engine.offer(), any_row)
        progress.note(f"{counted(len(request.rows), 'row')}, each given by {', '.join(request.rows[0].input)}.")
        for notice in [*warnings, *await engine.prepare(any_row, "json", progress.indexing)]:
            progress.warn(notice)


async def _resumed(engine: Engine, bookmark: Bookmark, budget: Budget, progress: Display) -> ResearchTable | None:
    if (table_id := bookmark.table_id) is None:
        return None
    try:
        table = await engine.table(table_id, limit=0)
    except ResearchError as error:
        if error.code != NotFound.code:
            raise
        return None
    done = f"{table.counts.completed:,} of {counted(table.counts.total, 'row')}"
    progress.note(f"Going on with table {table_id}, which has {done} complete. --no-resume starts afresh.")
    if table.status == "running" and (table.budget != budget or table.counts.ended > table.counts.completed):
        table = await engine.cancel_table(table_id)  # since only a table that has ended can be retried
    return table if table.status in ("running", "completed") else await engine.retry_table(table_id, budget)


async def _follow(engine: Engine, table: TableSummary, progress: Display, quiet: bool) -> None:
    with _bar(table, progress, quiet) as show:
        while table.status == "running":
            table = await engine.table(table.table_id, wait=POLL_SECONDS, limit=0)
            show(table)


@contextmanager
def _bar(first: TableSummary, progress: Display, quiet: bool) -> Iterator[Callable[[TableSummary], None]]:
    """Where there is no terminal, a line for each twentieth."""
    parts = (bars.BarColumn(), bars.MofNCompleteColumn(), "rows", bars.TimeRemainingColumn(), "{task.description}")
    is_drawn = progress.console.is_interactive and not quiet
    bar = bars.Progress(*parts, console=progress.console, transient=True, redirect_stdout=False)
    task = bar.add_task("", total=first.counts.total, completed=first.counts.ended)
    told = 20 * first.counts.ended // first.counts.total

    def show(table: TableSummary) -> None:
        nonlocal told
        counts = table.counts
        news = (f"{counts.failed:,} failed, " if counts.failed else "") + _spent(table)
        bar.update(task, completed=counts.ended, description=news)
        if not is_drawn and (step := 20 * counts.ended // counts.total) > told:
            told = step
            progress.note(f"{counts.ended:,}/{counts.total:,} rows, {news}")

    with bar if is_drawn else nullcontext():
        yield show


async def _stop(engine: Engine, table_id: str, destination: Destination, progress: Display) -> None:
    try:
        table = await engine.cancel_table(table_id)
    except ResearchError as error:
        complain(f"Table {table_id} could not be cancelled, and may still be running: {error.message}")
        return
    if destination.path and table.counts.completed:
        destination.write(export_table(table, destination.format))
    progress.say(f"Stopped, with {table.counts.completed:,} of {counted(table.counts.total, 'row')} complete. {_GO_ON}")


def _conclude(table: ResearchTable, path: Path | None, progress: Display) -> None:
    causes = Counter(row.error.message for row in table.rows if row.error)
    for cause, rows in causes.most_common(MOST_CAUSES_SHOWN):
        progress.say(f"{counted(rows, 'row')}: {cause}", "yellow")
    cells = [cell for row in table.rows for cell in row.cells.values()]
    outcome = (
        f"{table.counts.completed:,} of {counted(table.counts.total, 'row')} complete, and "
        f"{sum(cell.value is not None for cell in cells):,} of {counted(len(cells), 'cell')} filled; {_spent(table)}."
    ) + (f" Written to {path}." if path else "")
    if table.status == "completed":
        progress.note(outcome, "green")
    else:
        progress.say(f"{outcome} {_GO_ON}", "yellow")


def _spent(table: TableSummary) -> str:
    usage = table.usage
    return counted(usage.input_tokens + usage.output_tokens, "token") + (
        f", ${usage.cost_usd:,.2f}" if usage.cost_usd else ""
    )
