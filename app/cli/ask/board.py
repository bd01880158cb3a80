"""The live picture of a run: a row for each sub-question, and what happened last."""

import time
from dataclasses import dataclass, field

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from app.cli.ask.narration import activity, spending
from app.cli.terminal import one_line
from app.domain import events
from app.domain.usage import Usage
from app.domain.waiting import Waiting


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
