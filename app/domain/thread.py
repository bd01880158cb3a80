"""A thread, as its caller sees it, and what passes between a run and the graph."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal, Self

from pydantic import BaseModel

from app.domain.notice import Failure, Notice
from app.domain.plan import Plan
from app.domain.report import Coverage, Fact, Report
from app.domain.request import Reply, ResearchRequest
from app.domain.schedule import Schedule
from app.domain.usage import Usage
from app.domain.waiting import Waiting

Status = Literal["queued", "running", "needs_input", "completed", "incomplete", "failed", "cancelled"]
FINAL_STATUSES: tuple[Status, ...] = ("completed", "incomplete", "failed", "cancelled")
Phase = Literal["scoping", "planning", "researching", "evaluating", "reporting"]
StopReason = Literal["sufficient", "stuck", "max_rounds", "max_sources", "budget", "deadline"]


class Findings(BaseModel):
    coverage: list[Coverage]
    facts: list[Fact]
    outline: list[str]


class Pending(BaseModel):
    """What the thread waits for."""

    id: str
    kind: Literal["clarification", "plan", "findings"]
    question: str
    plan: Plan | None = None
    findings: Findings | None = None


class Turn(BaseModel):
    role: Literal["user", "assistant"]
    content: str


class Message(Turn):
    id: str
    run_id: str
    created_at: datetime


class ThreadSummary(BaseModel):
    thread_id: str
    run_id: str
    kind: str = "report"  # which job the run is
    query: str
    metadata: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    last_event_id: int
    status: Status
    phase: Phase
    pending: Pending | None = None
    waiting: Waiting | None = None
    stop_reason: StopReason | None = None
    warnings: list[Notice] = []
    error: Failure | None = None
    usage: Usage = Usage()
    schedule: Schedule | None = None


class Thread(ThreadSummary):
    """The thread as of its latest run."""

    request: ResearchRequest | None = None  # as it runs: with the server's budget, and a follow-up's question
    brief: str | None = None
    plan: Plan | None = None
    report: Report | None = None


class Task(BaseModel):
    """Which job a run is, and that job's own input. Only the graph looks inside."""

    kind: str = "report"
    input: dict[str, Any] | None = None
    is_aside: bool = False  # its result leaves the thread's report in place

    @classmethod
    def of(cls, request: ResearchRequest) -> Self:
        """The job that a request asks for by itself."""
        return cls(kind=request.mode, is_aside=request.mode == "answer")


@dataclass(frozen=True)
class Job:
    """A run, as the graph needs it. For a follow-up, `request.query` is the follow-up's message."""

    thread_id: str
    run_id: str
    tenant: str
    request: ResearchRequest
    task: Task
    today: date  # the day the run was created, so that a resumed run sends the same prompts
    conversation: list[Turn]  # up to and including the message that started this run
    earlier: Report | None = (
        None  # the thread's latest report; an aside's only if this is one too, and there is no other
    )
    reply: Reply | None = None  # the latest answer, with `in_reply_to` filled in; giving it again is harmless
    retries: int = 0  # how often the caller has asked for a retry


class Outcome(BaseModel):
    status: Literal["completed", "incomplete"]
    stop_reason: StopReason
    report: Report
    message: str = ""  # for the conversation, in place of the report's opening
    replaces_report: bool = False  # though the run began as an aside
    memory: dict[str, Any] | None = None  # for the job's next run on this thread
