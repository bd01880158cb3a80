"""What the graph needs from the world."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from app.domain.events import Event
from app.domain.judgements import (
    Assignment,
    Calculation,
    Concluding,
    Conclusion,
    Evaluating,
    Evaluation,
    Excerpt,
    Notes,
    Planning,
    Reading,
    Ruling,
    Scope,
    Scoping,
    Value,
    Writing,
)
from app.domain.output_schema import Schema
from app.domain.plan import Plan
from app.domain.report import Block, Sentence
from app.domain.sources import Page, Query, Results, Source
from app.domain.thread import Job, Phase
from app.domain.usage import Allowance, Estimate, ModelCall, Spent, Stage, Usage


class Analyst(Protocol):
    """Makes the judgements that every run needs."""

    async def scope(self, scoping: Scoping) -> Scope: ...

    async def plan(self, planning: Planning) -> Plan: ...

    async def read(self, reading: Reading) -> Notes: ...

    async def evaluate(self, evaluating: Evaluating) -> Evaluation: ...

    async def write(self, writing: Writing) -> list[Block]: ...

    async def conclude(self, concluding: Concluding) -> Conclusion: ...

    async def check(self, sentences: Sequence[Sentence], evidence: Sequence[Excerpt], context: str) -> list[Ruling]:
        """One ruling for each sentence, against the evidence that it cites. `context` says what they are about."""


class ModelAnalyst(Analyst, Protocol):
    """The further judgements that only a model can make."""

    async def repair(
        self, assignment: Assignment, failed: Sequence[tuple[Sentence, Ruling]], evidence: Sequence[Excerpt]
    ) -> list[Sentence]:
        """Each sentence, rewritten to say what its evidence says; unchanged where that cannot be done."""

    async def calculate(self, assignment: Assignment, task: str, evidence: Sequence[Excerpt]) -> list[Calculation]: ...

    async def extract(self, assignment: Assignment, schema: Schema, evidence: Sequence[Excerpt]) -> list[Value]: ...

    async def translate(self, phrases: Sequence[str], language: str) -> list[str]: ...


class Provider(Protocol):
    async def search(self, query: Query) -> Results:
        """Raises ProviderError when the search could not be made, and BudgetSpent when it cannot be paid for."""


class Fetcher(Protocol):
    async def fetch(self, url: str) -> Page:
        """Raises FetchError when the page cannot be had, or is no evidence."""


class Sources(Protocol):
    """The thread's snapshots."""

    async def add(self, pages: Sequence[Page]) -> list[Source]:
        """One source for each page, in order. The first snapshot of a canonical URL wins."""

    async def get(self, ids: Sequence[str]) -> list[Source]:
        """In the order of `ids`."""


class Events(Protocol):
    """The run's log. A key is unique within its run, so a replayed step adds nothing."""

    async def emit(self, key: str, *events: Event) -> None:
        """Also keeps the thread's plan, warnings and messages up to date, in the same transaction."""

    async def enter(self, key: str, phase: Phase, *, brief: str | None = None) -> None:
        """Move to a phase, with a `status` event if it is a new one."""

    async def withdraw(self, *codes: str) -> None:
        """Take the warnings with these codes off the thread, since a retry is mending what they tell of."""


class Reservation(Protocol):
    @property
    def output_tokens(self) -> int:
        """The output limit that the budget can pay for."""

    def settle(self, spent: Spent | None, call: ModelCall | None = None) -> None:
        """None: the endpoint refused the call, so it cost nothing. Left unsettled, the reservation counts as spent."""


class Meter(Protocol):
    def reserve(self, estimate: Estimate) -> AbstractAsyncContextManager[Reservation]:
        """Hold budget around one model call. Waits for calls in flight if they may free enough; else BudgetSpent."""

    async def count_search(self) -> None:
        """Pay for one call to a provider, or raise BudgetSpent."""

    def refund_search(self) -> None:
        """The provider was down."""

    def left(self, stage: Stage) -> Allowance:
        """Tokens and seconds within the stage's share; searches are not shared out."""

    def usage(self) -> Usage: ...


@dataclass(frozen=True)
class Tools:
    """What `wiring` picks for one run."""

    model: ModelAnalyst | None
    extractive: Analyst
    provider: Provider | None  # all that the request chose, as one; None for `providers: []`
    fetcher: Fetcher
    reader_window: int | None = None  # in tokens


@dataclass(frozen=True)
class Services:
    """The graph's runtime context, which is never checkpointed."""

    job: Job
    tools: Tools
    sources: Sources
    events: Events
    meter: Meter
