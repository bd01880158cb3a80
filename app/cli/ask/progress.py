"""Progress on stderr: a live board at a terminal, and a line for each event anywhere else."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from app.cli.ask import narration
from app.cli.ask.board import Board
from app.cli.ask.engine import Offer
from app.cli.terminal import complain, counted, harmless
from app.domain.events import Event, LoggedEvent, WarningEvent
from app.domain.notice import Notice
from app.domain.request import ResearchRequest
from app.domain.thread import Thread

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
