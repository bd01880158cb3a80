"""What the graph needs from the world."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from app.domain.answers import Aim, Aiming, Answered, Answering
from app.domain.events import Event
from app.domain.judgements import (
    Assertion,
    Assignment,
    Calculation,
    Evaluating,
    Evaluation,
    Excerpt,
    Notes,
    Part,
    Planning,
    Reading,
    Revising,
    Ruling,
    Scope,
    Scoping,
    Value,
    Writing,
)
from app.domain.output_schema import Schema
from app.domain.plan import Plan
from app.domain.refresh import Updating, Weighing, Weight
from app.domain.sources import Candidate, Holdings, Page, Pick, Query, Results, Source
from app.domain.thread import Job, Phase
from app.domain.usage import Allowance, Estimate, ModelCall, Spent, Stage, Usage
from app.domain.verification import Decision, Verifying


class Checker(Protocol):
    async def check(self, assertions: Sequence[Assertion], evidence: Sequence[Excerpt], context: str) -> list[Ruling]:
        """One ruling for each assertion, against the evidence that it cites. `context` says what they are about."""


class Analyst(Checker, Protocol):
    """Makes a run's judgements."""

    def bound_by(self, left: Allowance) -> Allowance:
        """Those of the limits that its own work can run into."""

    async def scope(self, scoping: Scoping) -> Scope: ...

    async def plan(self, planning: Planning) -> Plan: ...

    async def read(self, reading: Reading) -> Notes: ...

    async def evaluate(self, evaluating: Evaluating) -> Evaluation: ...

    async def calculate(self, assignment: Assignment, task: str, evidence: Sequence[Excerpt]) -> list[Calculation]: ...

    async def translate(self, phrases: Sequence[str], language: str) -> list[str]: ...

    async def write(self, writing: Writing, on_text: Callable[[str], Awaitable[None]]) -> Part:
        """`on_text` gets the part's Markdown so far, again and again as it grows."""

    async def revise(self, revising: Revising) -> dict[str, str]:
        """The new Markdown for each sentence or section that is to change, by its id."""

    async def weigh(self, weighing: Weighing) -> list[Weight]:
        """For the first variances, and at least one."""

    async def update(self, updating: Updating) -> Part: ...

    async def aim(self, aiming: Aiming) -> Aim: ...

    async def answer(self, answering: Answering) -> Answered: ...

    async def extract(self, assignment: Assignment, schema: Schema, evidence: Sequence[Excerpt]) -> list[Value]: ...

    async def verify(self, verifying: Verifying) -> dict[int, Decision]:
        """On as many of the sentences as it can judge at once, by their numbers."""


class Provider(Protocol):
    async def search(self, query: Query) -> Results:
        """Raises ProviderError when the search could not be made, and BudgetSpent when it cannot be paid for."""


class Shelf(Protocol):
    """What the request chose to search."""

    @property
    def services(self) -> list[str]: ...

    async def stored_since(self, moment: datetime) -> dict[str, datetime]:
        """The user's documents that are new or were replaced, and when, by URL."""

    async def holdings(self, question: str) -> Holdings: ...

    async def named_in(self, words: str) -> list[Page]:
        """The user's documents that a citation in these words may mean."""

    async def reopen(self, url: str) -> Page | None:
        """One of the user's documents as it is now; None if it is gone."""


class Ranker(Protocol):
    async def pick(self, question: str, candidates: Sequence[Candidate], budget: int) -> list[Pick]:
        """The passages worth reading, best first, in at most `budget` characters. None overlaps another or a `skip`."""


class Fetcher(Protocol):
    async def fetch(self, url: str) -> Page:
        """Raises FetchError when the page cannot be had, or is no evidence."""


class Sources(Protocol):
    """The thread's snapshots."""

    async def add(self, pages: Sequence[Page]) -> list[Source]:
        """One source for each page, in order. Within a run, the first whole snapshot of an address stands."""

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

    analyst: Analyst
    extractive: Analyst  # stands in, for nothing, where `analyst` cannot be paid for
    provider: Provider | None  # all that the request chose, as one; None for `providers: []`
    shelf: Shelf
    fetcher: Fetcher
    ranker: Ranker
    checker: Checker
    reader_window: int | None = None  # in tokens


@dataclass(frozen=True)
class Services:
    """The graph's runtime context, which is never checkpointed."""

    job: Job
    tools: Tools
    sources: Sources
    events: Events
    meter: Meter
