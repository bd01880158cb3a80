"""Progress on stderr: a live board at a terminal, and a line for each event anywhere else."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from app.cli.ask import narration
from app.cli.ask.engine import Offer
from app.cli.ask.narration import activity, spending
from app.cli.terminal import complain, counted, harmless, one_line
from app.domain import events
from app.domain.events import Event, LoggedEvent, WarningEvent
from app.domain.notice import Notice
from app.domain.request import ResearchRequest
from app.domain.thread import Thread
from app.domain.usage import Usage
from app.domain.waiting import Waiting

_EVENTS = {kind.name: kind for kind in Event.__subclasses__()}


class Display:
    def __init__(self, quiet: bool) -> None:
        self.console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._quiet = quiet
        self._board = Board()
        self._live = self._new_display()
        self._narrator = narration.Narrator()
        self._warned: set[str] = set()

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Gives the terminal to a question, and stops the clock."""
        self.__exit__()
        asked = time.monotonic()
        yield
        self._board.started += time.monotonic() - asked
        # A display that is started again would first erase as many lines as it last took.
        self._live = self._new_display()
        self.__enter__()

    def say(self, text: str, style: str = "") -> None:
        self.console.print(Text(harmless(text), style), soft_wrap=True)

    def introduce(self, offer: Offer, request: ResearchRequest) -> None:
        self.note(narration.introduction(offer, request), "dim")

    def indexing(self, done: int, total: int) -> None:
        if total and not self._board.is_indexing:
            self.note(f"Indexing {counted(total, 'new or changed file')}; later questions reuse the index.")
        self._board.index(done, total)

    def warn(self, notice: Notice) -> None:
        if notice.message not in self._warned:
            self._warned.add(notice.message)
            self.say(f"Warning: {notice.message}", "yellow")

    def show(self, logged: LoggedEvent) -> None:
        if logged.name not in _EVENTS:  # from a newer server
            return
        event = _EVENTS[logged.name].model_validate(logged.data)
        self._board.apply(event)
        if isinstance(event, WarningEvent):
            self.warn(event)
        elif (line := self._narrator.tell(event)) and (not self._live or line.lasting):
            self.note(line.text)

    def conclude(self, thread: Thread, path: Path | None) -> None:
        if thread.report is None:
            complain(f"{thread.error.message} ({thread.error.code})" if thread.error else "The run was cancelled.")
        elif thread.status == "incomplete" or not self._quiet:
            style = "green" if thread.status == "completed" else "yellow"
            self.say(narration.outcome(thread, thread.report, self._board.elapsed, path), style)

    def note(self, text: str, style: str = "") -> None:
        if not self._quiet:
            self.say(text, style)

    def _new_display(self) -> Live | None:
        if self._quiet or not self.console.is_interactive:
            return None
        return Live(self._board, console=self.console, transient=True, refresh_per_second=8, redirect_stdout=False)


@dataclass
class _Row:
    question: str
    searches: int = 0
    sources: set[str] = field(default_factory=set)
    facts: int = 0
    coverage: float | None = None


class Board:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self._spinner = Spinner("dots", style="cyan")
        self._doing = "Starting"
        self._files: ProgressBar | None = None
        self._rows: list[_Row] = []
        self._latest = ""
        self._usage = Usage()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def is_indexing(self) -> bool:
        return self._files is not None

    def index(self, done: int, total: int) -> None:
        self._doing, self._files = f"Indexing {done:,} of {total:,}", ProgressBar(total, done, width=40)

    def apply(self, event: events.Event) -> None:
        self._files, self._latest = None, activity(event) or self._latest
        match event:
            case events.StatusEvent(waiting=Waiting() as waiting):
                self._doing, self._latest = f"Waiting for {one_line(waiting.service)}", waiting.message
            case events.StatusEvent():
                self._doing = ("queued" if event.status == "queued" else event.phase).capitalize()
            case events.DraftEvent():
                self._doing, self._latest = "Writing", event.text.strip().rpartition("\n")[2]
            case events.UsageEvent():
                self._usage = event
            case _:
                self._tally(event)

    def _tally(self, event: events.Event) -> None:
        match event:
            case events.PlanEvent():
                known = {row.question: row for row in self._rows}
                self._rows = [known.get(each.question) or _Row(each.question) for each in event.sub_questions]
            case events.SearchEvent():
                self._rows[event.sub_question].searches += 1
            case events.SourceEvent():
                self._rows[event.sub_question].sources.add(event.source_id)
            case events.ReflectionEvent():
                self._rows[event.sub_question].facts += event.facts
            case events.EvaluationEvent():
                for row, covered in zip(self._rows, event.coverage, strict=False):
                    row.coverage = covered.score

    def __rich__(self) -> RenderableType:
        totals = "".join(f" · {part}" for part in (f"{self.elapsed:.0f} s", *spending(self._usage)))
        self._spinner.update(text=Text.assemble((self._doing, "bold"), (totals, "dim")))
        latest = Text(f"  {one_line(self._latest)}", "dim", no_wrap=True, overflow="ellipsis")
        return Group(*([self._table()] if self._rows else []), self._spinner, self._files or latest)

    def _table(self) -> Table:
        counts = (Column(name, justify="right") for name in ("Searches", "Sources", "Facts", "Covered"))
        question = Column("Sub-question", no_wrap=True, ratio=1)
        table = Table(Column(justify="right"), question, *counts, box=None, expand=True, header_style="dim")
        for number, row in enumerate(self._rows, 1):
            coverage = "" if row.coverage is None else f"{row.coverage:.0%}"
            cells = (f"{number}.", one_line(row.question), row.searches, len(row.sources), row.facts, coverage)
            table.add_row(*(Text(str(cell)) for cell in cells))
        return table
